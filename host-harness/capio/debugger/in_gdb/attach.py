# SPDX-License-Identifier: BSD-2-Clause
"""Sets gdb up for Morello, and connects it to the guest."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import gdb

from capio.debugger.in_gdb import (
    elements,
    instructions,
    locations,
    pointers,
    registers,
    remote,
    symbols,
    unwinder,
)

_SETTINGS = (
    "set architecture aarch64",
    "set confirm off",
    "set filename-display basename",
    "set print inferior-events off",
    # A call would pass integers for capabilities, and take the tags from the registers.
    "set may-call-functions off",
    "handle SIGSEGV SIGBUS nopass",
    # The C library has lines, for backtraces, but its source is not at hand.
    *(f"skip -gfile musl{'/*' * depth}" for depth in range(1, 5)),
)
_PSTATE_C64 = 1 << 26
_KERNEL = 1 << 63


def attach(
    socket: str, programs: Sequence[tuple[str, str]], first: int | None, sources: str
) -> None:
    """This stops the guest. If none of `programs` is running, gdb has the symbols of `first`."""
    for setting in _SETTINGS:
        gdb.execute(setting, to_string=True)
    gdb.set_parameter("directories", sources)
    gdb.pretty_printers += [registers.find_printer, pointers.find_printer]
    registers.Caps("caps", gdb.COMMAND_DATA)
    elements.install()
    locations.install()
    unwinder.install()
    instructions.install(_contents)
    symbols.install(programs)
    # A socket's path may have 107 bytes, and its folder's alone may have more.
    with contextlib.chdir(Path(socket).parent), _quietly():
        remote.connect(Path(socket).name)
        gdb.execute(f"target remote {Path(socket).name}", to_string=True)
    if (_explain() and not _in_kernel()) or registers.fault_cause():
        gdb.execute("frame")
    else:
        symbols.load(first)
    # Unlike the event, this hook comes before gdb shows the frame.
    gdb.execute("define hook-stop\npython attach.stopped()\nend")
    gdb.execute("define hook-continue\npython attach.symbols.load_awaited()\nend")


def stopped() -> None:
    _explain()
    if _in_kernel() and not gdb.newest_frame().name():
        print("Stopped in the guest's kernel. continue goes back to the guest.")


def _explain() -> bool:
    """Returns whether the process on the CPU is of a program that has symbols."""
    known = symbols.load_running(at_fault=bool(registers.fault_cause()))
    if symbols.is_purecap() and gdb.newest_frame().find_sal().symtab:
        _take_language_warning()
    registers.explain_fault()
    return known


def _in_kernel() -> bool:
    return bool(gdb.newest_frame().pc() & _KERNEL)


@cache
def _take_language_warning() -> None:
    """gdb says once, after any command, that the frame's language is not the one that is set."""
    gdb.execute("echo", to_string=True)


def _contents(address: int) -> instructions.Contents:
    """Any but a pure-capability program is taken to be in the state that the CPU is in."""
    if address & _KERNEL:
        return "A64"
    if remote.ask(f"data:{address:x}"):
        return "data"
    state = int(gdb.newest_frame().read_register("cpsr")) if gdb.selected_thread() else 0
    return "C64" if symbols.is_purecap() or state & _PSTATE_C64 else "A64"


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
