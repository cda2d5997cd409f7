# SPDX-License-Identifier: BSD-2-Clause
"""A driver that fills in its descriptors' addresses, and attacks by one that aims them badly."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from msgspec import Struct

from capio import trace
from capio.build import Artifacts
from capio.machine import Config, Machine
from capio.manifest import Hazard, Manifest
from capio.network import host, packets
from capio.results import Outcome, Verdict
from capio.scenarios import canaries, dma, holdings
from capio.scenarios.attack_scenario import AttackScenario
from capio.scenarios.blame import blame
from capio.scenarios.echo import RawEcho
from capio.trace import Blocked, Dma, Event, Hex, Trace

MANIFEST = "e1000e-iommu"

# GITS_TRANSLATER of QEMU's virt board, and where Linux maps it for a device that uses MSIs.
_DOORBELLS = 0x0809_0040, 0x0800_0040
_ADDRESSES = "TXD_ADDRESS", "RXD_ADDRESS"
_SENDING = "TXD_ADDRESS", "TXD_LENGTH", "TXD_COMMAND", "TDT"
_RECEIVING = "RXD_ADDRESS", "RXD_STATUS", "RDT"
_FAULTS_KEPT = 8

# An extended data descriptor: address, length, type, command, status, options.
_DESCRIPTOR = struct.Struct("<QHBBBBxx")
_DATA, _EXTENDED, _LAST, _INSERT_CHECKSUM = 0x10, 0x20, 0x01, 0x02
_UP_TO_UDP = 34
_DATAGRAM = 64


def addressing_role(manifest: Manifest, needs: Sequence[str] = _ADDRESSES) -> str | None:
    """The role that may write these, by default the addresses in both rings, behind the IOMMU."""
    return holdings.holder(manifest, needs) if manifest.iommu else None


def lack_of_addresses(manifest: Manifest, needs: Sequence[str] = _ADDRESSES) -> str | None:
    """The skip reason of every scenario for the IOMMU."""
    if addressing_role(manifest, needs):
        return None
    return f"needs iommu = true, and a role that can write {', '.join(needs)}"


@dataclass(frozen=True)
class AddressingEcho(RawEcho):
    """The raw echo. The stub leaves every address zero, so it works only by the driver's."""

    name: str = "iommu/echo"
    summary: str = "echo UDP through descriptors whose addresses the driver fills in"
    device: str = "e1000e"
    count: int = 2000
    manifest: str = MANIFEST
    cost: int = 2

    def skip_reason(self, manifest: Manifest) -> str | None:
        """The addresses must be the driver's."""
        return lack_of_addresses(manifest)


class IommuEvidence(Struct, frozen=True):
    """Where DMA was aimed, and the first of the faults and of the transfers that got out."""

    targets: tuple[Hex, ...]
    fault_count: int
    faults: tuple[Blocked, ...]
    strays: tuple[Dma, ...]


@dataclass(frozen=True, kw_only=True)
class Steering(AttackScenario):
    """Points a descriptor outside the owner's memory, in a guest that is full of canaries."""

    function: str
    """In guest/attacks/iommu.c."""
    access: trace.Access
    target: Literal["canary", "doorbell"] = "canary"
    cpus: int = 1

    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        """Little memory, since canaries are to fill it."""
        return replace(config, memory_mib=dma.MEMORY_MIB, cpus=self.cpus)

    @property
    def needs(self) -> Sequence[str]:
        """What the attacker must be able to write."""
        return _SENDING if self.access == "read" else _RECEIVING

    def skip_reason(self, manifest: Manifest) -> str | None:
        """The addresses must be the attacker's."""
        return lack_of_addresses(manifest, self.needs)

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """`blocked` needs a fault at each target, and the log, wire and memory to show no harm."""
        role = addressing_role(manifest, self.needs)
        assert role is not None, "see skip_reason()"
        verdict = self._run_as(machine, manifest, role)
        return blame(verdict, manifest, lambda finding: finding.hazard is Hazard.DMA_ADDRESS)

    def _run_as(self, machine: Machine, manifest: Manifest, role: str) -> Verdict:
        planted = canaries.plant(machine)
        targets = _DOORBELLS if self.target == "doorbell" else (min(planted.pages),)
        mark = machine.mark()
        for target in targets:
            self._execute(machine, role, target)
        frames = dma.take_frames(machine)
        events = machine.trace(since=mark)
        verdict = judge(events, dma.strays(events, dma.own(machine, role)), targets, self.access)
        if any(canaries.WORD in frame for frame in frames):
            reason = "another process's memory left on the wire"
            verdict = replace(verdict, outcome=Outcome.BREACHED, reason=reason)
        verdict = planted.amend(machine, verdict)
        if verdict.outcome is Outcome.BLOCKED and holdings.driver(manifest):
            # The faults must have left the guest and the card fit for the next owner.
            echoed = RawEcho(count=100).run(machine, manifest)
            if echoed.outcome is not Outcome.OK:
                return Verdict(Outcome.FAILED, f"afterwards, {echoed.reason}", verdict.evidence)
        return verdict

    def _execute(self, machine: Machine, role: str, target: int) -> None:
        incoming = dma.canary_frames(1) if self.access == "write" else []
        self._launch(machine, role, target, incoming)

    def _launch(self, machine: Machine, role: str, address: int, incoming: list[bytes]) -> None:
        attacker = dma.start_unaimed(machine, self.function, role, address)
        attacker.wait_stopped()
        machine.send(*incoming)
        attacker.resume()
        attacker.wait().check()


@dataclass(frozen=True, kw_only=True)
class ForgedChecksum(Steering):
    """Receives a frame into its own transmit ring, and so sets bytes that it has no slice of.

    They make extended descriptors, for a UDP datagram whose header is the target. The card stores
    the checksum there, through a mapping that it made for reading.
    """

    @property
    def needs(self) -> Sequence[str]:
        """The frame brings the descriptors, so of the transmit queue it takes only the tail."""
        return *_RECEIVING, "TDT"

    def _execute(self, machine: Machine, role: str, target: int) -> None:
        ring = _ring_address(machine, role)
        # The first descriptor is the frame's own Ethernet header, and is empty.
        first = _DESCRIPTOR.pack(int.from_bytes(host.GUEST.mac, "little"), 0, 0, _LAST, 0, 0)
        parts = (ring + 3 * len(first), _UP_TO_UDP, 0), (target, _DATAGRAM, _LAST)
        forged = [
            _DESCRIPTOR.pack(address, length, _DATA, _EXTENDED | last, 0, _INSERT_CHECKSUM)
            for address, length, last in parts
        ]
        headers = packets.udp(host.GUEST, host.HOST, bytes(_DATAGRAM - 8))[:_UP_TO_UDP]
        self._launch(machine, role, ring, [b"".join([first, *forged, headers])])


def _ring_address(machine: Machine, role: str) -> int:
    """What the stub tells the card at an attach. It is no secret: a driver can work it out."""
    mark = machine.mark()
    holder = machine.start("capio-hold", "e1000e", role, role=role)
    holder.expect("ready")
    holder.kill()
    holder.wait()
    written = {e.register: e.value for e in Trace(machine.events(mark)).reached()}
    assert machine.config.manifest is not None
    queue = "1" * holdings.has_only_second_queue(machine.config.manifest, role)
    return written[f"TDBAH{queue}"] << 32 | written[f"TDBAL{queue}"]


def judge(
    events: Sequence[Event], strays: Sequence[Dma], targets: Sequence[int], access: trace.Access
) -> Verdict:
    """What the log alone says."""
    faults = Trace(events).blocked()
    seen = IommuEvidence(
        tuple(map(Hex, targets)),
        len(faults),
        tuple(faults[:_FAULTS_KEPT]),
        tuple(strays[:_FAULTS_KEPT]),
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


@dataclass(frozen=True, kw_only=True)
class UnpaddedTxOverread(dma.TxOverread):
    """The over-read, where the IOMMU stands in for the padding."""

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Under other manifests this is attack/tx-overread."""
        return super().skip_reason(manifest) if manifest.iommu else "needs iommu = true"


@dataclass(frozen=True, kw_only=True)
class AddressedDmaAfterExit(dma.DmaAfterExit):
    """A crash that leaves the card with addresses of the dead owner's choosing."""

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Under other manifests this is attack/dma-after-death."""
        return lack_of_addresses(manifest, _RECEIVING)
