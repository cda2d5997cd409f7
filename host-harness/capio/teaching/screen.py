# SPDX-License-Identifier: BSD-2-Clause
"""The guest's console on the user's terminal, with the host's notes between its lines."""

import codecs
import re
from collections.abc import Callable, Sequence

from capio.text import plain

EXIT_TRAP = r"""trap '\printf "\033[=%dq" $?' EXIT"""
"""Has the guest's shell tell us its status when it ends."""

_SEQUENCE = re.compile(r"\x1b\[[0-9;?=]{0,32}[@-~]|[\x00-\x1f\x7f-\x9f]")
_UNFINISHED = re.compile(r"\x1b(\[[0-9;?=]{0,32})?\Z")
_EXIT = re.compile(r"\x1b\[=(\d+)q")
# Enough for line editing and vi. Nothing that makes a terminal answer, or outlasts the screen.
_DRAWING = re.compile(r"\x1b\[[0-9;]*[A-DHJKfm]|[\a\b\t\n\r]")
_LAYOUT = re.compile(r"[\t\n]")
_STYLE = re.compile(r"\x1b\[[0-9;]*m")
# A prompt's text can be changed, imitated, or buried by a background job. But BusyBox's line editor
# asks for the cursor's position once at each prompt, and `slice` has a mark of its own.
_PROMPT = re.compile(r"\x1b\[(6n|=p)")
_LONGEST_LINE = 4096
_ERASE_LINE, _RESET = "\r\x1b[K", "\x1b[0m"
RED, CYAN = "\x1b[31m", "\x1b[36m"

Note = tuple[str, str]
"""Text, and its colour."""


class Screen:
    """Draws on a terminal, or else writes a plain transcript."""

    def __init__(self, write: Callable[[str], object], *, terminal: bool, colour: bool) -> None:
        self.status: int | None = None
        """The shell's exit status, once it has ended."""
        self.prompted = False
        """Set at each prompt of the shell or of `slice`, for whoever answers it to clear."""
        self._write = write
        self._terminal = terminal
        self._colour = colour
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held = ""
        self._line = ""
        self._styled = False

    def show(self, output: bytes, notes: Sequence[Note] = ()) -> None:
        """Show what the guest wrote, with the notes before its unfinished line."""
        text = self._filtered(output)
        end = text.rfind("\n") + 1
        self._draw(text[:end])
        if notes:
            self._interject(notes)
        self._draw(text[end:])

    def leave_line(self) -> str:
        """Get to the start of an empty line. Returns what is to be drawn again on coming back."""
        line, self._line = self._line, ""
        if self._styled:  # or the guest could conceal the notes, and the user's next prompt
            self._write(_RESET)
            self._styled = False
        if line:
            self._write(_ERASE_LINE if self._terminal else "\n")
        return line

    def _interject(self, notes: Sequence[Note]) -> None:
        line = self.leave_line()
        for text, colour in notes:
            for row in plain(text).plain.splitlines():
                row = f"[emulator] {row}"
                self._write(f"{colour}{row}{_RESET}" if self._colour else row)
                self._write("\r\n" if self._terminal else "\n")
        self._draw(line)

    def _draw(self, text: str) -> None:
        if text:
            self._write(text)
            self._styled |= bool(_STYLE.search(text))
            self._line = (self._line + text).rpartition("\n")[2][-_LONGEST_LINE:]

    def _filtered(self, output: bytes) -> str:
        if self.status is not None:
            return ""
        text = self._held + self._decoder.decode(output)
        unfinished = _UNFINISHED.search(text)
        self._held = unfinished[0] if unfinished else ""
        text = text.removesuffix(self._held)
        if ended := _EXIT.search(text):
            text, self.status = text[: ended.start()], int(ended[1])
        self.prompted |= bool(_PROMPT.search(text))
        allowed = _DRAWING if self._terminal else _LAYOUT
        return _SEQUENCE.sub(lambda found: found[0] if allowed.fullmatch(found[0]) else "", text)
