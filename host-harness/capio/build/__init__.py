# SPDX-License-Identifier: BSD-2-Clause
"""Build the emulator and the guest from Debian's sources, or find them in the cache."""

from dataclasses import dataclass
from pathlib import Path

from capio.build.progress import Progress, Status

__all__ = ["Artifacts", "Progress", "Status", "ensure"]


@dataclass(frozen=True)
class Artifacts:
    """All that a boot needs. The files are shared between checkouts: never write to them."""

    qemu: Path
    kernel: Path
    initramfs: Path
    programs: Path
    versions: dict[str, str]


def ensure(*, qemu: Path | None = None, progress: Progress | None = None) -> Artifacts:
    """Build whatever the cache lacks. With `qemu`, use that emulator and do not build ours."""
    raise NotImplementedError
