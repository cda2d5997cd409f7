# SPDX-License-Identifier: BSD-2-Clause
"""Results on a terminal. Text from a user or a guest is never markup or an escape sequence."""

from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from capio.scenarios import Outcome, Run

_OUTCOME_WIDTH = max(map(len, Outcome))


class Terminal(Console):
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

    def show(self, run: Run, name_width: int = 0) -> None:
        """Print a scenario's name, outcome and reason, in columns that line up across calls."""
        outcome, reason = run.verdict.outcome, run.verdict.reason
        quotes_logs = outcome in {Outcome.FAILED, Outcome.ERROR}
        line = Table.grid(padding=(0, 1))
        line.add_column(width=max(name_width, len(run.name)) + 1, no_wrap=True)
        line.add_column(width=_OUTCOME_WIDTH, no_wrap=True)
        line.add_column(overflow="fold")
        line.add_row(plain(run.name), outcome_text(outcome), "" if quotes_logs else plain(reason))
        self.print(line)
        if quotes_logs:
            self.say("    " + reason.replace("\n", "\n    "))


def plain(text: str, style: str = "") -> Text:
    """`text` with its control and direction characters spelt out."""
    shown = (c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    return Text("".join(shown), style)


def outcome_text(outcome: Outcome) -> Text:
    """An outcome in its colour."""
    colour = "green" if outcome.passed else "yellow" if outcome is Outcome.SKIPPED else "red"
    return Text(outcome.value, f"bold {colour}")


def tally(runs: Sequence[Run], seconds: float, folder: Path) -> str:
    """For example "5 blocked, 2 ok in 9.1 s. Results: capio-results"."""
    counts = Counter(run.verdict.outcome for run in runs)
    parts = ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome])
    return f"{parts} in {seconds:.1f} s. Results: {folder}"
