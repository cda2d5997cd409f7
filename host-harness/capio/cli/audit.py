# SPDX-License-Identifier: BSD-2-Clause
"""The command that audits a driver's authority."""

import typer

from capio import machine, manifest
from capio.audit import require_support
from capio.cli.options import (
    AbiOption,
    DriverOption,
    JobsOption,
    ManifestOption,
    OutOption,
    QemuOption,
    ShardOption,
    driver_for,
)
from capio.errors import InputError
from capio.report import folder
from capio.report.audit_recorder import AuditRecorder, checking_input
from capio.runner import Plan, Task, run_suite
from capio.scenarios.role_audit import audits_of


def audit(
    policy: ManifestOption = manifest.DEFAULT,
    qemu: QemuOption = None,
    out: OutOption = folder.DEFAULT,
    jobs: JobsOption = None,
    shard: ShardOption = None,
    own: DriverOption = None,
    abi: AbiOption = None,
) -> None:
    """Compare all that a running driver can reach with its manifest."""
    with checking_input(out):
        loaded = manifest.admit(manifest.load(policy))
        if qemu:
            emulator = machine.probe(qemu)
            require_support(emulator)
            qemu = emulator.path
        driver = driver_for(own, loaded, qemu, abi)
        tasks = [Task(one, loaded) for one in audits_of(loaded, driver)]
        plan = Plan.make(tasks, qemu, shard, driver=driver, abi=abi)
    status = run_suite(plan, out, jobs, AuditRecorder(out, loaded))
    if not plan.ours:
        raise InputError(f"{loaded.path} has no slice, so there is no role to audit")
    raise typer.Exit(status)
