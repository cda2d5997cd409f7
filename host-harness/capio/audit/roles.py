# SPDX-License-Identifier: BSD-2-Clause
"""Audits of running processes."""

from contextlib import suppress
from dataclasses import dataclass, replace

from capio.audit import buffers
from capio.audit.probe import Auditable
from capio.audit.verdict import Audit, judge
from capio.errors import InputError
from capio.machine import Machine, ProgramError, pool
from capio.machine.process import TIMEOUT
from capio.manifest import DEFAULT_ROLE, Manifest
from capio.testing import Guest
from capio.trace import Layout


@dataclass(frozen=True)
class RoleAudit:
    """An audit, and the command that held the role."""

    command: str
    audit: Audit


def inspect(
    machine: Machine,
    process: Auditable,
    role: str = DEFAULT_ROLE,
    manifest: Manifest | None = None,
    timeout: float = TIMEOUT,
) -> Audit:
    """Audit a process that is busy in user mode, by default against the machine's own manifest."""
    manifest = manifest or machine.config.manifest
    if manifest is None:
        raise InputError("an audit needs a manifest, and this machine has none")
    if role.lower() not in manifest.roles:
        raise InputError(f"{manifest.path} has no role called {role}")
    snapshot, book = buffers.capture(machine, process, timeout)
    found = judge(snapshot, manifest, role)
    misplaced = buffers.hazards(snapshot.space, book, process.pid)
    return replace(found, hazards=[*found.hazards, *misplaced])


def other_holders(machine: Machine, pid: int) -> list[str]:
    """What processes other than this one hold, by the kernel's word, in sentences."""
    listing = machine.run("cat", "/proc/capio/windows", root=True).check().stdout
    held = [(window.pid, f"role {window.role}") for window in Layout.parse("", listing).windows]
    held += [(grant.pid, "a grant") for grant in machine.grants()]
    held += [(member.pid, "a queue of movable buffers") for member in pool.read(machine).members]
    return [
        f"its descendant, process {holder}, holds {what} and is not audited"
        for holder, what in dict.fromkeys(held)
        if holder != pid
    ]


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
