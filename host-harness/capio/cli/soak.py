# SPDX-License-Identifier: BSD-2-Clause
"""The command that echoes for a long time, and looks for corruption and leaks."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from capio import build, machine, manifest, report, services
from capio.cli.options import ManifestOption, QemuOption
from capio.cli.stress import show_progress
from capio.errors import InputError
from capio.stress.soak import Soak, SoakEvidence


class _Stack(StrEnum):
    RAW = services.Stack.RAW
    LWIP = services.Stack.LWIP


def soak(
    packets: Annotated[
        int, typer.Option(min=1, metavar="N", help="Datagrams for each stack.")
    ] = 1_000_000,
    stacks: Annotated[
        list[_Stack] | None, typer.Option("--stack", help="Default: one after the other.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Decides the payloads.")] = 1,
    policy: ManifestOption = manifest.DEFAULT,
    qemu: QemuOption = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where results and logs go.")] = Path(
        "capio-results/soak"
    ),
) -> None:
    """Echo many packets, checking every byte and the memory of the guest and the emulator."""
    loaded, qemu = manifest.admit(manifest.load(policy)), machine.probe(qemu).path if qemu else None
    if loaded.device.name != "e1000e":
        raise InputError(f"{loaded.path} is for {loaded.device.name}, and a soak needs e1000e")

    terminal, runs = report.Terminal(), []
    with report.claim(out) as folder:
        with build.display() as progress:
            artifacts = build.ensure(qemu=qemu, progress=progress)
            for stack in dict.fromkeys(stacks or _Stack):
                part = Soak(services.Stack(stack), packets, seed)
                advance = partial(show_progress, progress, part.name, packets)
                advance(0)
                runs.append(part.run(loaded, artifacts, out / stack, advance))
        folder.finish(report.document(runs, loaded, artifacts, machine.probe(artifacts.qemu)))
    for run in runs:
        terminal.show(run)
        if isinstance(evidence := run.verdict.evidence, SoakEvidence):
            changes = ", ".join(f"{name} {change:+,}" for name, change in evidence.growth.items())
            terminal.say(f"  growth: {changes or 'none'}")
    terminal.say(report.tally(runs, sum(run.seconds for run in runs), out))
    raise typer.Exit(report.exit_status(run.verdict.outcome for run in runs))
