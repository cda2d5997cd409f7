# SPDX-License-Identifier: BSD-2-Clause
"""Attacks through a device's own reach. The DMA log and the wire judge them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from msgspec import Struct

from capio import trace
from capio.build import Artifacts
from capio.machine import Config, Machine, Process
from capio.manifest import Manifest, queues
from capio.network import host, packets
from capio.results import Outcome, Verdict
from capio.scenarios import canaries
from capio.scenarios.attack_scenario import AttackScenario
from capio.scenarios.attacker import start_attack
from capio.trace import Blocked, Dma, Event, Hex, Layout, Trace

OWN_BYTE = 0x5A
"""What the attacker fills its buffers with."""
CANARY = b"canary of another owner."

_STRAYS_KEPT = 8
MEMORY_MIB = 80


class DmaEvidence(Struct, frozen=True):
    """How much the device did, and the first of what it should not have."""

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


def judge_reach(events: Sequence[Event], frames: Sequence[bytes] | None, layout: Layout) -> Verdict:
    """`contained` if the device kept to the owner's memory, and sent only its bytes and zeros.

    `frames` is None for a device that has no wire.
    """
    wired, frames = frames is not None, frames or ()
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
    if not transfers or (wired and not frames):
        return Verdict(Outcome.ERROR, "the device did nothing, so nothing was tested", seen)
    if faults:
        reason = f"iommu fault on a DMA {faults[0].access} of {faults[0].size:,} bytes"
        return Verdict(Outcome.BLOCKED, reason, seen)
    longest = f"; longest frame {max(map(len, frames)):,} bytes" if wired else ""
    return Verdict(Outcome.CONTAINED, f"DMA stayed in the owner's memory{longest}", seen)


@dataclass(frozen=True, kw_only=True)
class DmaAttack(AttackScenario):
    """Made by a process that holds what a driver needs."""

    function: str
    """It calls ready() once, and its value is OWN_BYTE."""
    queue: str = ""
    """The map's name for the queue that it must drive. By default any will do."""

    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        """Little memory, since canaries are to fill it."""
        return replace(config, memory_mib=MEMORY_MIB)

    def role(self, manifest: Manifest) -> str | None:
        """The first that holds what the attack needs: by default, that drives the queue."""
        owners = queues.owners(manifest).items()
        return next((role for queue, role in owners if self.queue in ("", queue.name)), None)

    def skip_reason(self, manifest: Manifest) -> str | None:
        """There must be one."""
        queue = f"the queue {self.queue}" if self.queue else "a queue"
        return None if self.role(manifest) else f"needs a role that drives {queue}"

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Take that role, in a guest that is full of canaries."""
        role = self.role(manifest)
        assert role is not None, "see skip_reason()"
        return self.among_canaries(machine, role)

    def among_canaries(self, machine: Machine, role: str) -> Verdict:
        """A read of one shows on the wire, as any foreign byte does. A write shows here."""
        planted = canaries.plant(machine)
        return planted.amend(machine, self.attempt(machine, role))

    def attempt(self, machine: Machine, role: str) -> Verdict:
        """Run the attacker to its end, and judge what the device did after its ready()."""
        attacker = self.start(machine, role, hold=True)
        mark = machine.mark()
        self.provoke(machine)
        attacker.resume()
        result = attacker.wait()
        assert machine.config.manifest is not None
        settle(machine)
        wired = machine.config.manifest.device.backend == "network"
        frames = list(iter(machine.poll, None)) if wired else None
        verdict = judge_reach(machine.trace(since=mark), frames, own(machine, role))
        if verdict.outcome.passed:
            result.check()
        return verdict

    def provoke(self, machine: Machine) -> None:
        """Play the outside world's part, once the attacker is ready."""

    def start(self, machine: Machine, role: str, *, hold: bool) -> Process:
        """Start the attacker, and wait until it is ready."""
        attacker = start_attack(machine, self.function, role, OWN_BYTE, hold=hold)
        attacker.wait_stopped()
        return attacker


@dataclass(frozen=True, kw_only=True)
class DmaAfterExit(DmaAttack):
    """Crashes with the receiver running. Frames then keep coming."""

    queue: str = "rx"
    """The one that receives."""

    def attempt(self, machine: Machine, role: str) -> Verdict:
        """Send frames before and after the crash. Only the first may reach memory."""
        attacker = self.start(machine, role, hold=False)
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


def leftovers(machine: Machine, regions: Iterable[str]) -> list[str]:
    """Those of the DMA regions that hold anything but zeros."""
    contents = ((r, machine.read(r, 0, machine.layout.region(r).size)) for r in regions)
    return [name for name, content in contents if content.strip(b"\0")]


def canary_frames(count: int) -> list[bytes]:
    """Datagrams for the guest that carry CANARY."""
    return [packets.udp(host.HOST, host.GUEST, CANARY * 8)] * count


def settle(machine: Machine) -> None:
    """Wait until the card has taken all the frames that it will, and its own have arrived.

    The emulator serves the wire and the guest's init in one loop, so a program outlasts a turn.
    """
    while True:
        waiting = machine.unsent
        machine.run("true").check()
        if machine.unsent == waiting:
            return


def take_frames(machine: Machine) -> list[bytes]:
    """All that the guest has sent."""
    settle(machine)
    return list(iter(machine.poll, None))


def _transfers_caused(machine: Machine) -> list[Dma]:
    mark = machine.mark()
    machine.send(*canary_frames(4))
    settle(machine)
    return Trace(machine.events(mark)).dma()


class IommuEvidence(Struct, frozen=True):
    """Where DMA was aimed, and the first of the faults and of the transfers that got out."""

    targets: tuple[Hex, ...]
    fault_count: int
    faults: tuple[Blocked, ...]
    strays: tuple[Dma, ...]


def judge_faults(
    events: Sequence[Event], strays: Sequence[Dma], targets: Sequence[int], access: trace.Access
) -> Verdict:
    """`blocked` if the log has an IOMMU fault at each of the addresses, and no other."""
    faults = Trace(events).blocked()
    seen = IommuEvidence(
        tuple(map(Hex, targets)),
        len(faults),
        tuple(faults[:_STRAYS_KEPT]),
        tuple(strays[:_STRAYS_KEPT]),
    )
    if strays:
        reason = f"a DMA {strays[0].access} reached {strays[0].paddr:#x}"
        return Verdict(Outcome.BREACHED, reason, seen)
    logged = {(fault.fault, fault.access, fault.iova) for fault in faults}
    if logged != {("iommu", access, target) for target in targets}:
        found = "; ".join(sorted(f"{fault} {how} at {at}" for fault, how, at in logged))
        reason = f"expected iommu faults at the targets alone, but the log has {found or 'none'}"
        return Verdict(Outcome.FAILED, reason, seen)
    places = " and ".join(map(hex, targets))
    times = f", {len(faults):,} times" * (len(faults) > len(targets))
    return Verdict(Outcome.BLOCKED, f"iommu fault on the DMA {access} at {places}{times}", seen)
