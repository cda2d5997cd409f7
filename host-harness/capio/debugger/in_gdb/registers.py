# SPDX-License-Identifier: BSD-2-Clause
"""Prints the stub's capability registers and `$fault`."""

from typing import Any

import gdb


class CapabilityPrinter:
    """A capability register, on one line."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def to_string(self) -> str:
        value = self._value
        address, base, limit = (int(value[name]) for name in ("address", "base", "limit"))
        # gdb restores only the X registers for a caller.
        where = "" if _is_innermost() else " (in the innermost frame)"
        if not value["tag"] and not value["high_bits"]:
            return f"{address:#x} (an integer){where}"
        rights = ",".join(reversed(str(value["perms"]).strip("[]").split()))
        sealed = f", sealed with type {int(value['otype'])}" if value["otype"] else ""
        return (
            f"{address:#x} [{base:#x}, {limit:#x}) {rights or 'no permissions'}"
            f"{sealed}, tag {int(value['tag'])}{where}"
        )


class FaultPrinter:
    """`$fault`, as a sentence."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def to_string(self) -> str:
        value = self._value
        if not (cause := _text(value["cause"])):
            return "not at a capability fault"
        access = f"{'write' if value['is_write'] else 'read'} at {int(value['address']):#x}"
        if is_fetch(value, gdb.newest_frame().pc()):
            access = f"instruction fetch at {int(value['address']):#x} through $pcc"
        elif authority := _text(value["authority"]):
            access = f"{int(value['size'])}-byte {access} through ${authority}"
        return f"{cause} fault: {access}"


def is_fetch(fault: Any, pc: int) -> bool:
    """Whether a value of `$fault` is about the instruction at `pc` itself."""
    return _text(fault["authority"]) == "pcc" and int(fault["address"]) == pc


def _is_innermost() -> bool:
    frame = gdb.selected_frame().newer() if gdb.selected_thread() else None
    while frame and frame.type() == gdb.INLINE_FRAME:
        frame = frame.newer()
    return frame is None


def _text(name: Any) -> str:
    return bytes(int(name[i]) for i in range(name.type.sizeof)).rstrip(b"\0").decode()


def find_printer(value: Any) -> CapabilityPrinter | FaultPrinter | None:
    if value.type.code != gdb.TYPE_CODE_STRUCT:
        return None
    fields = value.type.keys()
    if value.type.name == "capability" and "high_bits" in fields:
        return CapabilityPrinter(value)
    return FaultPrinter(value) if value.type.name == "fault" and "authority" in fields else None


class Caps(gdb.Command):
    """Print each register that holds more than an integer."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        for name in [*(f"c{number}" for number in range(31)), "csp", "ddc", "pcc"]:
            value = gdb.parse_and_eval(f"${name}")
            if value["tag"] or value["high_bits"]:
                print(f"${name:<4}= {value}")


def fault_cause() -> str:
    return _text(gdb.newest_frame().read_register("fault")["cause"])


def explain_fault() -> None:
    fault = gdb.newest_frame().read_register("fault")
    if cause := _text(fault["cause"]):
        print(f"Stopped before {'an' if cause == 'alignment' else 'a'} {fault}")
    if authority := _text(fault["authority"]):
        print(f"${authority} = {gdb.newest_frame().read_register(authority)}")
