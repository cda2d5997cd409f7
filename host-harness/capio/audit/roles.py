# SPDX-License-Identifier: BSD-2-Clause
"""Audits of running processes."""

from contextlib import suppress
from dataclasses import dataclass, replace

from capio.audit import buffers
from capio.audit.probe import Auditable
from capio.audit.verdict import Audit, judge
from capio.errors import InputError
from capio.machine import Machine, ProgramError
from capio.manifest import DEFAULT_ROLE, Manifest
from capio.testing import Guest


@dataclass(frozen=True)
class RoleAudit:
    """An audit, and the command that held the role."""

    command: str
    audit: Audit


def inspect(
    machine: Machine, process: Auditable, role: str = DEFAULT_ROLE, manifest: Manifest | None = None
) -> Audit:
    """Audit a process that is busy in user mode, by default against the machine's own manifest."""
    manifest = manifest or machine.config.manifest
    if manifest is None:
        raise InputError("an audit needs a manifest, and this machine has none")
    if role.lower() not in manifest.roles:
        raise InputError(f"{manifest.path} has no role called {role}")
    snapshot, book = buffers.capture(machine, process)
    found = judge(snapshot, manifest, role)
    misplaced = buffers.hazards(snapshot.space, book, process.pid)
    return replace(found, hazards=[*found.hazards, *misplaced])


def inspect_role(
    machine: Guest, manifest: Manifest, role: str, stand_in: bool = False
) -> RoleAudit:
    """Start the pack's echo server and audit it, or if none runs in this role, a stand-in."""

    def attempt(*argv: str) -> RoleAudit:
        process = machine.start(*argv, role=role)
        process.expect(": ready")
        return RoleAudit(process.command, inspect(machine, process, role))

    if machine.has_program("echo-raw") and not stand_in:
        with suppress(ProgramError):
            return attempt("echo-raw", "--role", role)
    return attempt("capio-hold", manifest.device.name, role)
