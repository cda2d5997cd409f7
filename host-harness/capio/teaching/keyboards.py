# SPDX-License-Identifier: BSD-2-Clause
"""Where the shell's input comes from: a person's terminal, or a script."""

import os
import select
import termios
import tty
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
        typed = []
        for number, line in enumerate(lines, 1):
            line = line.replace("\t", " ")  # or the guest's shell would complete a word
            if not line.isprintable() or len(line.encode()) > MAX_LINE:
                raise InputError(
                    f"line {number} cannot be typed: a line has at most {MAX_LINE} bytes, "
                    "and no control character"
                )
            typed.append(f"{line}\n".encode())
        self._lines = iter(typed + [_END_OF_FILE] * _DEEPEST_NESTING)

    def next_line(self) -> bytes:
        """What to type at this prompt."""
        if (line := next(self._lines, None)) is None:
            raise InputError("the guest's shell does not end: leave its EXIT trap, and do not exec")
        return line
