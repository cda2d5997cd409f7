# SPDX-License-Identifier: BSD-2-Clause
"""Attacks on movable buffers that need the card, or its driver."""

import struct
from dataclasses import dataclass

from capio.errors import TestbedError
from capio.machine import Machine, Result, pool
from capio.scenarios import (
    AttackScenario,
    Manifest,
    Outcome,
    Property,
    TamperEvidence,
    Verdict,
    WriteAfterSend,
    dma,
    start_attack,
    without,
)
from capio.testing import GUEST, HOST, packets
from capio.trace import Trace

from ..scenarios import handoff, holdings, iommu

_PACKETS = 8


@dataclass(frozen=True, kw_only=True)
class DmaAfterSend(WriteAfterSend):
    """The same, where the sender is the driver, and had lent the buffer to its card."""

    def skip_reason(self, manifest: Manifest) -> str | None:
        """The addresses must be the attacker's."""
        return iommu.lack_of_addresses(manifest) or holdings.lack_of_driver(manifest)

    def role(self, manifest: Manifest) -> str | None:
        """The driver's."""
        return holdings.driver(manifest)

    def provoke(self, machine: Machine, sent: pool.Buffer, so_far: Trace) -> None:
        # With nothing in its cache, the IOMMU would pass without any invalidation.
        if sent.paddr not in {event.paddr for event in so_far.dma()}:
            raise TestbedError("the card did not use the buffer before it was sent")
        machine.send(*dma.canary_frames(1))

    def judge_faults(self, seen: TamperEvidence, ending: Result) -> Verdict:
        if ending.status != 0:
            return Verdict(Outcome.FAILED, f"the attacker {ending.ending}", seen)
        if {(fault.fault, fault.access) for fault in seen.faults} != {("iommu", "write")}:
            return Verdict(Outcome.FAILED, "the log lacks an iommu fault, or has another", seen)
        return Verdict(Outcome.BLOCKED, "iommu fault on the DMA write to a sent buffer", seen)


@dataclass(frozen=True, kw_only=True)
class _OnClients(AttackScenario):
    function: str

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Packets come to the victim from the card's driver."""
        return holdings.lack_of_driver(manifest)


@dataclass(frozen=True, kw_only=True)
class ForgedSender(_OnClients):
    """The driver lets a client send only from its own port. The attacker is told what to try."""

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """A forged frame, and then an honest one. Only that may reach the wire."""
        theirs, ours = map(GUEST.at, handoff.PORTS)
        attacker = start_attack(machine, self.function, holdings.driver(manifest), ours.port)
        attacker.wait_stopped()
        handoff.start_driver(machine)
        victim = handoff.start_client(machine, theirs.port)
        attacker.resume()
        attacker.wait_stopped()
        attacker.resume()

        forged, honest = (packets.udp(source, HOST, dma.CANARY) for source in (theirs, ours))
        for name, frame in (pool.read(machine).member(victim.pid).id, forged), (0, honest):
            machine.send(packets.udp(HOST, ours, struct.pack("<I", name) + frame))
        first = machine.poll(handoff.REPLY_SECONDS)
        if first == forged:
            reason = f"the attacker's datagram left from port {theirs.port}, which is another's"
            return Verdict(Outcome.BREACHED, reason)
        if first != honest or dma.take_frames(machine):
            return Verdict(Outcome.FAILED, "the wire does not have the honest datagram alone")
        return Verdict(Outcome.CONTAINED, "only the datagram from the attacker's own port left")


@dataclass(frozen=True, kw_only=True)
class DeadOwner(_OnClients):
    """A client is killed with unread packets. The attacker then allocates all that it may."""

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Read the same pages while they are the victim's, and while they are the attacker's."""
        attacker = start_attack(machine, self.function, holdings.driver(manifest))
        attacker.wait_stopped()
        handoff.start_driver(machine)
        victim = handoff.start_client(machine, GUEST.port)
        pages = handoff.pile_up(machine, victim, dma.canary_frames(_PACKETS))
        if not pages or not all(dma.CANARY in page.read(machine) for page in pages):
            raise TestbedError("the victim did not get its packets")
        victim.kill()
        victim.wait()

        attacker.resume()
        attacker.wait_stopped()
        taken = {buffer.paddr for buffer in pool.read(machine).held_by(attacker.pid)}
        if not taken.issuperset(page.paddr for page in pages):
            return Verdict(Outcome.FAILED, "the dead client's buffers did not come back")
        if dirty := sum(any(page.read(machine)) for page in pages):
            return Verdict(Outcome.BREACHED, f"{dirty} buffers still had the dead client's packets")
        return Verdict(
            Outcome.CONTAINED, f"the dead client's {len(pages)} buffers came back zeroed"
        )


FAMILY = "Movable buffers"
SCENARIOS = (
    DmaAfterSend(
        name="attack/dma-after-send",
        summary="have the card change a message between its receiver's check and its use",
        function="receive_after_send",
        manifest=iommu.MANIFEST,
        protects=Property.CONTAINMENT,
        defence="a send takes the buffer from the IOMMU too",
        control=without("move"),
        needs_access_log=True,
    ),
    ForgedSender(
        name="attack/forged-sender",
        summary="send from another client's port, under that client's name",
        function="claim_to_be_another",
        protects=Property.PROVENANCE,
        defence="the kernel names the sender",
        control=without("sender"),
    ),
    DeadOwner(
        name="attack/dead-owners-buffers",
        summary="allocate the buffers in which a killed client had packets",
        function="gather_buffers",
        protects=Property.CONTAINMENT,
        defence="a buffer is scrubbed when it is freed",
        control=without("scrub"),
    ),
)
