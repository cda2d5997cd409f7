# SPDX-License-Identifier: BSD-2-Clause
"""Results on a terminal."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from capio.report import words
from capio.report.conclusion import Conclusion
from capio.report.grades import Grade
from capio.report.properties import properties
from capio.report.summary import Summary
from capio.results import Outcome, Run
from capio.text import PlainConsole, plain

__all__ = ["Terminal", "outcome_text", "plain", "tally"]

_OUTCOME_WIDTH = max(map(len, Outcome))
_COLOURS = {Grade.PASS: "green", Grade.FAIL: "red", Grade.ERROR: "red", Grade.SKIP: "yellow"}
_CAUSES_SHOWN = 6


class Terminal(PlainConsole):
    """A console that can show a scenario's result."""

    def show(self, run: Run, name_width: int = 0, details: Iterable[RenderableType] = ()) -> None:
        """Print a scenario's name, outcome and reason, in columns that line up across calls."""
        outcome, reason = run.verdict.outcome, run.verdict.reason
        reason += f" ({words.PLAIN_STORE})" * run.verdict.plain_store
        quotes_logs = outcome in {Outcome.FAILED, Outcome.ERROR}
        line = Table.grid(padding=(0, 1))
        line.add_column(width=max(name_width, len(run.name)) + 1, no_wrap=True)
        line.add_column(width=_OUTCOME_WIDTH, no_wrap=True)
        line.add_column(overflow="fold")
        line.add_row(plain(run.name), outcome_text(outcome), "" if quotes_logs else plain(reason))
        if self.is_terminal or quotes_logs:
            self.print(line)
        else:  # in a log, where grep wants one line
            self.say(f"{run.name:{name_width}}  {outcome:{_OUTCOME_WIDTH}} {reason}")
        if quotes_logs:
            self._indented(reason)
        if run.control is None:
            self._indented(*words.grants(run.verdict.causes, _CAUSES_SHOWN))
        for detail in details:
            if isinstance(detail, str):
                self.say(f"  {detail}")
            else:
                self.print(detail, soft_wrap=isinstance(detail, Text))

    def conclude(self, summary: Summary, conclusion: Conclusion) -> None:
        """Print the verdict, and each wrong result that a run has not shown in those words."""
        for one in properties(summary):
            self.say(f"{one.name}: {one.verdict}", f"bold {_COLOURS[one.grade]}")
            self._indented(*one.means, *(f"Not covered: {gap}" for gap in one.gaps))
        self.say(f"{conclusion.title}.", f"bold {_COLOURS[conclusion.grade]}")
        for hazard in conclusion.hazards:
            self.say(f"  {hazard.words()}", "yellow")
        if summary.merged and summary.cases:
            self.say(summary.sentence)
        for case in summary.wrong:
            if summary.merged or summary.unfinished or case.reason != case.entry.reason:
                reason = case.reason.partition("\n")[0]
                self.say(
                    f"{case.name} under {summary.under(case)}: {case.outcome}: {reason}", "red"
                )
                self._indented(*words.grants(case.entry.causes, _CAUSES_SHOWN))
        for gap in conclusion.gaps:
            self.say(gap, "red")
        for line in conclusion.covers:
            self.say(line)

    def _indented(self, *lines: str) -> None:
        for line in lines:
            self.say("    " + line.replace("\n", "\n    "))


def outcome_text(outcome: Outcome) -> Text:
    """An outcome in its colour."""
    colour = "green" if outcome.passed else "yellow" if outcome is Outcome.SKIPPED else "red"
    return Text(outcome.value, f"bold {colour}")


def tally(runs: Sequence[Run], seconds: float, folder: Path) -> str:
    """For example "5 blocked, 2 ok in 9.1 s. Results: capio-results"."""
    counts = Counter(run.verdict.outcome for run in runs)
    parts = ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome])
    return f"{parts} in {seconds:.1f} s. Results: {folder}"
