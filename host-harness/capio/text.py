# SPDX-License-Identifier: BSD-2-Clause
"""Text on a terminal. What comes from a user or a guest is never markup or an escape sequence."""

from contextlib import AbstractContextManager, nullcontext, suppress

from rich.console import Console
from rich.text import Text


class PlainConsole(Console):
    """A console that interprets nothing in a string."""

    def __init__(self, *, stderr: bool = False) -> None:
        super().__init__(stderr=stderr, markup=False, emoji=False, highlight=False)

    def on_broken_pipe(self) -> None:
        """Go on in silence: rich would exit with status 1, which means a breach."""
        with suppress(SystemExit):
            super().on_broken_pipe()

    def working(self) -> AbstractContextManager[object]:
        """A spinner for the length of a block, unless the output is a log."""
        return self.status("running") if self.is_interactive else nullcontext()

    def say(self, text: str, style: str = "") -> None:
        """Print text unwrapped, so that a path in it can be copied."""
        self.print(plain(text, style), soft_wrap=True)


def plain(text: str, style: str = "") -> Text:
    """`text` with its control and direction characters spelt out."""
    shown = (c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    return Text("".join(shown), style)


def counted(count: int, one: str, many: str = "") -> str:
    """For example "1 byte" or "1,024 bytes"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"
