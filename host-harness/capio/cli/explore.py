# SPDX-License-Identifier: BSD-2-Clause
"""The command that searches for an exploit."""

from pathlib import Path
from typing import Annotated

import typer

from capio import machine, manifest, report
from capio.cli.options import (
    AbiOption,
    DriverOption,
    JobsOption,
    ManifestOption,
    OutOption,
    QemuOption,
    checked,
    driver_for,
)
from capio.errors import InputError
from capio.explore import Budget, explorations_of
from capio.manifest.reading import unknown
from capio.runner import Plan, Task, guests_at_a_time, run_suite

_SECONDS = 60


def explore(
    named: Annotated[
        str | None, typer.Argument(metavar="NAME|FILE", help="The same as --manifest.")
    ] = None,
    policy: ManifestOption = manifest.DEFAULT,
    seconds: Annotated[
        float | None,
        typer.Option(min=0.1, metavar="N", help="How long to search. Default: 60, unless --steps."),
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Sequences to try. A seed then repeats its search."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Decides the random choices.")] = 1,
    role: Annotated[
        str | None, typer.Option(metavar="NAME", help="Play only this role. Default: each in turn.")
    ] = None,
    jobs: JobsOption = None,
    out: OutOption = Path("capio-results/explore"),
    qemu: QemuOption = None,
    own: DriverOption = None,
    abi: AbiOption = None,
) -> None:
    """Play a hostile driver, and search for what it can make the device do.

    It resumes from the corpus in --out.
    """
    with report.checking_input(out):
        if named and policy not in (named, manifest.DEFAULT):
            raise InputError(f"name one manifest, not both {named} and {policy}")
        loaded, qemu = manifest.load(named or policy), checked(qemu)
        if qemu and not machine.probe(qemu).has_access_log:
            raise InputError(f"{qemu} cannot watch a device: exploring needs capio's own emulator")
        if role and role.lower() not in loaded.roles:
            raise InputError(unknown("role", role, loaded.roles))
        driver = driver_for(own, loaded, qemu, abi)
        jobs = guests_at_a_time(jobs)
        budget = Budget(seconds or (None if steps else _SECONDS), steps, seed, jobs)
        roles = explorations_of(loaded, budget, driver, [role.lower()] if role else ())
        if not roles:
            raise InputError(f"{loaded.path} grants no slice, so there is nothing to explore")
        plan = Plan.make([Task(one, loaded) for one in roles], qemu, driver=driver, abi=abi)
    raise typer.Exit(run_suite(plan, out, jobs=1))
