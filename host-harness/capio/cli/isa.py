# SPDX-License-Identifier: BSD-2-Clause
"""The commands that test an emulator's Morello, with no guest."""

import os
from pathlib import Path
from typing import Annotated

import typer

from capio import build, machine, report
from capio.build.progress import State
from capio.cli.options import QemuOption
from capio.isa import conformance as programs
from capio.isa import departures
from capio.isa.differential import Difference, compare
from capio.isa.encodings import describe

_SYMPTOMS_SHOWN = 20


def conformance(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Holds .elf or .elf.gz files, at any depth.")
    ],
    qemu: QemuOption = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Tests at a time. Default: one a core.")
    ] = None,
    timeout: Annotated[
        float, typer.Option(min=0.1, metavar="SECONDS", help="How long one test may take.")
    ] = 30,
) -> None:
    """Run a folder of self-checking Morello programs on the bare board."""
    paths, terminal = programs.find(folder), report.Terminal()
    emulator, failures = _emulator(qemu), []
    with build.display() as progress:
        outcomes = programs.run_all(
            emulator.path, paths, jobs or len(os.sched_getaffinity(0)), timeout
        )
        for done, outcome in enumerate(outcomes, 1):
            if outcome.failure:
                failures.append(f"FAILED {outcome.path.relative_to(folder)}: {outcome.failure}")
            progress(_status("conformance", done, len(paths)))
    for failure in failures:
        terminal.say(failure, "red")
    terminal.say(f"{len(paths) - len(failures)} passed, {len(failures)} failed")
    raise typer.Exit(1 if failures else 0)


def differential(
    other: Annotated[
        Path,
        typer.Argument(metavar="OTHER", parser=machine.locate, help="The second emulator."),
    ],
    qemu: QemuOption = None,
    cases: Annotated[int, typer.Option(min=1, metavar="N", help="How many to run.")] = 100_000,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same cases.")] = 1,
) -> None:
    """Run the same random instructions on two emulators, and show where they differ."""
    second, terminal = machine.probe(other), report.Terminal()
    first = _emulator(qemu)
    known: dict[departures.Departure, int] = {}
    unknown: dict[str, tuple[Difference, int]] = {}
    with build.display() as progress:

        def advance(done: int) -> None:
            progress(_status("differential", done, cases))

        for difference in compare(first.path, second.path, cases, seed, advance):
            if departure := departures.explain(difference, first, second):
                known[departure] = known.get(departure, 0) + 1
            else:
                example, count = unknown.get(difference.symptom, (difference, 0))
                unknown[difference.symptom] = example, count + 1

    terminal.say(f"first:  {first.path} ({first.version})")
    terminal.say(f"second: {second.path} ({second.version})")
    if known:
        terminal.say("\nWhere QEMU-CHERI is known to depart from Arm's specification:", "bold")
    for departure, count in sorted(known.items(), key=lambda item: -item[1]):
        terminal.say(f"{count:8}  {departure.name}: {departure.summary}")
    for example, count in sorted(unknown.values(), key=lambda item: -item[1])[:_SYMPTOMS_SHOWN]:
        _show(terminal, example, count)
    explained, unexplained = sum(known.values()), sum(count for _, count in unknown.values())
    terminal.say(
        f"\n{cases} cases of seed {seed}: {cases - explained - unexplained} alike, "
        f"{explained} known differences, {unexplained} unexplained"
    )
    raise typer.Exit(1 if unexplained else 0)


def _emulator(qemu: Path | None) -> machine.Emulator:
    with build.display() as progress:
        return machine.probe(qemu or build.ensure_emulator(progress=progress))


def _status(what: str, done: int, total: int) -> build.Status:
    state: State = "done" if done == total else "running"
    return build.Status(what, state, state, done, total)


def _show(terminal: report.Terminal, example: Difference, count: int) -> None:
    state = example.case.state
    terminal.say(f"\n{count} unexplained: {example.symptom}. Case {example.number}:", "bold red")
    for word in example.case.code:
        terminal.say(f"    {describe(word)}")
    terminal.say(f"  with {state.controls}")
    for name in example.operands():
        terminal.say(f"    {name} = {state[name]}")
    for name, (first, second) in example.changes().items():
        terminal.say(f"  {name}\n    first:  {first}\n    second: {second}")
