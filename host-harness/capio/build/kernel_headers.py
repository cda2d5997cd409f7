# SPDX-License-Identifier: BSD-2-Clause
"""What a stub is built against. A bundle has it as one archive, which few users ever unpack."""

import io
import tarfile
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from capio.build import inputs
from capio.build.cache import Versions
from capio.build.job import Job
from capio.build.session import Session

ARCHIVE = "kernel-headers.tar.xz"

# A third of the headers, for subsystems that the guest's kernel lacks.
_UNUSED = (
    *(f"include/{name}" for name in ("drm", "media", "rdma", "soc", "sound", "video", "xen")),
    *(f"include/linux/{name}" for name in ("mfd", "mlx*", "platform_data", "qed", "soc")),
    *(f"include/uapi/{name}" for name in ("drm", "rdma", "sound")),
    *("scripts/kconfig", "scripts/coccinelle", "scripts/*.pl", "scripts/*.py"),
)


def archive(kdir: Path) -> bytes:
    """The same files always give the same bytes."""

    def plain(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        member.mtime = member.uid = member.gid = 0
        member.uname = member.gname = ""
        return None if any(fnmatch(member.name, f"./{name}") for name in _UNUSED) else member

    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:xz", preset=1) as tar:
        tar.add(kdir, ".", filter=plain)
    return packed.getvalue()


def unpacked(session: Session, headers: Path) -> Path:
    """The folder itself, or one with the contents of the archive."""
    if headers.name != ARCHIVE:
        return headers
    key = inputs.key(headers.parent.name)  # the bundle's identity
    return session.obtain("kernel-headers", key, partial(_unpack, headers)).path


def _unpack(headers: Path, job: Job, out: Path) -> Versions:
    job.step("unpacking")
    job.run(["tar", "--extract", "--no-same-owner", "--file", headers, "--directory", out])
    return {}
