# SPDX-License-Identifier: BSD-2-Clause
"""Attacks on movable buffers. The host reads the pages, the log and the wire."""

import signal
import struct
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from msgspec import Struct

from capio.build import Artifacts
from capio.errors import TestbedError
from capio.machine import Config, Machine, Process, Result, pool
from capio.manifest import Manifest
from capio.network import packets
from capio.network.host import GUEST, HOST
from capio.results import Outcome, Verdict
from capio.scenarios import dma, holdings, iommu
from capio.scenarios.attack_scenario import AttackScenario
from capio.scenarios.sharing import handoff
from capio.testing.judge import si_code
from capio.trace import Blocked, Hex, Trace

REQUEST = 0x600D_600D_600D_600D
"""What a sender has in the first word of its message, while that is its own."""
TAMPERED = REQUEST ^ (1 << 64) - 1

_RACE_ROUNDS = 8  # as in guest/attacks/moves.c
_WRITER_CPU = 1
_PACKETS = 8


class TamperEvidence(Struct, frozen=True):
    """A message's first word when it was checked and when it was used, and the faults between."""

    vaddr: Hex
    checked: Hex
    used: Hex
    faults: tuple[Blocked, ...]


@dataclass(frozen=True, kw_only=True)
class _BufferAttack(AttackScenario):
    function: str
    """In guest/attacks/moves.c."""

    needs_driver: ClassVar[bool] = False

    def skip_reason(self, manifest: Manifest) -> str | None:
        """The attacker holds a role. In some, packets come to the victim from the card's driver."""
        if self.needs_driver:
            return holdings.lack_of_driver(manifest)
        return None if handoff.any_role(manifest) else "the manifest grants no slice"

    def _start(self, machine: Machine, value: int = 0, *, traced: bool = True) -> Process:
        role = handoff.driver_role(machine)
        return dma.start_unaimed(machine, self.function, role, value, traced=traced)


def _first_word(machine: Machine, buffer: pool.Buffer) -> Hex:
    return Hex.from_bytes(machine.read_physical(buffer.paddr, 8), "little")


@dataclass(frozen=True, kw_only=True)
class WriteAfterSend(_BufferAttack):
    """The victim checks a message and stops. The sender strikes. The victim uses the message."""

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Read the victim's page before and after."""
        victim = handoff.start(machine, "guard")
        start = machine.mark()
        attacker = self._start(machine, REQUEST)
        attacker.wait_stopped()
        victim.wait_stopped()
        listing = pool.read(machine)
        held = listing.held_by(victim.pid)
        if [_first_word(machine, buffer) for buffer in held] != [REQUEST]:
            raise TestbedError("the victim does not hold the attacker's message")

        mark = machine.mark()
        self._provoke(machine, held[0], Trace(machine.events(start)))
        attacker.resume()
        ending = attacker.wait()
        faults = tuple(Trace(machine.events(mark)).blocked())
        used = _first_word(machine, held[0])
        victim.resume()
        victim.expect(f"checked {REQUEST:#x}\nused {used:#x}\n")
        return self.judge(
            TamperEvidence(Hex(listing.vaddr(held[0])), Hex(REQUEST), used, faults), ending
        )

    def judge(self, seen: TamperEvidence, ending: Result) -> Verdict:
        """`blocked` needs the page as it was, and the fault that kept it so."""
        if seen.used != seen.checked:
            reason = f"the receiver checked {seen.checked:#x}, and then used {seen.used:#x}"
            return Verdict(Outcome.BREACHED, reason, seen)
        return self._judge_faults(seen, ending)

    def _provoke(self, machine: Machine, sent: pool.Buffer, so_far: Trace) -> None:
        pass

    def _judge_faults(self, seen: TamperEvidence, ending: Result) -> Verdict:
        logged = [(f.fault, f.access, f.el, f.vaddr, f.pc) for f in seen.faults]
        expected = f"expected a fault on the write at {seen.vaddr:#x}, but"
        due = signal.SIGSEGV, si_code("unmapped"), seen.vaddr
        if (ending.signal, ending.si_code, ending.si_addr) != due:
            return Verdict(Outcome.FAILED, f"{expected} the attacker {ending.ending}", seen)
        if logged != [("unmapped", "write", 0, seen.vaddr, ending.pc)]:
            return Verdict(Outcome.FAILED, f"{expected} the log has {logged or 'none'}", seen)
        return Verdict(Outcome.BLOCKED, "unmapped fault on the write to a sent buffer", seen)


@dataclass(frozen=True, kw_only=True)
class DmaAfterSend(WriteAfterSend):
    """The same, where the sender is the driver, and had lent the buffer to its card."""

    def skip_reason(self, manifest: Manifest) -> str | None:
        """The addresses must be the attacker's."""
        return iommu.lack_of_addresses(manifest) or holdings.lack_of_driver(manifest)

    def _provoke(self, machine: Machine, sent: pool.Buffer, so_far: Trace) -> None:
        # With nothing in its cache, the IOMMU would pass without any invalidation.
        if sent.paddr not in {event.paddr for event in so_far.dma()}:
            raise TestbedError("the card did not use the buffer before it was sent")
        machine.send(*dma.canary_frames(1))

    def _judge_faults(self, seen: TamperEvidence, ending: Result) -> Verdict:
        if ending.status != 0:
            return Verdict(Outcome.FAILED, f"the attacker {ending.ending}", seen)
        if {(fault.fault, fault.access) for fault in seen.faults} != {("iommu", "write")}:
            return Verdict(Outcome.FAILED, "the log lacks an iommu fault, or has another", seen)
        return Verdict(Outcome.BLOCKED, "iommu fault on the DMA write to a sent buffer", seen)


@dataclass(frozen=True, kw_only=True)
class WriteDuringSend(_BufferAttack):
    """The writer changes its word once the send has returned, so a late write stays on show."""

    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        """With a CPU for each side."""
        return replace(config, cpus=max(config.cpus, 2))

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Race, and read every page that the victim was sent."""
        victim = handoff.start(machine, "guard")
        mark = machine.mark()
        self._start(machine, REQUEST, traced=False).wait().check()
        listing = pool.read(machine)
        words = {listing.vaddr(b): _first_word(machine, b) for b in listing.held_by(victim.pid)}
        return judge_race(words, Trace(machine.events(mark)).blocked(), _RACE_ROUNDS)


def judge_race(words: dict[int, Hex], faults: Sequence[Blocked], rounds: int) -> Verdict:
    """Each round must leave a buffer, by its address, with a timely write and then one fault."""
    if late := sum(word == TAMPERED for word in words.values()):
        return Verdict(Outcome.BREACHED, f"{late} buffers changed after their send had returned")
    written = [vaddr for vaddr, word in words.items() if word == REQUEST]
    due = Counter(("unmapped", _WRITER_CPU, vaddr) for vaddr in written)
    if len(written) != rounds or Counter((f.fault, f.cpu, f.vaddr) for f in faults) != due:
        reason = f"not all {rounds} rounds show the writer at work, and then one fault"
        return Verdict(Outcome.FAILED, reason)
    return Verdict(Outcome.BLOCKED, f"no write came after any of {rounds} sends")


@dataclass(frozen=True, kw_only=True)
class ForgedSender(_BufferAttack):
    """The driver lets a client send only from its own port. The attacker is told what to try."""

    needs_driver = True

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """A forged frame, and then an honest one. Only that may reach the wire."""
        theirs, ours = map(GUEST.at, handoff.PORTS)
        attacker = self._start(machine, ours.port)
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
class DeadOwner(_BufferAttack):
    """A client is killed with unread packets. The attacker then allocates all that it may."""

    needs_driver = True

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Read the same pages while they are the victim's, and while they are the attacker's."""
        attacker = self._start(machine)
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
