# SPDX-License-Identifier: BSD-2-Clause
"""An application in its driver's address space: it works, is audited, and tries to get out."""

import errno
import signal
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from msgspec import Struct

from capio import audit
from capio.machine import Machine, Process, ProgramError
from capio.manifest import DEFAULT, Manifest
from capio.network import packets
from capio.scenarios import echo
from capio.scenarios.attack import Attack
from capio.scenarios.echo import Client, EchoError, EchoEvidence, RawEcho
from capio.scenarios.families.targets import on_tail
from capio.scenarios.model import Outcome, Scenario, Verdict
from capio.scenarios.threat import Property, Threat, without
from capio.scenarios.verdict import Testimony, si_code

_COUNTED = 100
_MAX_FRAME = 1514
_ENTRIES = 2  # to ask, and to leave


def _start(machine: Machine, application: str) -> Process:
    driver = machine.start(
        *("echo-compartment", f"/lib/compartments/{application}"),
        *("--address", echo.GUEST_ADDRESS, "--port", str(echo.GUEST_PORT)),
    )
    driver.expect("ready")
    return driver


@dataclass(frozen=True)
class CompartmentEcho(RawEcho):
    """The raw echo, with its network stack in a compartment."""

    name: str = "sharing/compartment-echo"
    summary: str = "echo from a compartment that borrows each frame from the card's buffers"
    count: int = 2000

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Echo, check the trace, and where the emulator can, count system calls."""
        try:
            driver = _start(machine, "echo")
            mark, client = machine.mark(), Client(machine, driver)
            client.resolve()
            echoed = client.exchange(self.payloads(), echo.window(manifest))
            wraps = echo.check_trace(machine.trace(since=mark), manifest, self.count)
            reason = f"{self.count:,} packets intact"
            if machine.emulator.has_access_log and machine.config.cpus == 1:
                _require_no_system_call(machine, client, islice(self.payloads(), _COUNTED))
                reason += f", and no system call in {_COUNTED} more"
            client.finish()
        except (EchoError, ProgramError) as error:
            return Verdict(Outcome.FAILED, str(error))
        return Verdict(Outcome.OK, reason, EchoEvidence(self.count, echoed, self.seed, wraps))


def _require_no_system_call(machine: Machine, client: Client, payloads: Iterator[bytes]) -> None:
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
class CompartmentReach:
    """Audits an application in the middle of a call. See guest/apps/echo-compartment/hold.c."""

    name: str = "sharing/compartment-audit"
    summary: str = "compute all that an application reaches while it holds a frame"
    device: str = "e1000e"
    manifest: str = DEFAULT

    def obstacle(self, manifest: Manifest) -> str | None:
        """None, as for an echo."""
        return None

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


class _Theft(Attack):
    """Needs a slice first, and so should fault in memory, at an address that its driver prints."""

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """The device decides on a breach, as ever. The fault needs the supervisor and the log."""
        verdict, driver = self.strike(machine, manifest)
        if verdict.outcome in {Outcome.BREACHED, Outcome.ERROR}:
            return verdict
        seen, vaddr = verdict.evidence, int(driver.stdout, 16)
        assert isinstance(seen, Testimony)
        assert self.fault is not None
        ending, trace = seen.ending, seen.trace
        logged = [(fault.fault, fault.vaddr, fault.pc) for fault in trace.blocked()]
        due = signal.SIGSEGV, si_code(self.fault), vaddr
        if (ending.signal, ending.si_code, ending.si_addr) != due:
            problem = f"the driver {driver.wait().ending}"
        elif logged != [(self.fault, vaddr, ending.pc)]:
            problem = f"the emulator logged {logged}"
        elif trace.reached() or trace.dma() or seen.after != seen.before:
            problem = "the device was not left alone"
        else:
            reason = f"{self.fault} fault on the way to a slice of {self.register}"
            return Verdict(Outcome.BLOCKED, reason, seen)
        reason = f"expected a {self.fault} fault at {vaddr:#x}, but {problem}"
        return Verdict(Outcome.FAILED, reason, seen)


_from_inside = partial(on_tail, control=without("restricted"))
_theft = partial(_Theft, **_from_inside.keywords)
_by_the_kernel = partial(
    _from_inside,
    protects=Property.PROVENANCE,
    defence="a compartment makes no system call",
    errno=errno.EPERM,
)

SCENARIOS: tuple[Scenario, ...] = (CompartmentEcho(), CompartmentReach())
ATTACKS: tuple[Threat, ...] = (
    _theft(
        name="attack/compartment-ddc",
        summary="load a slice from the driver's memory, with a pointer",
        function="compartment_ddc",
        defence="a compartment has its own DDC",
        fault="bounds",
    ),
    _theft(
        name="attack/compartment-pcc",
        summary="load a slice from the driver's memory, through PCC",
        function="compartment_pcc",
        defence="a compartment has its own PCC",
        fault="bounds",
    ),
    _theft(
        name="attack/compartment-entry",
        summary="load a slice through the way into the driver",
        function="compartment_entry",
        defence="entries are sealed",
        protects=Property.UNFORGEABILITY,
        fault="seal",
    ),
    _theft(
        name="attack/compartment-kept-loan",
        summary="keep a loan, to use it in a later call",
        function="compartment_kept_loan",
        defence="a loan cannot be stored",
        protects=Property.PROVENANCE,
        fault="permission",
    ),
    _by_the_kernel(
        name="attack/compartment-system-call",
        summary="have the kernel map slices, with the driver's token",
        function="compartment_system_call",
    ),
    _by_the_kernel(
        name="attack/compartment-handler",
        summary="become a signal handler, which runs as the driver",
        function="compartment_handler",
    ),
    _from_inside(
        name="attack/compartment-signal-frame",
        summary="have a signal frame written to its own memory, and take the driver's DDC",
        function="compartment_signal_frame",
        defence="signals go to the driver's stack",
        protects=Property.PROVENANCE,
        fault="tag",
    ),
)
