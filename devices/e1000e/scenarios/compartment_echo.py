# SPDX-License-Identifier: BSD-2-Clause
"""An application in its driver's address space: it echoes, and is audited."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from msgspec import Struct

from capio import audit
from capio.machine import Machine, Process, ProgramError
from capio.manifest import DEFAULT_ROLE
from capio.scenarios import EchoError, Manifest, Outcome, Scenario, Verdict, check_trace, echo
from capio.services import card
from capio.testing import packets

from . import holdings

_COUNTED = 100
_MAX_FRAME = 1514
_ENTRIES = 2  # to ask, and to leave


def _start(machine: Machine, application: str) -> Process:
    role = holdings.driver(machine.config.manifest) if machine.config.manifest else None
    driver = machine.start(
        *("echo-compartment", f"/lib/compartments/{application}"),
        *("--address", echo.GUEST_ADDRESS, "--port", str(echo.GUEST_PORT)),
        *("--role", role or DEFAULT_ROLE),
        role=role,
    )
    driver.expect("ready")
    return driver


@dataclass(frozen=True)
class CompartmentEcho(echo.RawEcho):
    """The raw echo, with its network stack in a compartment."""

    name: str = "sharing/compartment-echo"
    summary: str = "echo from a compartment that borrows each frame from the card's buffers"
    count: int = 2000
    cost: int = 2

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Echo, check the trace, and where the emulator can, count system calls."""
        try:
            driver = _start(machine, "echo")
            mark, client = machine.mark(), echo.Client(machine, driver)
            client.resolve()
            echoed = client.exchange(self.payloads(), card.window(manifest))
            wraps = check_trace(machine.trace(since=mark), manifest, self.count)
            reason = f"{self.count:,} packets intact"
            if machine.emulator.has_access_log and machine.config.cpus == 1:
                _require_no_system_call(machine, client, islice(self.payloads(), _COUNTED))
                reason += f", and no system call in {_COUNTED} more"
            client.finish()
        except (EchoError, ProgramError) as error:
            return Verdict(Outcome.FAILED, str(error))
        return Verdict(Outcome.OK, reason, echo.EchoEvidence(self.count, echoed, self.seed, wraps))


def _require_no_system_call(
    machine: Machine, client: echo.Client, payloads: Iterator[bytes]
) -> None:
    machine.qmp("counters-start")
    try:
        client.exchange(payloads, window=1)
        calls = machine.qmp("query-counters")["system-calls"]
    finally:
        machine.qmp("counters-stop")
    if calls:
        raise EchoError(f"the guest made {calls:,} system calls while it echoed")


class AuditEvidence(Struct, frozen=True):
    """See `audit.CompartmentAudit`."""

    own_bytes: int
    capabilities: int
    entries: int
    loans: list[str]
    excess: list[str]


@dataclass(frozen=True)
class CompartmentReach(Scenario):
    """Audits an application in the middle of a call. It is applications/hold.c."""

    name: str = "sharing/compartment-audit"
    summary: str = "compute all that an application reaches while it holds a frame"

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """It must have exactly its two loans, so that an audit that finds nothing cannot pass."""
        if not machine.emulator.has_access_log:
            return Verdict(Outcome.SKIPPED, "needs capio's emulator, which shows its tags")
        frame = packets.udp(echo.HOST, echo.GUEST, bytes(range(100)))
        try:
            driver = _start(machine, "hold")
            machine.send(frame)
            if machine.receive() != frame:
                return Verdict(Outcome.FAILED, "the application did not send its frame back")
            found = audit.inspect_compartment(machine, driver, lent={"rx-buffers", "tx-buffers"})
            driver.terminate().check()  # the signal evicts the application
        except ProgramError as error:
            return Verdict(Outcome.FAILED, str(error))

        lent, excess = list(map(str, found.loans)), [*map(str, found.excess), *found.hazards]
        evidence = AuditEvidence(
            found.own_bytes, found.capabilities, len(found.entries), lent, excess
        )
        due = {
            ("rx-buffers", len(frame), frozenset({audit.Right.READ})),
            ("tx-buffers", _MAX_FRAME, frozenset({audit.Right.WRITE})),
        }
        if excess:
            return Verdict(Outcome.BREACHED, f"the application has excess: {excess[0]}", evidence)
        if {(loan.place, loan.size, loan.rights) for loan in found.loans} != due:
            reason = f"its loans are not the frame and room for an answer: {'; '.join(lent)}"
            return Verdict(Outcome.FAILED, reason, evidence)
        if len(found.entries) != _ENTRIES:
            reason = f"it has {len(found.entries)} ways into the driver, not {_ENTRIES}"
            return Verdict(Outcome.FAILED, reason, evidence)
        reason = f"it reaches its own memory, two loans and {_ENTRIES} sealed entries"
        return Verdict(Outcome.OK, reason, evidence)


SCENARIOS = (CompartmentEcho(), CompartmentReach())
