# SPDX-License-Identifier: BSD-2-Clause
"""Where the shell's input comes from: a person's terminal, or a script."""

import os
import re
import select
import shlex
import termios
import tty
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from capio.errors import InputError
from capio.machine.console import MAX_LINE

_END_OF_FILE = b"\x04"  # Ctrl-D
_DEEPEST_NESTING = 8
_ESCAPE = b"\x1d"  # Ctrl-]
# A paste goes in small pieces, so that the guest's echo is read in between.
_CHUNK = 64


class Keyboard:
    """A terminal. While `raw`, every key goes to the guest, Ctrl-C too."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._modes = termios.tcgetattr(descriptor)

    @contextmanager
    def raw(self) -> Iterator[None]:
        """Take the terminal for the length of a block."""
        tty.setraw(self._descriptor, termios.TCSADRAIN)
        try:
            yield
        finally:
            self._restore()

    @contextmanager
    def lent(self) -> Iterator[None]:
        """Within `raw`, give it back for the length of a block."""
        self._restore()
        yield
        tty.setraw(self._descriptor, termios.TCSADRAIN)

    def keys(self) -> bytes:
        """What has been pressed. Raises EOFError on Ctrl-], or if the terminal has gone."""
        if not select.select([self._descriptor], [], [], 0)[0]:
            return b""
        try:
            keys = os.read(self._descriptor, _CHUNK)
        except OSError:
            keys = b""
        if not keys or _ESCAPE in keys:
            raise EOFError
        return keys

    def _restore(self) -> None:
        with suppress(termios.error):  # it has hung up
            termios.tcsetattr(self._descriptor, termios.TCSADRAIN, self._modes)


class Script:
    """Lines to type, one at each prompt, and then Ctrl-D at each until the shell ends."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines: deque[str] = deque()
        self._ends = _DEEPEST_NESTING
        may_be_data = False
        for number, line in enumerate(lines, 1):
            if not may_be_data:
                line = re.sub(r"^[ \t]+", lambda indent: " " * len(indent[0]), line)
            if "\t" in line:
                raise InputError(
                    f"line {number} cannot be typed: at a tab the guest's shell completes a word. "
                    "Write a space or $'\\t', or give the script with --file"
                )
            may_be_data = may_be_data or _may_open_text(line)
            if not line.isprintable() or len(line.encode()) > MAX_LINE:
                raise InputError(
                    f"line {number} cannot be typed: a line has at most {MAX_LINE} bytes, "
                    "and no control character"
                )
            self._lines.append(line)

    @property
    def untyped(self) -> list[str]:
        """The lines that no prompt has asked for, but for blank ones and comments."""
        return [line for line in self._lines if line.strip()[:1] not in ("", "#")]

    def next_line(self) -> bytes:
        """What to type at this prompt."""
        if self._lines:
            return f"{self._lines.popleft()}\n".encode()
        if not self._ends:
            raise InputError("the guest's shell does not end: leave its EXIT trap, and do not exec")
        self._ends -= 1
        return _END_OF_FILE


def _may_open_text(line: str) -> bool:
    """Whether later lines may be in a here-document, a quotation or a word of this one."""
    if line.lstrip().startswith("#"):
        return False
    try:
        shlex.split(line)
    except ValueError:
        return True
    return "<<" in line
