# SPDX-License-Identifier: BSD-2-Clause
"""An executable that may run in the guest."""

from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from capio.build.executable import Abi, Identity, Segment, abi_of, identity, loaded_segments


@dataclass(frozen=True)
class Program:
    path: Path
    abi: Abi
    identity: Identity
    segments: list[Segment]

    def segment_at(self, address: int) -> Segment | None:
        return next((one for one in self.segments if 0 <= address - one.address < one.size), None)

    def read(self, address: int, size: int) -> bytes:
        """What a process starts with there, up to the end of that segment."""
        if not (segment := self.segment_at(address)):
            return b""
        start = address - segment.address
        size = min(size, segment.size - start)
        with self.path.open("rb") as file:
            file.seek(segment.offset + start)
            return file.read(max(0, min(size, segment.file_size - start))).ljust(size, b"\0")

    def is_data(self, address: int) -> bool:
        """Whether the assembler has marked it so."""
        index = bisect(self._marks, (address, "$z"))
        return bool(index and self.segment_at(address) and self._marks[index - 1][1] == "$d")

    @cached_property
    def _marks(self) -> list[tuple[int, str]]:
        """Arm's mapping symbols: $x starts code, and $d data."""
        with self.path.open("rb") as file:
            table = ELFFile(file).get_section_by_name(".symtab")
            symbols = table.iter_symbols() if isinstance(table, SymbolTableSection) else ()
            marks = [(symbol["st_value"], symbol.name[:2]) for symbol in symbols]
        return sorted(one for one in marks if one[1] in ("$d", "$x") and self.segment_at(one[0]))


def read_programs(paths: Iterable[Path]) -> list[Program]:
    """Those of the files whose processes can be told from all others."""
    return [
        Program(path.resolve(), abi_of(data), known, loaded_segments(data))
        for path in paths
        if (known := identity(data := path.read_bytes()))
    ]
