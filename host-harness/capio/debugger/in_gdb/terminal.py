# SPDX-License-Identifier: BSD-2-Clause
"""Drives the gdb that `capio shell` starts in its own terminal."""

import contextlib
import sys
from collections.abc import Sequence
from typing import Any

import gdb

from capio.debugger.in_gdb import registers, symbols

_HINT = "Try: backtrace, info locals, next, caps. continue goes back to the guest."


def share(
    commands: Sequence[str], breakpoints: Sequence[str], programs: Sequence[int], interactive: bool
) -> None:
    """Run `commands` at each fault, and at `breakpoints`, which are in one of `programs`."""
    gdb.execute("define hook-quit\npython terminal._detach()\nend")
    points = _set_breakpoints(breakpoints, programs) if breakpoints else []
    if commands and commands[-1].strip() in ("c", "cont", "continue") and not interactive:
        commands = commands[:-1]
    if not registers.fault_cause():
        gdb.execute("continue")
    if interactive:
        print(_HINT)
        _Prompter(commands, points)
        return
    while (worked := _run(commands)) and gdb.selected_thread():
        gdb.execute("continue")
    gdb.execute(f"quit {not worked:d}")


def _set_breakpoints(locations: Sequence[str], programs: Sequence[int]) -> list[Any]:
    """In the first program that has them all."""
    complaints = []
    for program in programs:
        symbols.load(program)
        before = gdb.breakpoints()
        try:
            for location in locations:
                complaint = f"--break {location}: in {symbols.name()}"
                gdb.execute(f"with breakpoint pending off -- break {location}", to_string=True)
        except gdb.error as error:
            complaints.append(f"{complaint}: {error}")
            for point in gdb.breakpoints()[len(before) :]:
                point.delete()
        else:
            return list(gdb.breakpoints()[len(before) :])
    print(*complaints, sep="\n", file=sys.stderr)
    gdb.execute("quit 1")
    return []


def _run(commands: Sequence[str], *, at_terminal: bool = False) -> bool:
    """As with gdb's -ex, a failure stops none of the others. Returns whether the last worked."""
    worked = True
    for command in commands:
        try:
            gdb.execute(command, from_tty=at_terminal)
            worked = True
        except gdb.error as error:
            print(error, file=sys.stderr)
            worked = False
    return worked


class _Prompter:
    """Runs the commands before the prompt that follows a fault or one of the breakpoints."""

    def __init__(self, commands: Sequence[str], breakpoints: Sequence[Any]) -> None:
        self._commands = commands
        self._breakpoints = breakpoints
        _run(commands, at_terminal=True)
        self._is_due = False
        gdb.events.stop.connect(self._stopped)
        gdb.events.before_prompt.connect(self._prompt)

    def _stopped(self, event: Any) -> None:
        hit = any(point in self._breakpoints for point in getattr(event, "breakpoints", ()))
        self._is_due = hit or bool(registers.fault_cause())

    def _prompt(self) -> None:
        if self._is_due:
            self._is_due = False
            _run(self._commands, at_terminal=True)
            self._is_due = False


def _detach() -> None:
    """Let the guest go on, without a word."""
    with contextlib.suppress(gdb.error):  # the user has done that already
        gdb.execute("detach", to_string=True)
