# SPDX-License-Identifier: BSD-2-Clause
"""Runs the long parts of a stress or a soak one after the other, each with a progress bar."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, NoReturn

import typer

from capio import build, machine, report
from capio.build.progress import Progress
from capio.manifest import Manifest
from capio.scenarios import Run
from capio.stress.parts import Advance


class Part(NamedTuple):
    """Its logs go in a folder called like the end of its name."""

    name: str
    steps: int
    run: Callable[[build.Artifacts, Path, Advance], Run]


def endure(
    parts: Sequence[Part],
    manifest: Manifest,
    qemu: Path | None,
    out: Path,
    details: Callable[[Run], Iterable[str]],
) -> NoReturn:
    """Run, report and exit. `details` gives the lines to print under a result."""
    terminal, runs = report.Terminal(), []
    places = {part.name: part.name.rpartition("/")[2] for part in parts}
    with report.claim(out) as folder, report.reporting(out):
        with build.display() as progress:
            artifacts = build.ensure(qemu=qemu, progress=progress)
            for part in parts:
                advance = partial(_show_progress, progress, part)
                advance(0)
                runs.append(part.run(artifacts, folder.keep(places[part.name], manifest), advance))
        emulator = machine.probe(artifacts.qemu)
        folder.finish(report.document(runs, manifest, artifacts, emulator, places))
        for run in runs:
            terminal.show(run)
            for line in details(run):
                terminal.say(f"  {line}")
    terminal.say(report.tally(runs, sum(run.seconds for run in runs), out))
    terminal.say(f"Report: {out / report.PAGE_FILE}")
    raise typer.Exit(report.exit_status(run.verdict.outcome for run in runs))


def _show_progress(progress: Progress, part: Part, done: int) -> None:
    if done == part.steps:
        progress(build.Status(part.name, "done", "done"))
    else:
        progress(build.Status(part.name, "running", "running", done, part.steps))
