# SPDX-License-Identifier: BSD-2-Clause
"""The command that fuzzes the guest, and kills its driver over and over."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from capio import build, machine, manifest, report
from capio import stress as parts
from capio.build.progress import Progress
from capio.cli.options import ManifestOption, QemuOption
from capio.errors import InputError
from capio.scenarios import Run


def stress(
    steps: Annotated[
        int, typer.Option(min=0, metavar="N", help="Random steps of the fuzzer.")
    ] = 20_000,
    cycles: Annotated[
        int, typer.Option(min=0, metavar="N", help="Times to kill the driver and start it again.")
    ] = 50,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Decides the random choices.")] = 1,
    policy: ManifestOption = manifest.DEFAULT,
    qemu: QemuOption = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where results and logs go.")] = Path(
        "capio-results/stress"
    ),
) -> None:
    """Fuzz the guest's defences, and look for leaks when drivers are killed."""
    chosen = [part for part in (parts.Fuzz(steps), parts.Cycles(cycles)) if part.count]
    if not chosen:
        raise InputError("there is nothing to do: --steps and --cycles are both 0")
    loaded, qemu = manifest.admit(manifest.load(policy)), machine.probe(qemu).path if qemu else None
    if not any(map(loaded.granted, loaded.roles)):
        raise InputError(f"{loaded.path} grants no slice, so there is nothing to stress")

    terminal, runs = report.Terminal(), []
    with report.claim(out) as folder:
        with build.display() as progress:
            artifacts = build.ensure(qemu=qemu, progress=progress)
            for part in chosen:
                advance = partial(show_progress, progress, part.name, part.count)
                advance(0)
                directory = out / part.name.removeprefix("stress/")
                runs.append(parts.run(part, loaded, artifacts, directory, seed, advance))
        folder.finish(report.document(runs, loaded, artifacts, machine.probe(artifacts.qemu)))
    for run in runs:
        _show(terminal, run)
    terminal.say(report.tally(runs, sum(run.seconds for run in runs), out))
    raise typer.Exit(report.exit_status(run.verdict.outcome for run in runs))


def show_progress(progress: Progress, name: str, count: int, done: int) -> None:
    """Move a part's bar."""
    if done == count:
        progress(build.Status(name, "done", "done"))
    else:
        progress(build.Status(name, "running", "running", done, count))


def _show(terminal: report.Terminal, run: Run) -> None:
    terminal.show(run)
    if isinstance(evidence := run.verdict.evidence, parts.Evidence):
        rows = evidence.results | {"seen from outside": evidence.seen, "growth": evidence.growth}
        for kind, counts in rows.items():
            if counts:
                listed = ", ".join(f"{name} {count:,}" for name, count in counts.items())
                terminal.say(f"  {kind:18} {listed}")
