# SPDX-License-Identifier: BSD-2-Clause
"""Prints each pointer of a pure-capability program as printf's %#p does, and hybrid slots too."""

import re
from typing import Any

import gdb

from capio.debugger.in_gdb import elements, locations, remote, symbols
from capio.isa.capability import SENTRY, WORD, Capability, Perm

UNKNOWN = "[bounds unknown]"

# A string literal has a symbol only for the sake of its bounds.
_LITERAL = re.compile(r"^<\.?str[.+\d]*> ?")
_LETTERS = {
    Perm.LOAD: "r",
    Perm.STORE: "w",
    Perm.EXECUTE: "x",
    Perm.LOAD_CAP: "R",
    Perm.STORE_CAP: "W",
    Perm.EXECUTIVE: "E",
}


def describe(capability: Capability) -> str:
    if not capability.meta and not capability.tag:
        return hex(capability.value)
    base, limit = capability.bounds
    letters = "".join(letter for bit, letter in _LETTERS.items() if capability.perms & bit)
    marks = ["invalid"] * (not capability.tag)
    marks += ["sentry" if capability.otype == SENTRY else "sealed"] * bool(capability.otype)
    text = f"{capability.value:#x} [{letters},{base:#x}-{min(limit, WORD - 1):#x}]"
    return f"{text} ({','.join(marks)})" if marks else text


class Printer:
    """Prints what it is given."""

    def __init__(self, shown: str) -> None:
        self._shown = shown

    def to_string(self) -> str:
        return self._shown


def find_printer(value: Any) -> Printer | None:
    kind = value.type.strip_typedefs()
    if kind.objfile is None:  # such as the type of $pc
        return None
    if elements.is_element(kind):
        return Printer(str(value["value"]))
    if kind.tag == "morello_cap" and value.address is not None:
        found = remote.in_memory(int(value.address))
        return Printer(describe(found)) if found else None
    is_intcap = kind.code == gdb.TYPE_CODE_INT and (kind.name or "").endswith("__intcap")
    is_capability = is_intcap or (kind.code == gdb.TYPE_CODE_PTR and symbols.is_purecap())
    if not is_capability or value.is_optimized_out:
        return None
    address, found = int(value) % WORD, locations.capability_of(value)
    if found == Capability(address) or not (found or address):
        return None
    text = describe(found) if found else f"{address:#x} {UNKNOWN}"
    return Printer(text if is_intcap else f"{text} {_target(value, kind)}".rstrip())


def _target(pointer: Any, kind: Any) -> str:
    """The symbol and the string that gdb shows after an address. That of code has bit 0 set."""
    if kind.target().strip_typedefs().code == gdb.TYPE_CODE_FUNC:
        pointer = gdb.Value(int(pointer) & ~1).cast(kind)
    return _LITERAL.sub("", pointer.format_string(raw=True).partition(" ")[2])
