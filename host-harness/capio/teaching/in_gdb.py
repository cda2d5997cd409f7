# SPDX-License-Identifier: BSD-2-Clause
"""Runs inside gdb, not in capio: prints capabilities, explains a fault and finds the symbols."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gdb  # type: ignore[import-untyped]

# For each executable, an address and the bytes that only a process of it has there.
_PROGRAMS: dict[str, tuple[int, bytes]] = {}


class CapabilityPrinter:
    """A capability register, on one line."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def to_string(self) -> str:
        value = self._value
        address, base, limit = (int(value[name]) for name in ("address", "base", "limit"))
        if not value["tag"] and not value["high_bits"]:
            return f"{address:#x} (an integer)"
        rights = ",".join(reversed(str(value["perms"]).strip("[]").split()))
        sealed = f", sealed with type {int(value['otype'])}" if value["otype"] else ""
        return (
            f"{address:#x} [{base:#x}, {limit:#x}) {rights or 'no permissions'}"
            f"{sealed}, tag {int(value['tag'])}"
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
        if authority := _text(value["authority"]):
            access = f"{int(value['size'])}-byte {access} through ${authority}"
        return f"{cause} fault: {access}"


def _text(name: Any) -> str:
    return bytes(int(name[i]) for i in range(name.type.sizeof)).rstrip(b"\0").decode()


def _printer(value: Any) -> CapabilityPrinter | FaultPrinter | None:
    if value.type.code != gdb.TYPE_CODE_STRUCT:
        return None
    fields = value.type.keys()
    if value.type.name == "capability" and "high_bits" in fields:
        return CapabilityPrinter(value)
    return FaultPrinter(value) if value.type.name == "fault" and "authority" in fields else None


def show_capabilities() -> None:
    """Print each register that holds more than an integer."""
    for name in [*(f"c{number}" for number in range(31)), "csp", "ddc", "pcc"]:
        value = gdb.parse_and_eval(f"${name}")
        if value["tag"] or value["high_bits"]:
            print(f"${name:<4}= {value}")


def _is_running(address: int, contents: bytes) -> bool:
    try:
        return bytes(gdb.selected_inferior().read_memory(address, len(contents))) == contents
    except gdb.MemoryError:
        return False


def _load_symbols(*, at_fault: bool) -> None:
    """Those of the program that is running. A fault is never shown with another's."""
    program = next((path for path, known in _PROGRAMS.items() if _is_running(*known)), None)
    loaded = gdb.current_progspace().filename
    if program and program != loaded:
        quoted = program.replace("\\", "\\\\").replace('"', '\\"')
        gdb.execute(f'file "{quoted}"', to_string=True)
    elif not program and at_fault and loaded in _PROGRAMS:
        gdb.execute("file", to_string=True)


def _explain(event: object = None) -> None:
    fault = gdb.parse_and_eval("$fault")
    _load_symbols(at_fault=bool(cause := _text(fault["cause"])))
    if cause:
        print(f"Stopped before {'an' if cause == 'alignment' else 'a'} {fault}")
    if authority := _text(fault["authority"]):
        print(f"${authority} = {gdb.parse_and_eval(f'${authority}')}")


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Until there are symbols, gdb warns that there are none, and shows a nameless frame."""
    errors = os.dup(2)
    with Path(os.devnull).open("w") as nothing:
        os.dup2(nothing.fileno(), 2)
    try:
        with gdb.with_parameter("suppress-cli-notifications", True):
            yield
    finally:
        os.dup2(errors, 2)
        os.close(errors)


def attach(stub: str, programs: dict[str, tuple[int, bytes]], sources: str) -> None:
    """Connect to the emulator, which stops it."""
    _PROGRAMS.update(programs)
    gdb.pretty_printers.append(_printer)
    for setting in ("architecture aarch64", "confirm off", "print inferior-events off"):
        gdb.execute(f"set {setting}", to_string=True)
    gdb.set_parameter("directories", sources)
    gdb.execute("define caps\npython show_capabilities()\nend")
    # A socket's path may have 107 bytes, and its folder's alone may have more.
    with contextlib.chdir(Path(stub).parent), _quietly():
        gdb.execute(f"target remote {Path(stub).name}", to_string=True)
    _explain()
    gdb.execute("frame")
    gdb.events.stop.connect(_explain)


def detach() -> None:
    """Let the guest go on, without a word."""
    with contextlib.suppress(gdb.error):  # the user has done that already
        gdb.execute("detach", to_string=True)


def leave_on_continue() -> None:
    """For a gdb that has borrowed the shell's terminal: the guest cannot go on without that."""
    gdb.execute("define hook-quit\npython detach()\nend")
    gdb.execute("define hook-continue\nquit\nend")
    if os.isatty(0):
        print("Try: backtrace, caps, print $ddc. continue goes back to the guest.")
