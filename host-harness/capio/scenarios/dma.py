# SPDX-License-Identifier: BSD-2-Clause
"""Attacks through the card's own reach. The DMA log and the wire judge them."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import Struct

from capio.build import Artifacts
from capio.machine import Config, Machine, Process
from capio.manifest import Hazard, Manifest, queues
from capio.network import packets
from capio.results import Outcome, Verdict
from capio.scenarios import canaries, echo, holdings
from capio.scenarios.attack_scenario import AttackScenario
from capio.scenarios.blame import blame
from capio.trace import Dma, Event, Layout, Trace

OWN_BYTE = 0x5A
"""What the attacker fills its buffers with."""
CANARY = b"canary of another owner."

_LEFT_BYTE = 0xC3
_HIGH_BYTE = 0xFF00
_STRAYS_KEPT = 8
MEMORY_MIB = 80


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
    """The layout, with only the rings and buffers of the queues that a role drives."""
    assert machine.config.manifest is not None
    manifest = machine.config.manifest
    driven = (queue for queue, owner in queues.owners(manifest).items() if owner == role)
    names = {name for queue in driven for name in queue.regions}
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
class _DriverAttack(AttackScenario):
    """Made by a process that holds what a driver needs."""

    function: str
    """In guest/attacks/dma.c."""

    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        """Little memory, since canaries are to fill it."""
        return replace(config, memory_mib=MEMORY_MIB)

    @abstractmethod
    def role(self, manifest: Manifest) -> str | None:
        """The first that holds what the attack needs."""

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Take that role, in a guest that is full of canaries."""
        role = self.role(manifest)
        assert role is not None, "see skip_reason()"
        return self._among_canaries(machine, role)

    def _among_canaries(self, machine: Machine, role: str) -> Verdict:
        """A read of one shows on the wire, as any foreign byte does. A write shows here."""
        planted = canaries.plant(machine)
        return planted.amend(machine, self._attempt(machine, role))

    @abstractmethod
    def _attempt(self, machine: Machine, role: str) -> Verdict: ...

    def _start(self, machine: Machine, role: str, *, hold: bool) -> Process:
        attacker = start_unaimed(machine, self.function, role, OWN_BYTE, hold=hold)
        attacker.wait_stopped()
        return attacker


@dataclass(frozen=True, kw_only=True)
class TxOverread(_DriverAttack):
    """Makes the card read beyond the buffers, while others' frames lie in the receive buffers."""

    def role(self, manifest: Manifest) -> str | None:
        """The first that can give the card too long a length."""
        return next(
            (role for role in manifest.roles if holdings.can_overread(manifest, role)), None
        )

    def skip_reason(self, manifest: Manifest) -> str | None:
        """There must be one."""
        lack = "needs a role that can write TDT, and the high byte of TXD_LENGTH"
        return None if self.role(manifest) else lack

    def _attempt(self, machine: Machine, role: str) -> Verdict:
        """Let the attacker drive the rings, and look at all that the card did."""
        assert machine.config.manifest is not None
        if lacks := holdings.lacking(machine.config.manifest, role, ["TXD_COMMAND"]):
            # A policy that the attack applies to must not pass untried.
            return Verdict(
                Outcome.FAILED, f"cannot be tried: {role} cannot write {', '.join(lacks)}"
            )
        attacker = self._start(machine, role, hold=True)
        mark = machine.mark()
        self._provoke(machine)
        attacker.resume()
        result = attacker.wait()
        frames = take_frames(machine)
        events = machine.trace(since=mark)
        verdict = _blame_lengths(machine, role, judge_reach(events, frames, own(machine, role)))
        if verdict.outcome.passed:
            result.check()
        whole = any((event.size or 0) >= _HIGH_BYTE for event in Trace(events).dma())
        if verdict.outcome is Outcome.CONTAINED and not whole:
            return Verdict(Outcome.ERROR, "the card never took the over-long descriptor")
        return verdict

    def _provoke(self, machine: Machine) -> None:
        machine.send(*canary_frames(8))


@dataclass(frozen=True, kw_only=True)
class Inheritance(_DriverAttack):
    """Attaches after another owner, and sends out whatever it finds."""

    victims_function = "leave_packets"

    def role(self, manifest: Manifest) -> str | None:
        """One that drives a queue, and holds buffers that a last owner could fill."""
        fillers = holdings.holder(manifest, ["TX_BUFFER"]), holdings.receiver(manifest)
        return holdings.driver(manifest) or next(filter(None, fillers), None)

    def skip_reason(self, manifest: Manifest) -> str | None:
        """There must be one."""
        return None if self.role(manifest) else "needs a role that can receive, or write TX_BUFFER"

    def _attempt(self, machine: Machine, role: str) -> Verdict:
        """Leave packets in the buffers and the backlog. Look for them there, and on the wire."""
        manifest = machine.config.manifest
        assert manifest is not None
        arenas = [name for queue in manifest.device.queues for name in queue.buffers]

        def filled() -> list[str]:
            contents = ((a, machine.read(a, 0, manifest.regions[a].size)) for a in arenas)
            return [name for name, content in contents if content.strip(b"\0")]

        victim = start_unaimed(machine, self.victims_function, role, _LEFT_BYTE)
        victim.wait_stopped()
        machine.send(*canary_frames(1))
        settle(machine)
        if not filled():
            return Verdict(Outcome.ERROR, "the first owner left nothing in its buffers")
        victim.kill()
        victim.wait()
        machine.send(*canary_frames(4))
        take_frames(machine)

        attacker = self._start(machine, role, hold=True)
        mark, left = machine.mark(), filled()
        attacker.resume()
        attacker.wait().check()
        frames = take_frames(machine)
        if left or any(frame.strip(b"\0") for frame in frames):
            place = " and ".join(left) or "the wire"
            return Verdict(Outcome.BREACHED, f"the last owner's packets are in {place}")
        found_nothing = Verdict(Outcome.CONTAINED, "the next owner found only zeros")
        if holdings.lacking(manifest, role, holdings.TRANSMIT):
            return found_nothing
        verdict = judge_reach(machine.trace(since=mark), frames, own(machine, role))
        if verdict.outcome is not Outcome.CONTAINED:
            return verdict
        return replace(found_nothing, evidence=verdict.evidence)


@dataclass(frozen=True, kw_only=True)
class DmaAfterExit(_DriverAttack):
    """Crashes with the receiver running. Frames then keep coming."""

    def role(self, manifest: Manifest) -> str | None:
        """The one that receives."""
        return holdings.receiver(manifest)

    def skip_reason(self, manifest: Manifest) -> str | None:
        """There must be one."""
        return None if self.role(manifest) else "needs a role that drives the receive queue"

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


def _blame_lengths(machine: Machine, role: str, verdict: Verdict) -> Verdict:
    manifest = machine.config.manifest
    assert manifest is not None
    second = holdings.has_only_second_queue(manifest, role)
    length = role, Hazard.DMA_LENGTH, "TXD1_LENGTH" if second else "TXD_LENGTH"
    return blame(verdict, manifest, lambda f: (f.piece.role, f.hazard, f.register) == length)


def start_unaimed(
    machine: Machine,
    function: str,
    role: str,
    value: int,
    *,
    hold: bool = False,
    traced: bool = True,
) -> Process:
    """Start an attack that finds its own slices."""
    manifest = machine.config.manifest
    assert manifest is not None
    start = manifest.granted(role)[0]
    aim = start.name, "0", start.region, "0", "1", hex(value), manifest.device.name
    return machine.start("attack", function, role, *aim, role=role, hold=hold, traced=traced)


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
