# SPDX-License-Identifier: BSD-2-Clause
"""Instruction encodings, and an assembler for them that shares nothing with the emulator."""

import re
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files


@dataclass(frozen=True)
class Encoding:
    """An instruction's fixed bits, and the position and width of each field."""

    name: str
    fixed: int
    fields: dict[str, tuple[int, int]]

    def __call__(self, **values: int) -> int:
        """Assemble. Fields left out are zero, and negative values are two's complement."""
        word = self.fixed
        for name, value in values.items():
            shift, width = self.fields[name]
            if not -(1 << width - 1) <= value < 1 << width:
                raise ValueError(f"{self.name}: {value} does not fit {name}, of {width} bits")
            word |= value % (1 << width) << shift
        return word

    def decode(self, word: int) -> dict[str, int] | None:
        """The fields of `word`, or None if it is another instruction."""
        if word & ~self._field_bits != self.fixed:
            return None
        return {name: word >> at & (1 << width) - 1 for name, (at, width) in self.fields.items()}

    @cached_property
    def _field_bits(self) -> int:
        return sum((1 << width) - 1 << at for at, width in self.fields.values())


def _parse(line: str) -> Encoding:
    name, *parts = line.split()
    fixed, position, fields = 0, 32, {}
    for part in parts:
        field, _, width = part.partition(":")
        position -= int(width) if width else len(part)
        if width:
            fields[field] = (position, int(width))
        else:
            fixed |= int(part, 2) << position
    if position:
        raise ValueError(f"{name} has {32 - position} bits")
    return Encoding(name, fixed, fields)


def _table(name: str) -> dict[str, Encoding]:
    lines = files("capio.isa").joinpath(name).read_text().splitlines()
    return {line.split()[0]: _parse(line) for line in lines if not line.startswith("#")}


MORELLO = _table("morello.txt")
A64 = _table("a64.txt")
ENCODINGS = MORELLO | A64

BRANCHES = frozenset(filter(re.compile(r"BL?$|BL?R|RET|ERET|LDPB").match, ENCODINGS))
"""Those that can change the PC."""
ACCESSES = frozenset(filter(re.compile(r"A?(LD|ST)(?!PB)|CAS|SWP|ATOMIC|[DI]C_").match, ENCODINGS))
"""The loads, stores, atomics and cache operations."""

# System registers as op1, CRn, CRm and op2. A capability register's low half has the same number.
SYSTEM_REGISTERS = {
    "cctlr_el0": (3, 1, 2, 2),
    "cctlr_el1": (0, 1, 2, 2),
    "celr_el1": (0, 4, 0, 1),
    "celr_el12": (5, 4, 0, 1),
    "cid_el0": (3, 13, 0, 7),
    "cntvct_el0": (3, 14, 0, 2),
    "csp_el0": (0, 4, 1, 0),
    "csp_el1": (4, 4, 1, 0),
    "ctpidr_el0": (3, 13, 0, 2),
    "ctpidr_el1": (0, 13, 0, 4),
    "ctpidrro_el0": (3, 13, 0, 3),
    "cvbar_el1": (0, 12, 0, 0),
    "ddc": (3, 4, 1, 1),
    "ddc_el0": (0, 4, 1, 1),
    "ddc_el1": (4, 4, 1, 1),
    "mair_el1": (0, 10, 2, 0),
    "nzcv": (3, 4, 2, 0),
    "rcsp_el0": (7, 4, 1, 3),
    "rctpidr_el0": (3, 13, 0, 4),
    "rddc_el0": (3, 4, 3, 1),
    "spsel": (0, 4, 2, 0),
}


def system_register(name: str) -> dict[str, int]:
    """The fields of an MRS or MSR that name this register."""
    return dict(zip(("op1", "CRn", "CRm", "op2"), SYSTEM_REGISTERS[name], strict=True), o0=1)


def identify(word: int) -> tuple[str, dict[str, int]]:
    """The name and fields of an instruction, or a placeholder if neither table has it."""
    for encoding in ENCODINGS.values():
        if (fields := encoding.decode(word)) is not None:
            return encoding.name, fields
    return ".inst", {}


def describe(word: int) -> str:
    """An instruction as one line of text."""
    name, fields = identify(word)
    return " ".join([f"{word:08x}", name, *(f"{key}={value}" for key, value in fields.items())])
