# SPDX-License-Identifier: BSD-2-Clause
"""The command that fuzzes the guest, and kills its driver over and over."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from capio import manifest, report
from capio import stress as parts
from capio.cli.options import (
    AbiOption,
    DriverOption,
    JobsOption,
    ManifestOption,
    OutOption,
    QemuOption,
    ShardOption,
    checked,
    driver_for,
)
from capio.errors import InputError
from capio.runner import Plan, Task, run_suite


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
    out: OutOption = Path("capio-results/stress"),
    jobs: JobsOption = None,
    shard: ShardOption = None,
    sharing: Annotated[
        int, typer.Option(min=0, metavar="N", help="Random steps with grants and movable buffers.")
    ] = 0,
    own: DriverOption = None,
    abi: AbiOption = None,
) -> None:
    """Fuzz the guest's defences, and look for leaks when drivers are killed."""
    asked = parts.Fuzz(steps, seed), parts.Cycles(cycles, seed), parts.Sharing(sharing, seed)
    with report.checking_input(out):
        if not any(part.steps for part in asked):
            raise InputError("there is nothing to do: --steps, --cycles and --sharing are all 0")
        loaded, qemu = manifest.admit(manifest.load(policy)), checked(qemu)
        if not any(map(loaded.granted, loaded.roles)):
            raise InputError(f"{loaded.path} grants no slice, so there is nothing to stress")
        driver = driver_for(own, loaded, qemu, abi)
        tasks = [Task(replace(part, own_driver=driver), loaded) for part in asked if part.steps]
        plan = Plan.make(tasks, qemu, shard, driver=driver, abi=abi)
    raise typer.Exit(run_suite(plan, out, jobs))
