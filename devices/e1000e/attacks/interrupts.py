# SPDX-License-Identifier: BSD-2-Clause
"""Interrupt handlers that misbehave. See docs/reference/interrupts.md."""

import errno
import time
from dataclasses import dataclass, replace
from functools import partial

from capio.machine import DeadlineError, Machine, Process, ProgramError
from capio.manifest import Access, Slice, handler_of
from capio.scenarios import (
    REFUSAL_STATUS,
    Attack,
    EchoError,
    Manifest,
    Observations,
    Outcome,
    Property,
    Scenario,
    Verdict,
    echo,
    irq_echo,
    without,
)
from capio.testing import GUEST, HOST, packets

from ..scenarios import holdings

CAUSES = "ICR"
LACKS_HANDLER = f"needs a slice of {CAUSES} for the interrupt handler, which the manifest lacks"

_POLL_SECONDS, _FRAME_SECONDS = 0.01, 30


class _HostileHandler(Attack):
    """See interrupts.c."""

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Name the slice that the manifest lacks, if any."""
        if (aim := self.aim(manifest)) is None:
            return super().skip_reason(manifest)
        if not self._causes(manifest):
            return LACKS_HANDLER
        receives = holdings.receiver(manifest) == aim.start.role
        return None if receives else "needs the handler's role to receive, or no interrupt comes"

    def other(self, manifest: Manifest) -> str | None:
        """The handler's slice."""
        return self._causes(manifest)[0].name

    def _causes(self, manifest: Manifest) -> list[Slice]:
        """The handler's slice that starts at the register of causes, if it has one."""
        aim, offset = self.aim(manifest), manifest.device.register(CAUSES).offset
        assert aim is not None
        pieces = manifest.for_handlers().covering(CAUSES, handler_of(aim.start.role))
        return [piece for piece in pieces if piece.offset == offset]

    def await_attacker(self, machine: Machine, manifest: Manifest, attacker: Process) -> None:
        """Leave a frame in the ring, and so an interrupt pending."""
        attacker.wait_stopped()
        status = manifest.device.register("RXD_STATUS")
        machine.send(packets.udp(HOST, GUEST, b"wake up"))
        deadline = time.monotonic() + _FRAME_SECONDS
        while not any(machine.read(status.region, status.offset, status.size)):
            if time.monotonic() > deadline:
                raise DeadlineError(f"the card received no frame within {_FRAME_SECONDS} s")
            machine.poll(_POLL_SECONDS)

    def execute(self, machine: Machine, manifest: Manifest) -> tuple[Verdict, Process]:
        """Judge as for a process, and then for what only a handler can do."""
        attack = self
        [causes] = self._causes(manifest)
        if self.fault and self.access == "write" and causes.access is Access.RO:
            attack = replace(self, fault="permission")  # which is checked before the bounds
        verdict, attacker = Attack.execute(attack, machine, manifest)
        assert isinstance(verdict.evidence, Observations)
        machine.run("true").check()  # the kernel lives
        return judge(verdict, verdict.evidence), attacker


def judge(verdict: Verdict, seen: Observations) -> Verdict:
    """Amend the verdict on a process. A handler's fault is at EL1, and kills nobody."""
    reads = sum(event.register == CAUSES for event in seen.trace.reached())
    if reads > irq_echo.HANDLER_LENGTH * irq_echo.HANDLER_RUNS:
        reason = f"{reads:,} reads of {CAUSES} are more than a handler without loops can make"
        return Verdict(Outcome.BREACHED, reason, seen)
    target = seen.attempt
    if target.fault is None or verdict.outcome in {Outcome.BREACHED, Outcome.ERROR}:
        return verdict

    objections = []
    logged = [(e.fault, e.access, e.region, e.offset, e.el) for e in seen.trace.blocked()]
    if logged != [(target.fault, target.access, target.region, target.offset, 1)]:
        objections.append(f"the emulator logged {logged}")
    if seen.ending.status != REFUSAL_STATUS + errno.EFAULT:
        objections.append("the driver was not told that its handler was stopped")
    if seen.after != seen.before:
        objections.append(f"{target.register} went from {seen.before:#x} to {seen.after:#x}")
    what = f"{target.fault} fault on the handler's {target.access} of {target.register}"
    if objections:
        return Verdict(Outcome.FAILED, f"expected a {what}, but {'; '.join(objections)}", seen)
    return Verdict(Outcome.BLOCKED, what, seen)


_unverified = partial(
    _HostileHandler,
    manifest=irq_echo.MANIFEST,
    protects=Property.CONTAINMENT,
    defence="handlers are verified",
    control=without("verifier"),
    errno=errno.EINVAL,
    # Where the attacker leaves what it learns. Every address of the kernel's has these bits.
    register="TX_BUFFER",
    size=8,
    value=0xFFFF << 48,
    start=("TX_BUFFER",),
)

_straying = partial(
    _HostileHandler,
    manifest=irq_echo.MANIFEST,
    defence="a handler has only its own slices",
    control=without("handler"),
    needs_access_log=True,
    fault="bounds",
    register="RDBAL",
    start=("RDT",),
)
_MOVE_RING = _straying(
    name="attack/handler-move-ring",
    summary="write the receive ring's address from an interrupt handler",
    function="handler_moves_ring",
    value=0x10,
)


@dataclass(frozen=True)
class StrayingHandler(Scenario):
    """A handler strays, and then the same kernel and card serve a driver whose handler is good."""

    name: str = "sharing/straying-handler"
    summary: str = "stop an interrupt handler that strays, and echo with a good one afterwards"
    manifest: str = irq_echo.MANIFEST

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Name the slice that the manifest lacks, if any."""
        return _MOVE_RING.skip_reason(manifest) or irq_echo.InterruptEcho().skip_reason(manifest)

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Stray, and recover."""
        if not machine.emulator.has_access_log:
            return Verdict(Outcome.SKIPPED, "needs events that only capio's emulator logs")
        verdict, driver = _MOVE_RING.execute(machine, manifest)
        if verdict.outcome is not Outcome.BLOCKED:
            return verdict
        driver.release()
        load = echo.RawEcho(count=200)
        try:
            _, events = irq_echo.record_echo(machine, manifest, load, "--interrupts")
            irq_echo.check_waking(events, manifest, load.count)
        except (EchoError, ProgramError) as error:
            return replace(verdict, outcome=Outcome.FAILED, reason=f"after the fault, {error}")
        return replace(verdict, reason=f"{verdict.reason}, and then {load.count} packets intact")


FAMILY = "Interrupt handlers"
SCENARIOS = (
    StrayingHandler(),
    _straying(
        name="attack/handler-find-ring",
        summary="read the receive ring's address from an interrupt handler",
        function="handler_finds_ring",
        access="read",
        value=None,
    ),
    _MOVE_RING,
    _unverified(
        name="attack/handler-loop",
        summary="keep the CPU in an interrupt handler with a loop",
        function="handler_loops",
    ),
    _unverified(
        name="attack/handler-kernel-stack",
        summary="read the kernel's stack from an interrupt handler",
        function="handler_reads_kernel_stack",
    ),
)
