# SPDX-License-Identifier: BSD-2-Clause
"""Finds the caller after a call through a bad pointer, whose target has no debug information."""

from typing import Any, NamedTuple

import gdb
from gdb.unwinder import Unwinder, register_unwinder

from capio.debugger.in_gdb import registers


class _FrameId(NamedTuple):
    sp: Any
    pc: Any


class _BadCall(Unwinder):
    def __call__(self, frame: Any) -> Any:
        if frame.level():
            return None
        pc = frame.read_register("pc")
        if not registers.is_fetch(frame.read_register("fault"), int(pc)):
            return None
        if (caller := int(frame.read_register("x30")) & ~1) == int(pc):  # it was a return
            return None
        # A bad PCC lacks the Executive permission too, and Restricted mode has another stack.
        sp = frame.read_register("sp")
        sp = sp if int(sp) else frame.read_register("SP_EL0").cast(sp.type)
        info = frame.create_unwind_info(_FrameId(sp, pc))
        for register in frame.architecture().registers("general"):
            info.add_saved_register(register, frame.read_register(register))
        info.add_saved_register("sp", sp)
        info.add_saved_register("pc", gdb.Value(caller).cast(pc.type))
        return info


def install() -> None:
    register_unwinder(None, _BadCall("bad call"))
