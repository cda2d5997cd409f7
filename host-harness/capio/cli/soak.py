# SPDX-License-Identifier: BSD-2-Clause
"""The command that echoes for a long time, and looks for corruption and leaks."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from capio import manifest, report, services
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
from capio.stress.soak import Soak


class _Stack(StrEnum):
    RAW = services.Stack.RAW
    LWIP = services.Stack.LWIP


def soak(
    packets: Annotated[
        int, typer.Option(min=1, metavar="N", help="Datagrams for each stack.")
    ] = 1_000_000,
    stacks: Annotated[list[_Stack] | None, typer.Option("--stack", help="Default: both.")] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Decides the payloads.")] = 1,
    policy: ManifestOption = manifest.DEFAULT,
    qemu: QemuOption = None,
    out: OutOption = Path("capio-results/soak"),
    jobs: JobsOption = None,
    shard: ShardOption = None,
    own: DriverOption = None,
    abi: AbiOption = None,
) -> None:
    """Echo many packets, checking every byte and the memory of the guest and the emulator."""
    with report.checking_input(out):
        loaded, qemu = manifest.admit(manifest.load(policy)), checked(qemu)
        driver = driver_for(own, loaded, qemu, abi)
        chosen = map(services.Stack, dict.fromkeys(stacks or _Stack))
        soaks = [Soak(one, packets, seed, driver) for one in chosen]
        if all(lacks := [one.skip_reason(loaded) for one in soaks]):
            raise InputError(f"{loaded.path} is for {loaded.device.name}, and a soak {lacks[0]}")
        plan = Plan.make([Task(one, loaded) for one in soaks], qemu, shard, driver=driver, abi=abi)
    raise typer.Exit(run_suite(plan, out, jobs))
