# SPDX-License-Identifier: BSD-2-Clause
"""What the demonstration shows: each attack against slices, and against page protection."""

from collections.abc import Sequence
from dataclasses import replace

from rich import box
from rich.table import Table
from rich.text import Text

from capio.report.terminal import Terminal, outcome_text
from capio.results import Outcome, Run, Verdict
from capio.testing.judge import Observations
from capio.trace import Blocked

INTRODUCTION = (
    "An unprivileged driver gets a network card as slices: CHERI capabilities to single "
    "registers and descriptor fields. It should be able to do its job, and nothing else."
)
LEGEND = """\
  bounds fault      the address is outside all that the capability covers
  permission fault  the capability covers it, but only for reading
  tag fault         the bytes look like a capability, but are not one
"""


def comparison(protected: Sequence[Run], controls: Sequence[Run]) -> Table:
    """One row for each attack that has a control."""
    table = Table(box=box.SQUARE, show_lines=True)
    for title in (
        "Attack",
        "Register attacked",
        "What stopped it",
        "What the device saw",
        "With page protection",
    ):
        table.add_column(title, overflow="fold", no_wrap=title == "Attack")
    verdicts = {run.name: run.verdict for run in protected}
    for control in controls:
        verdict = verdicts[control.name]
        table.add_row(
            control.name.removeprefix("attack/"),
            _register(verdict),
            Text("\n").join([outcome_text(verdict.outcome), Text(_stopper(verdict))]),
            _device(verdict),
            Text("\n").join(
                [outcome_text(control.verdict.outcome), Text(_device(control.verdict))]
            ),
        )
    return table


def show_in_c(terminal: Terminal, protected: Run, control: Run) -> None:
    """The line that met the fault, by the program's debug information, and both outcomes."""
    title = "The paper's own attack, in pure-capability C"
    if protected.verdict.outcome is Outcome.SKIPPED:
        terminal.say(f"{title}, {protected.verdict.reason}\n", "yellow")
        return
    policy = f" (manifest {protected.manifest.name})" if protected.manifest else ""
    terminal.say(title + policy, "bold")
    if isinstance(seen := protected.verdict.evidence, Observations) and (source := seen.source):
        terminal.say(f"\n    {source.text}    // {source.file}:{source.line}\n", "bold cyan")
    runs = {"with slices": protected, "with whole pages": control}
    for name, run in runs.items():
        terminal.show(replace(run, name=name), max(map(len, runs)))
    terminal.line()


def _register(verdict: Verdict) -> str:
    if not isinstance(verdict.evidence, Observations):
        return ""
    attempt = verdict.evidence.attempt
    return f"{attempt.register.partition('[')[0]}\n{attempt.summary}"


def _stopper(verdict: Verdict) -> str:
    if verdict.outcome is Outcome.BREACHED:
        return "nothing"
    if verdict.outcome is not Outcome.BLOCKED or not isinstance(verdict.evidence, Observations):
        return "see above"
    fault = next(event.fault for event in verdict.evidence.events if isinstance(event, Blocked))
    return f"{fault} fault"


def _device(verdict: Verdict) -> str:
    seen = verdict.evidence
    if not isinstance(seen, Observations):
        return ""
    if seen.after != seen.before:
        return "value changed"
    return "write reached it" if seen.writes else "no write, same value"
