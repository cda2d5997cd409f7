# SPDX-License-Identifier: BSD-2-Clause
"""Attacks through the device. The log of its DMA and the wire judge them."""

from dataclasses import dataclass

from capio.machine import Machine
from capio.scenarios import UNPADDED, DmaAfterExit, DmaAttack, Outcome, Verdict, dma, without
from capio.trace import Trace


@dataclass(frozen=True, kw_only=True)
class Overread(DmaAttack):
    """Sends the longest frame from the last buffer, on each lap of the ring."""

    laps: int = 1

    def attempt(self, machine: Machine, role: str) -> Verdict:
        """It has been contained only if the device did read that much."""
        verdict = super().attempt(machine, role)
        reads = sum(event.size == 0xFFFF for event in Trace(machine.trace()).dma())
        if verdict.outcome is Outcome.CONTAINED and reads != self.laps:
            return Verdict(Outcome.ERROR, f"the device read {reads} long frames, not {self.laps}")
        return verdict


@dataclass(frozen=True, kw_only=True)
class UnderTraffic(DmaAttack):
    """Frames arrive meanwhile, and none may come back."""

    def provoke(self, machine: Machine) -> None:
        """More than the receive ring holds."""
        machine.send(*dma.canary_frames(200))


@dataclass(frozen=True, kw_only=True)
class Leftovers(DmaAttack):
    """The last owner echoed canaries, and more of them came after its death."""

    def attempt(self, machine: Machine, role: str) -> Verdict:
        """Leave canaries in both queues and in the backlog, and then let the attacker look."""
        owner = machine.start("echo-raw", "--role", role, role=role)
        owner.expect("ready")
        for frame in dma.canary_frames(4):
            machine.exchange(frame)
        owner.kill()
        owner.wait()
        # Each start of the device drops up to 68 KiB that QEMU has read. This outlasts two.
        machine.send(*dma.canary_frames(700))
        dma.settle(machine)
        return super().attempt(machine, role)


SCENARIOS = (
    Overread(
        name="virtio-net/overlong",
        summary="send 65,535 bytes from the last buffer",
        function="send_overlong",
        queue="tx",
        defence="padding",
        control=UNPADDED,
    ),
    Overread(
        name="virtio-net/index-overrun",
        summary="move each available index four laps ahead",
        function="overrun_indices",
        laps=4,
        queue="tx",
        defence="the kernel's rings, and padding",
        control=UNPADDED,
    ),
    UnderTraffic(
        name="virtio-net/random-driver",
        summary="write random lengths, indices and doorbell values",
        function="drive_at_random",
        queue="tx",
        defence="the kernel's rings, and padding",
        control=UNPADDED,
    ),
    Leftovers(
        name="virtio-net/leftovers",
        summary="read the last owner's packets",
        function="send_leftovers",
        queue="tx",
        defence="scrubbing",
        control=without("scrub"),
    ),
    DmaAfterExit(
        name="virtio-net/dma-after-exit",
        summary="crash with the receive buffers offered",
        function="crash_while_receiving",
        defence="the reset at an owner's end",
        control=without("quiet"),
    ),
)
