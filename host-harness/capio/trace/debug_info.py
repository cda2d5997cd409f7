# SPDX-License-Identifier: BSD-2-Clause
"""Symbols and source lines of a program, read with no binutils, which a bundle's user may lack."""

import io
import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from capio.errors import TestbedError


class SourceLine(Struct, frozen=True):
    """A line of C, without its indentation."""

    file: str
    line: int
    text: str


class Executable:
    """A static program that has not been stripped."""

    def __init__(self, path: Path) -> None:
        from elftools.elf.elffile import ELFFile  # slow to import, and few need it

        self._path = path
        self._elf = ELFFile(io.BytesIO(path.read_bytes()))

    def function(self, name: str) -> range:
        """The addresses of a function's code."""
        from elftools.elf.sections import SymbolTableSection

        table = self._elf.get_section_by_name(".symtab")
        symbols = isinstance(table, SymbolTableSection) and table.get_symbol_by_name(name)
        if not symbols:
            raise TestbedError(f"{self._path} has no function {name}")
        start = symbols[0]["st_value"] & ~1  # bit 0 marks C64 code
        return range(start, start + symbols[0]["st_size"])

    def line_in(self, source: Path, addresses: Iterable[int]) -> SourceLine | None:
        """The line of the first of the addresses that is code of this C file.

        `source` is where the file is now, which need not be where it was compiled.
        """
        spans = list(self._spans(source))
        line = next((n for at in addresses for span, n in spans if at in span), None)
        if line is None:
            return None
        lines = source.read_text(errors="replace").split("\n")
        return SourceLine(source.name, line, "".join(lines[line - 1 : line]).strip())

    def _spans(self, source: Path) -> Iterator[tuple[range, int]]:
        """Only that file's line table is decoded: the C library's would take seconds."""
        dwarf = self._elf.get_dwarf_info()
        for unit in dwarf.iter_CUs():
            name = unit.get_top_DIE().attributes.get("DW_AT_name")
            if not name or not source.match(os.fsdecode(name.value)):
                continue
            if (table := dwarf.line_program_for_CU(unit)) is None:
                continue
            files = [Path(os.fsdecode(entry.name)).name for entry in table["file_entry"]]
            first_file = 0 if table["version"] >= 5 else 1
            rows = (entry.state for entry in table.get_entries() if entry.state)
            for row, following in itertools.pairwise(rows):
                if (
                    row.line
                    and not row.end_sequence
                    and files[row.file - first_file] == source.name
                ):
                    yield range(row.address, following.address), row.line
