# SPDX-License-Identifier: BSD-2-Clause
"""The one command for CI."""

import warnings
from pathlib import Path
from typing import Annotated

import typer

from capio import machine, manifest, outputs, report
from capio.cli.options import (
    AbiOption,
    DriverOption,
    JobsOption,
    OutOption,
    QemuOption,
    checked,
    driver_for,
)
from capio.errors import InputError
from capio.manifest import difference
from capio.report import sarif
from capio.verify import gate


def verify(
    policy: Annotated[
        str | None, typer.Argument(metavar="NAME|FILE", help="A shipped manifest, or yours.")
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="The manifest as it was. A gain over it fails."),
    ] = None,
    own: DriverOption = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Leave out the controls and the slow attacks.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="That of the exploration.")] = 1,
    out: OutOption = Path("capio-results/verify"),
    jobs: JobsOption = None,
    qemu: QemuOption = None,
    abi: AbiOption = None,
    option: Annotated[
        str | None,
        typer.Option("--manifest", metavar="NAME|FILE", help="The same as the argument."),
    ] = None,
) -> None:
    """Judge a manifest in every way, for one verdict.

    That is its check, the diff, the inspection, the audit, each attack with its control, the sweep,
    an exploration and the echo. Exit status: 0 all held, 1 a finding, 2 bad input, 3 the testbed
    failed.
    """
    # The verdict names what the manifest accepts, and its controls are unsafe on purpose.
    warnings.simplefilter("ignore", manifest.HazardWarning)
    if outputs.is_ours(out / sarif.FILE):
        with outputs.lock(out):
            outputs.remove(out / sarif.FILE)  # or a run that is refused would leave it green
    with report.checking_input(out, out / gate.POLICY_FOLDER):
        if bool(policy) == bool(option):
            raise InputError("name one manifest, as in `capio verify policy.toml`")
        if abi and not own:
            raise InputError("--abi is for a --driver")
        loaded, qemu = manifest.load(policy or str(option)), checked(qemu)
        if not any(map(loaded.granted, loaded.roles)):
            raise InputError(f"{loaded.path} grants no slice, so there is nothing to verify")
        if qemu and not machine.probe(qemu).has_access_log:
            raise InputError(f"{qemu} can neither audit nor explore: use `capio run` with it")
        old = manifest.load(base, loaded.device) if base else None
        if old:
            difference.check_comparable(old, loaded)
        driver = driver_for(own, loaded, qemu, abi)
        held, controls = gate.plans(loaded, old, driver, qemu, quick=quick, seed=seed, jobs=jobs)
    raise typer.Exit(gate.run_gate(held, controls, out, jobs))
