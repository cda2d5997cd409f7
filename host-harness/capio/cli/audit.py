# SPDX-License-Identifier: BSD-2-Clause
"""The command that audits a driver's authority."""

from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from capio import build, machine, manifest, report
from capio.audit import RoleAudit, inspect_role, output, require_support
from capio.audit.handlers import inspect_handler_role
from capio.audit.record import Record, checking_input, logs_of, recording, roles_of
from capio.cli.options import ManifestOption, QemuOption, artifacts_for
from capio.errors import InputError
from capio.manifest import Manifest
from capio.report import results
from capio.report.audits import AUDIT_FILE, Role
from capio.report.conclusion import conclude
from capio.scenarios import Outcome, Run, Verdict
from capio.scenarios.runner import FindingInterrupt, execute


def audit(
    policy: ManifestOption = manifest.DEFAULT,
    qemu: QemuOption = None,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where audit.json and the logs go.")
    ] = Path("capio-results"),
) -> None:
    """Compare all that a running driver can reach with its manifest."""
    terminal = report.Terminal()
    with checking_input(out):
        loaded = manifest.admit(manifest.load(policy))
        if qemu:
            emulator = machine.probe(qemu)
            require_support(emulator)
            qemu = emulator.path
    with recording(out, loaded) as record:
        if loaded.roles:
            artifacts = artifacts_for(qemu)
            header = results.header(artifacts, loaded, [])
            record.document = replace(record.document, versions=header.versions, build=header.build)
            for role in roles_of(loaded):
                _audit_role(role, loaded, artifacts, record, terminal)
        summary = record.save()
        conclusion = conclude(summary)
        terminal.conclude(summary, conclusion)
        terminal.say(f"Results: {out / AUDIT_FILE}")
    if not loaded.roles:
        raise InputError(f"{loaded.path} has no slice, so there is no role to audit")
    raise typer.Exit(conclusion.status)


def _audit_role(
    role: str,
    policy: Manifest,
    artifacts: build.Artifacts,
    record: Record,
    terminal: report.Terminal,
) -> None:
    """In a guest of its own."""
    logs = logs_of(role)
    guest = machine.Machine(artifacts, record.folder / logs, machine.Config(manifest=policy))
    result: RoleAudit | None = None

    def judge() -> Verdict:
        nonlocal result
        inspect = inspect_role if role in policy.roles else inspect_handler_role
        result = inspect(guest, policy, role)
        return Verdict(Outcome.OK if result.audit.passed else Outcome.FAILED, "")

    def keep(run: Run) -> None:
        found = output.describe(result) if result else Role(role=role, passed=False)
        failure = run.failure or run.verdict.reason
        facts = {"folder": logs, "traced": run.traced, "seconds": round(run.seconds, 3)}
        record.add(replace(found, passed=run.verdict.outcome.passed, failure=failure, **facts))

    try:
        with terminal.working():
            run = execute(f"audit/{role}", policy, guest, judge)
    except FindingInterrupt as interrupt:
        keep(interrupt.run)
        raise
    keep(run)
    if result and run.verdict.outcome is not Outcome.ERROR:
        output.show(terminal, result, policy.device)
    else:
        terminal.show(run)
