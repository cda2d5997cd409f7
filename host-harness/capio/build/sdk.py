# SPDX-License-Identifier: BSD-2-Clause
"""What a program is compiled against."""

from dataclasses import dataclass
from pathlib import Path

from capio.build.executable import Abi


@dataclass(frozen=True, kw_only=True)
class Sdk:
    """Folders of headers and of libraries, for one ABI."""

    includes: tuple[Path, ...]
    packs: tuple[Path, ...]
    base: Path
    driver: Path | None
    """That of `packs` which serves <capio/net.h>."""
    purecap_compiler: Path | None = None
    """None for hybrid code, which gcc compiles."""
    lack: str | None = None
    """Why a pack has no libraries here, if one has none."""

    @property
    def abi(self) -> Abi:
        return "purecap" if self.purecap_compiler else "hybrid"

    @property
    def libraries(self) -> tuple[Path, ...]:
        return *self.packs, self.base
