# SPDX-License-Identifier: BSD-2-Clause
"""Results on a terminal."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich.table import Table
from rich.text import Text

from capio.scenarios import Outcome, Run
from capio.text import PlainConsole, plain

__all__ = ["Terminal", "outcome_text", "plain", "tally"]

_OUTCOME_WIDTH = max(map(len, Outcome))


class Terminal(PlainConsole):
    """A console that can show a scenario's result."""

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


def outcome_text(outcome: Outcome) -> Text:
    """An outcome in its colour."""
    colour = "green" if outcome.passed else "yellow" if outcome is Outcome.SKIPPED else "red"
    return Text(outcome.value, f"bold {colour}")


def tally(runs: Sequence[Run], seconds: float, folder: Path) -> str:
    """For example "5 blocked, 2 ok in 9.1 s. Results: capio-results"."""
    counts = Counter(run.verdict.outcome for run in runs)
    parts = ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome])
    return f"{parts} in {seconds:.1f} s. Results: {folder}"
