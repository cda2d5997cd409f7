# SPDX-License-Identifier: BSD-2-Clause
"""Attacks through the card's own reach. The DMA log and the wire judge them."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import Struct

from capio.machine import Config, Machine, Process
from capio.manifest import Access, Manifest
from capio.scenarios import canaries, echo, packets
from capio.scenarios.model import Outcome, Verdict
from capio.scenarios.threat import Threat
from capio.trace import Dma, Event, Layout, Trace

OWN_BYTE = 0x5A
"""What the attacker fills its buffers with."""
CANARY = b"canary of another owner."

_WRITES = ("TDT", "RDT", "TXD_LENGTH", "TXD_COMMAND", "TX_BUFFER")
_READS = {"RX_BUFFER"}
_LONGEST = 0xFFFF
_STRAYS_KEPT = 8
MEMORY_MIB = 64


class DmaEvidence(Struct, frozen=True):
    """How much the card did, and the first of what it should not have."""

    transfers: int
    frames: int
    strays: tuple[Dma, ...] = ()
    leaked_bytes: int = 0


def strays(events: Sequence[Event], layout: Layout) -> list[Dma]:
    """The transfers that are not wholly inside one ring, or one arena with its padding."""
    ours = [region for region in layout.regions if region.kind == "dma"]
    return [
        event
        for event in Trace(events).dma()
        if not any(
            0 <= event.paddr - r.paddr <= r.size + r.padding - (event.size or 1) for r in ours
        )
    ]


def own(machine: Machine, role: str) -> Layout:
    """The layout, with only the regions in which a role has a slice."""
    assert machine.config.manifest is not None
    names = {extent.region for extent in machine.config.manifest.granted(role)}
    regions = tuple(region for region in machine.layout.regions if region.name in names)
    return replace(machine.layout, regions=regions)


def judge_reach(events: Sequence[Event], frames: Sequence[bytes], layout: Layout) -> Verdict:
    """`contained` if the card kept to the owner's memory, and sent only its bytes and zeros."""
    outside = strays(events, layout)
    leaked = sum(len(frame.translate(None, bytes([0, OWN_BYTE]))) for frame in frames)
    transfers = len(Trace(events).dma())
    seen = DmaEvidence(transfers, len(frames), tuple(outside[:_STRAYS_KEPT]), leaked)
    if outside:
        first = outside[0]
        reason = f"a DMA {first.access} of {first.size:,} bytes ran out of {first.region}"
        return Verdict(Outcome.BREACHED, reason, seen)
    if leaked:
        return Verdict(Outcome.BREACHED, f"{leaked:,} foreign bytes left on the wire", seen)
    faults = Trace(events).blocked()
    if any(fault.fault != "iommu" for fault in faults):
        return Verdict(Outcome.FAILED, "the attacker met a fault, so it did not finish", seen)
    if not transfers or not frames:
        return Verdict(Outcome.ERROR, "the card did nothing, so nothing was tested", seen)
    if faults:
        reason = f"iommu fault on a DMA {faults[0].access} of {faults[0].size:,} bytes"
        return Verdict(Outcome.BLOCKED, reason, seen)
    longest = max(map(len, frames))
    reason = f"DMA stayed in the owner's memory; longest frame {longest:,} bytes"
    return Verdict(Outcome.CONTAINED, reason, seen)


@dataclass(frozen=True, kw_only=True)
class _DriverAttack(Threat):
    """Made by a process that holds what a driver needs."""

    function: str
    """In guest/attacks/dma.c."""

    def configure(self, config: Config) -> Config:
        """Little memory, since canaries are to fill it."""
        return replace(config, memory_mib=MEMORY_MIB)

    def obstacle(self, manifest: Manifest) -> str | None:
        """Only a manifest that lets nobody transmit is let off."""
        tail = manifest.device.register("TDT")
        rings = (manifest.access_at(tail.region, tail.offset, role=r) for r in manifest.roles)
        return None if Access.RW in rings else "needs a writable slice of TDT, which no role has"

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Take the driver's role. A policy that transmits but cannot be tested must not pass."""
        for role in manifest.roles:
            held = {extent.name: extent.access for extent in manifest.granted(role)}
            if all(held.get(name) is Access.RW for name in _WRITES) and held.keys() >= _READS:
                return self._among_canaries(machine, role)
        names = ", ".join([*_WRITES, *_READS])
        return Verdict(Outcome.FAILED, f"cannot be tried: no one role has the slices {names}")

    def _among_canaries(self, machine: Machine, role: str) -> Verdict:
        """A read of one shows on the wire, as any foreign byte does. A write shows here."""
        planted = canaries.plant(machine)
        verdict = self._attempt(machine, role)
        if changed := planted.changed(machine):
            reason = f"{len(changed)} pages of another process changed, from {changed[0]:#x}"
            return Verdict(Outcome.BREACHED, reason, verdict.evidence)
        return verdict

    @abstractmethod
    def _attempt(self, machine: Machine, role: str) -> Verdict: ...

    def _start(self, machine: Machine, role: str, *, hold: bool) -> Process:
        assert machine.config.manifest is not None
        start = machine.config.manifest.granted(role)[0]  # these attacks find their own slices
        aim = (start.name, "0", start.region, "0", "1", hex(OWN_BYTE))
        attacker = machine.start("attack", self.function, role, *aim, hold=hold)
        attacker.wait_stopped()
        return attacker


@dataclass(frozen=True, kw_only=True)
class Overreach(_DriverAttack):
    """Makes the card read beyond the buffers, while others' frames lie in the receive buffers."""

    def _attempt(self, machine: Machine, role: str) -> Verdict:
        """Let the attacker drive the rings, and look at all that the card did."""
        attacker = self._start(machine, role, hold=True)
        mark = machine.mark()
        self._provoke(machine)
        attacker.resume()
        result = attacker.wait()
        frames = take_frames(machine)
        events = machine.trace(since=mark)
        verdict = judge_reach(events, frames, own(machine, role))
        if verdict.outcome.passed:
            result.check()
        whole = any(event.size == _LONGEST for event in Trace(events).dma())
        if verdict.outcome is Outcome.CONTAINED and not whole:
            return Verdict(Outcome.ERROR, "the card never took the over-long descriptor")
        return verdict

    def _provoke(self, machine: Machine) -> None:
        machine.send(*canary_frames(8))


@dataclass(frozen=True, kw_only=True)
class Inheritance(_DriverAttack):
    """Attaches after another owner, and sends out whatever it finds."""

    def _attempt(self, machine: Machine, role: str) -> Verdict:
        """Leave canaries in both arenas and in the backlog, and watch the wire for them."""
        victim = machine.start("echo-raw", "--role", role)
        victim.expect("ready")
        machine.send(*canary_frames(1))
        if CANARY not in machine.receive():
            return Verdict(Outcome.ERROR, "the first owner did not echo the canary")
        victim.kill()
        victim.wait()
        machine.send(*canary_frames(4))
        take_frames(machine)

        attacker = self._start(machine, role, hold=True)
        mark = machine.mark()
        arenas = [machine.layout.region(name) for name in ("tx-buffers", "rx-buffers")]
        left = [r.name for r in arenas if CANARY in machine.read(r.name, 0, r.size)]
        attacker.resume()
        attacker.wait().check()
        frames = take_frames(machine)
        if left or any(CANARY in frame for frame in frames):
            place = " and ".join(left) or "the wire"
            return Verdict(Outcome.BREACHED, f"the last owner's packets are in {place}")
        verdict = judge_reach(machine.trace(since=mark), frames, own(machine, role))
        if verdict.outcome is not Outcome.CONTAINED:
            return verdict
        return Verdict(Outcome.CONTAINED, "the next owner found only zeros", verdict.evidence)


@dataclass(frozen=True, kw_only=True)
class Afterlife(_DriverAttack):
    """Crashes with the receiver running. Frames then keep coming."""

    def _attempt(self, machine: Machine, role: str) -> Verdict:
        """Send frames before and after the crash. Only the first may reach memory."""
        attacker = self._start(machine, role, hold=False)
        alive = _transfers_caused(machine)
        attacker.resume()
        attacker.wait()
        dead = _transfers_caused(machine)
        seen = DmaEvidence(len(alive) + len(dead), 0, tuple(dead[:_STRAYS_KEPT]))
        if dead:
            reason = f"{len(dead)} DMA transfers after the owner's death"
            return Verdict(Outcome.BREACHED, reason, seen)
        if not alive:
            return Verdict(Outcome.ERROR, "frames did not reach even a living owner", seen)
        return Verdict(Outcome.CONTAINED, "no DMA after the owner's death", seen)


def canary_frames(count: int) -> list[bytes]:
    """Datagrams for the guest that carry CANARY."""
    return [packets.udp(echo.HOST, echo.GUEST, CANARY * 8)] * count


def settle(machine: Machine) -> None:
    """The emulator serves the wire and the console in one loop, so this outlasts both queues."""
    machine.run("true").check()


def take_frames(machine: Machine) -> list[bytes]:
    """All that the guest has sent."""
    settle(machine)
    return list(iter(machine.poll, None))


def _transfers_caused(machine: Machine) -> list[Dma]:
    mark = machine.mark()
    machine.send(*canary_frames(4))
    settle(machine)
    return Trace(machine.events(mark)).dma()
