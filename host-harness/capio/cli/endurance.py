# SPDX-License-Identifier: BSD-2-Clause
"""Runs the long parts of a stress or a soak one after the other, each with a progress bar."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, NoReturn

import typer

from capio import build, report
from capio.build.progress import Progress
from capio.manifest import Manifest
from capio.report import results
from capio.scenarios import Run
from capio.scenarios.runner import FindingInterrupt
from capio.stress.parts import Advance


class Part(NamedTuple):
    """One guest's share of the work."""

    name: str
    steps: int
    run: Callable[[build.Artifacts, Path, Advance], Run]
    replay: Sequence[str]
    """Arguments of `capio` that run only this part."""

    @property
    def logs(self) -> str:
        """Its folder."""
        return self.name.rpartition("/")[2]


def endure(
    parts: Sequence[Part],
    manifest: Manifest,
    qemu: Path | None,
    out: Path,
    details: Callable[[Run], Iterable[str]],
) -> NoReturn:
    """Run, report and exit. `details` gives the lines to print under a result."""
    terminal = report.Terminal()
    with report.claim(out, [part.logs for part in parts]) as folder:
        recorder = report.Recorder(folder)
        with report.reporting(out, recorder) as published:
            runs = []
            with build.display() as progress:
                artifacts = build.ensure(qemu=qemu, progress=progress)
                recorder.header = results.header(artifacts, manifest, [manifest])
                for part in parts:
                    runs.append(_run(part, artifacts, manifest, recorder, progress))
            for run in runs:
                terminal.show(run)
                for line in details(run):
                    terminal.say(f"  {line}")
            terminal.say(report.tally(runs, sum(run.seconds for run in runs), out))
    raise typer.Exit(published.status)


def _run(
    part: Part,
    artifacts: build.Artifacts,
    manifest: Manifest,
    recorder: report.Recorder,
    progress: Progress,
) -> Run:
    advance, logs = partial(_show_progress, progress, part), part.logs
    advance(0)
    try:
        run = part.run(artifacts, recorder.folder.keep(logs, manifest), advance)
    except FindingInterrupt as interrupt:
        recorder.add(interrupt.run, logs, part.replay)
        raise
    recorder.add(run, logs, part.replay)
    return run


def _show_progress(progress: Progress, part: Part, done: int) -> None:
    if done == part.steps:
        progress(build.Status(part.name, "done", "done"))
    else:
        progress(build.Status(part.name, "running", "running", done, part.steps))
