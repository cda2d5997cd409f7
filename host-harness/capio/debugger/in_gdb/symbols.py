# SPDX-License-Identifier: BSD-2-Clause
"""Gives gdb the symbols of one program at a time, and keeps each one's breakpoints with it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gdb

from capio.debugger.in_gdb import remote

# Each program's path and ABI. The server knows them by their index.
_PROGRAMS: list[tuple[str, str]] = []
# Those that are disabled only while another program's symbols are loaded.
_PUT_ASIDE: dict[int | None, list[Any]] = {}


def loaded() -> int | None:
    """None with no symbols, or with those of a file that the user chose, such as a kernel."""
    file = gdb.current_progspace().filename
    return next((index for index, (path, _) in enumerate(_PROGRAMS) if path == file), None)


def name() -> str:
    return Path(gdb.current_progspace().filename).name


def is_purecap() -> bool:
    return (index := loaded()) is not None and _PROGRAMS[index][1] == "purecap"


def load(index: int | None) -> None:
    if index == loaded():
        return
    _PUT_ASIDE[loaded()] = _enabled()
    for point in _enabled():
        point.enabled = False
    path = "" if index is None else _PROGRAMS[index][0]
    quoted = path.replace("\\", "\\\\").replace('"', '\\"')
    gdb.execute(f'file "{quoted}"' if path else "file", to_string=True)
    for point in _PUT_ASIDE.pop(index, []):
        if point.is_valid():
            point.enabled = True
    _follow()
    _settle()


def load_running(*, at_fault: bool) -> bool:
    """Returns whether there are any. A fault is never shown with another program's."""
    running = remote.ask("running")
    if running is not None:
        load(int(running))
    elif at_fault and loaded() is not None:
        load(None)
    return running is not None


def load_awaited() -> None:
    """Go back to a program that has breakpoints, after a stop in one that has none."""
    waiting = [index for index, points in _PUT_ASIDE.items() if any(p.is_valid() for p in points)]
    if waiting and not _enabled():
        load(waiting[-1])


def _enabled() -> list[Any]:
    return [point for point in gdb.breakpoints() if point.enabled and point.visible]


def _follow(event: object = None) -> None:
    """Also when the user gives the command `file`."""
    index = loaded()
    remote.ask(f"program:{'' if index is None else index}")


def _settle() -> None:
    """Suit gdb to the program's ABI."""
    # gdb would read a signal frame as Linux lays it out for hybrid code.
    language, system = ("c++", "none") if is_purecap() else ("auto", "auto")
    gdb.execute(f"set osabi {system}", to_string=True)
    gdb.execute(f"set language {language}", to_string=True)


class _Program(gdb.Command):
    """Load the symbols of a program of the guest, so as to set breakpoints in it.

    Usage: program NAME
    """

    def invoke(self, wanted: str, from_tty: bool) -> None:
        if wanted not in (names := self._names()):
            raise gdb.GdbError(f"The guest has these programs: {' '.join(names)}")
        load(names.index(wanted))

    def complete(self, text: str, word: str | None) -> list[str]:
        return [one for one in self._names() if one.startswith(text)]

    def _names(self) -> list[str]:
        return [Path(path).name for path, _ in _PROGRAMS]


def install(programs: Sequence[tuple[str, str]]) -> None:
    _PROGRAMS.extend(programs)
    _Program("program", gdb.COMMAND_FILES)
    gdb.events.new_objfile.connect(_follow)
