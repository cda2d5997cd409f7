# SPDX-License-Identifier: BSD-2-Clause
"""The command that echoes for a long time, and looks for corruption and leaks."""

from collections.abc import Iterator
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from capio import manifest, report, services
from capio.cli.endurance import Part, endure
from capio.cli.options import ManifestOption, QemuOption, checked
from capio.errors import InputError
from capio.scenarios import Run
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
    with report.checking_input(out):
        loaded, qemu = manifest.admit(manifest.load(policy)), checked(qemu)
        if (device := loaded.device.name) != "e1000e":
            raise InputError(f"{loaded.path} is for {device}, and a soak needs e1000e")

    parts = []
    for stack in dict.fromkeys(stacks or _Stack):
        one = Soak(services.Stack(stack), packets, seed)
        replay = "soak", f"--stack={stack}", f"--packets={packets}", f"--seed={seed}"
        parts.append(Part(one.name, packets, partial(one.run, loaded), replay))
    endure(parts, loaded, qemu, out, _details)


def _details(run: Run) -> Iterator[str]:
    if isinstance(evidence := run.verdict.evidence, SoakEvidence):
        changes = ", ".join(f"{name} {change:+,}" for name, change in evidence.growth.items())
        yield f"growth: {changes or 'none'}"
