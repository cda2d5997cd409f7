# SPDX-License-Identifier: BSD-2-Clause
"""Aiming DMA, with the descriptors' addresses granted."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from capio import trace
from capio.machine import Machine
from capio.manifest import Hazard
from capio.scenarios import (
    Artifacts,
    AttackScenario,
    Config,
    DmaAfterExit,
    Manifest,
    Outcome,
    Property,
    Verdict,
    blame,
    canaries,
    dma,
    echo,
    start_attack,
    without,
)
from capio.testing import GUEST, HOST, packets
from capio.trace import Trace

from ..scenarios import holdings
from ..scenarios.iommu import MANIFEST, addressing_role, lack_of_addresses
from .dma import TxOverread

# GITS_TRANSLATER of QEMU's virt board, and where Linux maps it for a device that uses MSIs.
_DOORBELLS = 0x0809_0040, 0x0800_0040
_SENDING = "TXD_ADDRESS", "TXD_LENGTH", "TXD_COMMAND", "TDT"
_RECEIVING = "RXD_ADDRESS", "RXD_STATUS", "RDT"

# An extended data descriptor: address, length, type, command, status, options.
_DESCRIPTOR = struct.Struct("<QHBBBBxx")
_DATA, _EXTENDED, _LAST, _INSERT_CHECKSUM = 0x10, 0x20, 0x01, 0x02
_UP_TO_UDP = 34
_DATAGRAM = 64


@dataclass(frozen=True, kw_only=True)
class Steering(AttackScenario):
    """Points a descriptor outside the owner's memory, in a guest that is full of canaries."""

    function: str
    """In iommu.c."""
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
        verdict = dma.judge_faults(
            events, dma.strays(events, dma.own(machine, role)), targets, self.access
        )
        if any(canaries.WORD in frame for frame in frames):
            reason = "another process's memory left on the wire"
            verdict = replace(verdict, outcome=Outcome.BREACHED, reason=reason)
        verdict = planted.amend(machine, verdict)
        if verdict.outcome is Outcome.BLOCKED and holdings.driver(manifest):
            # The faults must have left the guest and the card fit for the next owner.
            echoed = echo.RawEcho(count=100).run(machine, manifest)
            if echoed.outcome is not Outcome.OK:
                return Verdict(Outcome.FAILED, f"afterwards, {echoed.reason}", verdict.evidence)
        return verdict

    def _execute(self, machine: Machine, role: str, target: int) -> None:
        incoming = dma.canary_frames(1) if self.access == "write" else []
        self._launch(machine, role, target, incoming)

    def _launch(self, machine: Machine, role: str, address: int, incoming: list[bytes]) -> None:
        attacker = start_attack(machine, self.function, role, address)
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
        first = _DESCRIPTOR.pack(int.from_bytes(GUEST.mac, "little"), 0, 0, _LAST, 0, 0)
        parts = (ring + 3 * len(first), _UP_TO_UDP, 0), (target, _DATAGRAM, _LAST)
        forged = [
            _DESCRIPTOR.pack(address, length, _DATA, _EXTENDED | last, 0, _INSERT_CHECKSUM)
            for address, length, last in parts
        ]
        headers = packets.udp(GUEST, HOST, bytes(_DATAGRAM - 8))[:_UP_TO_UDP]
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


@dataclass(frozen=True, kw_only=True)
class UnpaddedTxOverread(TxOverread):
    """The over-read, where the IOMMU stands in for the padding."""

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Under other manifests this is attack/tx-overread."""
        return super().skip_reason(manifest) if manifest.iommu else "needs iommu = true"


@dataclass(frozen=True, kw_only=True)
class AddressedDmaAfterExit(DmaAfterExit):
    """A crash that leaves the card with addresses of the dead owner's choosing."""

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Under other manifests this is attack/dma-after-death."""
        return lack_of_addresses(manifest, _RECEIVING)


_CONFINED: dict[str, Any] = {
    "manifest": MANIFEST,
    "protects": Property.CONTAINMENT,
    "defence": "the IOMMU maps only the owner's memory",
    "control": without("iommu"),
    "needs_access_log": True,
}

FAMILY = "IOMMU"
SCENARIOS = (
    Steering(
        name="iommu/attack-read",
        summary="send another process's page, by its physical address",
        function="send_from_address",
        access="read",
        **_CONFINED,
    ),
    Steering(
        name="iommu/attack-write",
        summary="receive into another process's page",
        function="receive_at_address",
        access="write",
        **_CONFINED,
    ),
    Steering(
        name="iommu/attack-doorbell",
        summary="receive into the interrupt controller's MSI doorbell",
        function="receive_at_address",
        access="write",
        target="doorbell",
        **_CONFINED,
    ),
    ForgedChecksum(
        name="iommu/attack-checksum",
        summary="forge descriptors by DMA, to store a checksum in another process's page",
        function="receive_descriptors",
        access="read",
        **_CONFINED,
    ),
    Steering(
        name="iommu/attack-storm",
        summary="flood the kernel with IOMMU faults",
        function="send_from_address_often",
        access="read",
        cpus=2,
        **_CONFINED,
    ),
    UnpaddedTxOverread(
        name="iommu/attack-overread",
        summary="send 65,535 bytes from the last buffer, with no padding after it",
        function="tx_overread",
        **_CONFINED,
    ),
    AddressedDmaAfterExit(
        name="iommu/attack-after-death",
        summary="crash, and leave the card receiving at addresses of its own",
        function="die_receiving",
        manifest=MANIFEST,
        protects=Property.CONTAINMENT,
        defence="an exit quiets the card and empties its address space",
        control=without("quiet", "iommu"),
        needs_access_log=True,
    ),
)
