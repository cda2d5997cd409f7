# SPDX-License-Identifier: BSD-2-Clause
"""The command that fuzzes the guest, and kills its driver over and over."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from capio import manifest, report
from capio import stress as parts
from capio.cli.endurance import Part, endure
from capio.cli.options import ManifestOption, QemuOption, checked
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
    sharing: Annotated[
        int, typer.Option(min=0, metavar="N", help="Random steps with grants and movable buffers.")
    ] = 0,
) -> None:
    """Fuzz the guest's defences, and look for leaks when drivers are killed."""
    asked: dict[str, parts.Part] = {
        "--steps": parts.Fuzz(steps),
        "--cycles": parts.Cycles(cycles),
        "--sharing": parts.Sharing(sharing),
    }
    with report.checking_input(out):
        chosen = [part for part in asked.values() if part.count]
        if not chosen:
            raise InputError("there is nothing to do: --steps, --cycles and --sharing are all 0")
        loaded, qemu = manifest.admit(manifest.load(policy)), checked(qemu)
        if (device := loaded.device.name) != "e1000e":
            raise InputError(f"{loaded.path} is for {device}, and stress needs the e1000e")
        if not any(map(loaded.granted, loaded.roles)):
            raise InputError(f"{loaded.path} grants no slice, so there is nothing to stress")

    def seeded(part: parts.Part) -> Part:
        counts = (f"{option}={one.count * (one is part)}" for option, one in asked.items())
        return Part(
            part.name,
            part.count,
            lambda built, logs, advance: parts.run(part, loaded, built, logs, seed, advance),
            ("stress", *counts, f"--seed={seed}"),
        )

    endure(list(map(seeded, chosen)), loaded, qemu, out, _details)


def _details(run: Run) -> Iterator[str]:
    if isinstance(evidence := run.verdict.evidence, parts.Evidence):
        rows = evidence.results | {"seen from outside": evidence.seen, "growth": evidence.growth}
        for kind, counts in rows.items():
            if counts:
                listed = ", ".join(f"{name} {count:,}" for name, count in counts.items())
                yield f"{kind:18} {listed}"
