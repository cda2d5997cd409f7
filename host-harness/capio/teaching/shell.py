# SPDX-License-Identifier: BSD-2-Clause
"""Joins a keyboard and a screen to a guest's console, and shows the emulator's log as it grows."""

import re
import shutil
import time
from contextlib import nullcontext, suppress

from capio.debugger.session import Debugger
from capio.machine import Machine
from capio.machine.console import MAX_LINE
from capio.teaching import guests
from capio.teaching.backtraces import Backtraces
from capio.teaching.keyboards import Keyboard, Script
from capio.teaching.screen import CYAN, EXIT_TRAP, RED, Note, Screen
from capio.trace import Blocked, Event

_KEY_SECONDS = 0.02
_LOG_SECONDS = 0.1
_SET_UP_SECONDS = 60
_NOTES_AT_ONCE = 10
# A script's lines do not wrap. They are only for prompts, so a program's read finds no input.
_SCRIPT_MODES = f"cols {2 * MAX_LINE} -icanon min 0 time 0"
_ADDED_COMMAND = re.compile(r"/bin/([\w.+][\w.+-]*)", re.ASCII)


class Shell:
    """One sitting at a guest's prompt."""

    def __init__(
        self,
        guest: Machine,
        source: Keyboard | Script,
        screen: Screen,
        debugger: Debugger | None = None,
        *,
        show_allowed: bool = False,
        backtraces: Backtraces | None = None,
    ) -> None:
        self._guest = guest
        self._source = source
        self._screen = screen
        self._debugger = debugger
        self._show_allowed = show_allowed
        self._backtraces = backtraces
        self._output = bytearray()
        self._mark = guest.mark()
        self._log_due = 0.0
        self._left_line = b""

    def run(self) -> int | None:
        """Returns the exit status of the guest's shell, or None if the user did not end that."""
        self._set_up()
        source = self._source
        if self._debugger and self._debugger.poll():  # to set its breakpoints
            self._debugger.converse(lambda: False)
        with source.raw() if isinstance(source, Keyboard) else nullcontext(), suppress(EOFError):
            while True:
                if self._debugger and self._debugger.poll():
                    self._debug(self._debugger)
                    continue
                self._show()
                if self._screen.status is not None:
                    break
                has_waited = self._debugger and self._debugger.is_attached
                self._guest.serve(self._has_output, "the user", 0 if has_waited else _KEY_SECONDS)
                self._type()
        self._screen.leave_line()
        return self._screen.status

    def _set_up(self) -> None:
        console = self._guest.terminal
        # The serial line has no size.
        columns, rows = shutil.get_terminal_size()
        modes = f"cols {columns}" if isinstance(self._source, Keyboard) else _SCRIPT_MODES
        lines = [f"stty rows {rows} {modes}; {EXIT_TRAP}"]
        # The shell would prefer a builtin or an applet to an added file of the same name.
        added = filter(None, map(_ADDED_COMMAND.fullmatch, self._guest.config.files))
        console.hand_over(self._output.extend)
        for line in lines + [f"alias {found[1]}={found[0]}" for found in added]:
            console.type(line)
            self._guest.wait_for(lambda: console.at_prompt, "the guest's shell", _SET_UP_SECONDS)
        del self._output[: self._output.rfind(b"\n") + 1]

    def _has_output(self) -> bool:
        return bool(self._output)

    def _type(self) -> None:
        if isinstance(self._source, Keyboard):
            self._guest.terminal.press(self._source.keys())
        elif self._screen.prompted:
            self._screen.prompted = False
            self._guest.terminal.press(self._source.next_line())

    def _show(self) -> None:
        """Output is taken before the log is read, so a fault is shown before the next prompt."""
        output = bytes(self._output)
        self._output.clear()
        if output or isinstance(self._source, Keyboard):
            output, self._left_line = self._left_line + output, b""
        ends_a_line = b"\n" in output
        if not ends_a_line and time.monotonic() < self._log_due:
            self._screen.show(output)
            return
        notes = self._notes()
        if notes:  # the echo of the line that caused them may have come only now
            output += self._output
            self._output.clear()
        self._screen.show(output, notes)
        self._log_due = time.monotonic() + _LOG_SECONDS

    def _notes(self) -> list[Note]:
        shown: list[Event] = []
        more = 0
        for event in self._guest.events(self._mark):
            self._mark = event.seq
            blocked = isinstance(event, Blocked)
            if not blocked and not (self._show_allowed and guests.by_a_process(event)):
                continue
            if len(shown) < _NOTES_AT_ONCE:
                shown.append(event)
            else:
                more += 1
        unlogged = self._backtraces.collect() if self._backtraces else []
        notes = list(map(self._note, shown))
        notes += [(f"and {more:,} more: --out DIR keeps them all", RED)] * bool(more)
        return notes + [("\n".join(unlogged).expandtabs(), RED)] * bool(unlogged)

    def _note(self, event: Event) -> Note:
        stack = self._backtraces.lines(event) if self._backtraces else []
        text = "\n".join([guests.describe(event), *stack]).expandtabs()
        return text, RED if isinstance(event, Blocked) else CYAN

    def _debug(self, debugger: Debugger) -> None:
        """gdb comes after all that the guest has written, and the log's account of a fault."""
        self._log_due = 0.0
        self._show()
        while self._guest.serve(self._has_output, "the guest's output", 0):
            self._show()
        self._left_line += self._screen.leave_line().encode()
        with self._source.lent() if isinstance(self._source, Keyboard) else nullcontext():
            debugger.converse(self._has_output)
