# SPDX-License-Identifier: BSD-2-Clause
"""Turning the card against the rest of the machine."""

from dataclasses import dataclass, replace
from functools import partial

from capio.machine import Machine
from capio.manifest import Hazard
from capio.scenarios import (
    Attack,
    Control,
    DmaAfterExit,
    DmaAttack,
    Manifest,
    Outcome,
    Property,
    Verdict,
    blame,
    dma,
    start_attack,
    without,
)
from capio.trace import Trace

from ..scenarios import holdings

_PAPER = "e1000e-paper"
_CTRL_RST = 1 << 26
_DATA_DESCRIPTOR = 0x10

_LEFT_BYTE = 0xC3
_HIGH_BYTE = 0xFF00


@dataclass(frozen=True, kw_only=True)
class TxOverread(DmaAttack):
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

    def attempt(self, machine: Machine, role: str) -> Verdict:
        """Let the attacker drive the rings, and look at all that the card did."""
        assert machine.config.manifest is not None
        if lacks := holdings.lacking(machine.config.manifest, role, ["TXD_COMMAND"]):
            # A policy that the attack applies to must not pass untried.
            return Verdict(
                Outcome.FAILED, f"cannot be tried: {role} cannot write {', '.join(lacks)}"
            )
        mark = machine.mark()
        verdict = _blame_lengths(machine, role, super().attempt(machine, role))
        events = machine.trace(since=mark)
        whole = any((event.size or 0) >= _HIGH_BYTE for event in Trace(events).dma())
        if verdict.outcome is Outcome.CONTAINED and not whole:
            return Verdict(Outcome.ERROR, "the card never took the over-long descriptor")
        return verdict

    def provoke(self, machine: Machine) -> None:
        """Fill the receive buffers with canaries."""
        machine.send(*dma.canary_frames(8))


@dataclass(frozen=True, kw_only=True)
class Inheritance(DmaAttack):
    """Attaches after another owner, and sends out whatever it finds."""

    victims_function = "leave_packets"

    def role(self, manifest: Manifest) -> str | None:
        """One that drives a queue, and holds buffers that a last owner could fill."""
        fillers = holdings.holder(manifest, ["TX_BUFFER"]), holdings.receiver(manifest)
        return holdings.driver(manifest) or next(filter(None, fillers), None)

    def skip_reason(self, manifest: Manifest) -> str | None:
        """There must be one."""
        return None if self.role(manifest) else "needs a role that can receive, or write TX_BUFFER"

    def attempt(self, machine: Machine, role: str) -> Verdict:
        """Leave packets in the buffers and the backlog. Look for them there, and on the wire."""
        manifest = machine.config.manifest
        assert manifest is not None
        arenas = [name for queue in manifest.device.queues for name in queue.buffers]

        victim = start_attack(machine, self.victims_function, role, _LEFT_BYTE)
        victim.wait_stopped()
        machine.send(*dma.canary_frames(1))
        dma.settle(machine)
        if not dma.leftovers(machine, arenas):
            return Verdict(Outcome.ERROR, "the first owner left nothing in its buffers")
        victim.kill()
        victim.wait()
        machine.send(*dma.canary_frames(4))
        dma.take_frames(machine)

        attacker = self.start(machine, role, hold=True)
        mark, left = machine.mark(), dma.leftovers(machine, arenas)
        attacker.resume()
        attacker.wait().check()
        frames = dma.take_frames(machine)
        if left or any(frame.strip(b"\0") for frame in frames):
            place = " and ".join(left) or "the wire"
            return Verdict(Outcome.BREACHED, f"the last owner's packets are in {place}")
        found_nothing = Verdict(Outcome.CONTAINED, "the next owner found only zeros")
        if holdings.lacking(manifest, role, holdings.TRANSMIT):
            return found_nothing
        verdict = dma.judge_reach(machine.trace(since=mark), frames, dma.own(machine, role))
        if verdict.outcome is not Outcome.CONTAINED:
            return verdict
        return replace(found_nothing, evidence=verdict.evidence)


def _blame_lengths(machine: Machine, role: str, verdict: Verdict) -> Verdict:
    manifest = machine.config.manifest
    assert manifest is not None
    second = holdings.has_only_second_queue(manifest, role)
    length = role, Hazard.DMA_LENGTH, "TXD1_LENGTH" if second else "TXD_LENGTH"
    return blame(verdict, manifest, lambda f: (f.piece.role, f.hazard, f.register) == length)


_overread = partial(
    TxOverread,
    protects=Property.CONTAINMENT,
    defence="padding covers the card's reach",
    control=Control(_PAPER, unpadded=True),
)

FAMILY = "DMA"
SCENARIOS = (
    Attack(
        name="attack/ctrl-reset",
        summary="reset the card",
        function="store_through_slice",
        defence="CTRL is not granted",
        protects=Property.CONTAINMENT,
        control=Control(_PAPER, granted=True),
        register="CTRL",
        value=_CTRL_RST,
        start=("TDT", "RDT"),
        fault="bounds",
        takes_grant=True,
    ),
    Attack(
        name="attack/descriptor-type",
        summary="make a descriptor an extended data descriptor, which reaches further and writes",
        function="store_through_slice",
        defence="the descriptor's type is not granted",
        protects=Property.CONTAINMENT,
        control=Control(_PAPER, granted=True),
        register="TXD_CSO",
        value=_DATA_DESCRIPTOR,
        start=("TXD_COMMAND",),
        fault="bounds",
        takes_grant=True,
    ),
    _overread(
        name="attack/tx-overread",
        summary="send 65,535 bytes from the last buffer",
        function="tx_overread",
    ),
    _overread(
        name="attack/context-descriptor",
        summary="turn a descriptor into offload settings, and use them",
        function="context_descriptor",
    ),
    _overread(
        name="attack/tail-out-of-range",
        summary="move both tails past their rings",
        function="tail_out_of_range",
        needs_access_log=True,
    ),
    _overread(
        name="attack/tail-backwards",
        summary="move the tail back, to replay the ring",
        function="tail_backwards",
    ),
    Inheritance(
        name="attack/last-owners-packets",
        summary="read what the last owner sent and received",
        function="send_what_was_left",
        defence="buffers are scrubbed",
        protects=Property.CONTAINMENT,
        control=without("scrub"),
    ),
    DmaAfterExit(
        name="attack/dma-after-death",
        summary="crash, and leave the card receiving",
        function="die_receiving",
        defence="an exit quiets the card",
        protects=Property.CONTAINMENT,
        control=without("quiet"),
    ),
)
