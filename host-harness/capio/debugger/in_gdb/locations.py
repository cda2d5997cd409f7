# SPDX-License-Identifier: BSD-2-Clause
"""Finds the capability behind a pointer, of which gdb has only the address.

gdb's Python does not say which register holds a value, or where a callee has saved that. But gdb
knows. So it is asked to change the value, while the server refuses the write and notes the place.
"""

from typing import Any

import gdb

from capio.debugger.in_gdb import remote
from capio.isa.capability import WORD, Capability

_GENERAL_REGISTERS = 31


def capability_of(value: Any) -> Capability | None:
    """None if it is stored nowhere, as the result of arithmetic is."""
    found = None
    if value.address is not None:
        found = remote.in_memory(int(value.address))
    # The first try may make gdb unwind, and so read what has nothing to do with the value.
    elif _locate(value) and (place := _locate(value)):
        kind, number = place[0], int(place[1:], 16)
        if kind == "M":
            found = remote.in_memory(number)
        elif number < _GENERAL_REGISTERS:
            found = remote.in_register(f"c{number}")
    return found if found and found.value == int(value) % WORD else None


class _FirstByte(gdb.Function):
    """For capio's own use: the first byte of the pointer that is being printed."""

    value: Any = None

    def invoke(self) -> Any:
        # Unlike the whole, a part can be assigned to even if it is in gdb's history.
        return self.value.cast(gdb.lookup_type("unsigned char").array(7))[0]


def _locate(value: Any) -> str | None:
    _FirstByte.value = value
    remote.ask(f"locate:{int(value) % WORD:x}")
    try:
        for change in (0xA5, 0):  # a convenience variable does change, and so is changed back
            gdb.parse_and_eval(f"$_capio_first_byte() = {int(value) % 256 ^ change}")
    except gdb.error:
        pass
    finally:
        place = remote.ask("located")
    return place


def install() -> None:
    _FirstByte("_capio_first_byte")
    gdb.execute("set stack-cache off")  # so that the server sees each read of a saved register
