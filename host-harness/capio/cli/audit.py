# SPDX-License-Identifier: BSD-2-Clause
"""The command that audits a driver's authority."""

from pathlib import Path
from typing import Annotated

import typer

from capio import machine, manifest, report
from capio.audit import inspect_role, output, require_support
from capio.audit.handlers import inspect_handler_role
from capio.cli.options import ManifestOption, QemuOption, artifacts_for


def audit(
    policy: ManifestOption = manifest.DEFAULT,
    qemu: QemuOption = None,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where audit.json and the logs go.")
    ] = Path("capio-results"),
) -> None:
    """Compare all that a running driver can reach with its manifest."""
    loaded, terminal = manifest.admit(manifest.load(policy)), report.Terminal()
    if qemu:
        emulator = machine.probe(qemu)
        require_support(emulator)
        qemu = emulator.path
    with output.claim(out):
        artifacts = artifacts_for(qemu)
        results = []
        for role in loaded.roles + loaded.for_handlers().roles:
            inspect = inspect_role if role in loaded.roles else inspect_handler_role
            with terminal.working():
                result = inspect(loaded, role, artifacts, out / output.LOG_FOLDER / role)
            output.show(terminal, result, loaded.device)
            results.append(result)
        path = output.save(out, output.document(results, loaded, artifacts))
    passed = all(result.audit.passed for result in results)
    terminal.say(f"The audit of {loaded.name} {'passed' if passed else 'failed'}. Results: {path}")
    raise typer.Exit(0 if passed else 1)
