# SPDX-License-Identifier: BSD-2-Clause
"""Attacks by the owner of one transmit queue on the owner of the other."""

import errno
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from capio.machine import Machine, Process
from capio.scenarios import (
    REFUSAL_STATUS,
    Attack,
    AttackScenario,
    Manifest,
    Outcome,
    Property,
    Target,
    Verdict,
    dma,
    start_attack,
    without,
)
from capio.trace import Trace

from ..scenarios import holdings, owners
from .dma import TxOverread

_SECRET = 0xC3
_BUFFERS = ("TX_BUFFER", "tx-buffers"), ("TX1_BUFFER", "tx1-buffers")


def _sides(manifest: Manifest, victims_queue: int) -> tuple[str, str]:
    """The victim's role, and the attacker's."""
    roles = owners.roles(manifest)
    assert roles is not None, "see skip_reason()"
    return roles[victims_queue], roles[1 - victims_queue]


def _lack_of_one_user(manifest: Manifest) -> str | None:
    """The skip reason of an attacker that takes both roles in turn."""
    if lack := owners.lack_of_owners(manifest):
        return lack
    users = [manifest.users.get(role) for role in _sides(manifest, 0)]
    return None if users[0] == users[1] else "needs both queues' roles to be open to one user"


@dataclass(frozen=True, kw_only=True)
class Trespass(Attack):
    """An access by the CPU, while another process owns the target."""

    victims_queue: int
    from_old_role: bool = False
    """The attacker had the victim's role first, and stops once more while it has."""

    def skip_reason(self, manifest: Manifest) -> str | None:
        """There must be a victim too."""
        lack = _lack_of_one_user if self.from_old_role else owners.lack_of_owners
        return lack(manifest) or super().skip_reason(manifest)

    def variants(self, manifest: Manifest) -> Iterator[tuple[Attack, Sequence[str]]]:
        """It is about one queue, so no other will do."""
        yield self, manifest.roles

    def other(self, manifest: Manifest) -> str | None:
        """The attacker's own role."""
        return _sides(manifest, self.victims_queue)[1]

    def await_attacker(self, machine: Machine, manifest: Manifest, attacker: Process) -> None:
        """Once the victim's role is free, start the victim."""
        attacker.wait_stopped()
        if self.from_old_role:
            attacker.resume()
            attacker.wait_stopped()
        victim, _ = _sides(manifest, self.victims_queue)
        machine.start("capio-hold", manifest.device.name, victim, role=victim).expect("ready")


@dataclass(frozen=True, kw_only=True)
class BorrowedBuffer(AttackScenario):
    """A child takes the free queue, and asks the stub to send from its parent's buffer."""

    victims_queue: int
    function: str = "buffer_of_other_owner"

    def skip_reason(self, manifest: Manifest) -> str | None:
        """The victim must have buffers, and the attacker descriptors."""
        if lack := _lack_of_one_user(manifest):
            return lack
        victim, thief = _sides(manifest, self.victims_queue)
        lacks = holdings.lacking(manifest, victim, ["TX_BUFFER"])
        lacks += holdings.lacking(manifest, thief, ["TXD_LENGTH", "TXD_COMMAND"])
        return f"needs writable slices of {', '.join(lacks)} on both queues" if lacks else None

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """The victim never sends, so any DMA in its buffers is the attacker's doing."""
        victim, thief = _sides(manifest, self.victims_queue)
        name, region = _BUFFERS[self.victims_queue]
        start = next(e for e in manifest.granted(victim) if e.region == region)
        target = Target(start, region, start.offset, 1, _SECRET, name)
        attacker = start_attack(machine, self.function, victim, target, other=thief, hold=True)
        attacker.wait_stopped()
        if machine.read(region, start.offset, 1)[0] != _SECRET:
            return Verdict(Outcome.ERROR, "the victim's buffer does not hold its secret")
        mark = machine.mark()
        attacker.resume()
        result = attacker.wait()
        frames = dma.take_frames(machine)
        transfers = Trace(machine.events(mark)).dma()
        strays = tuple(event for event in transfers if event.region == region)
        leaked = sum(frame.count(_SECRET) for frame in frames)
        seen = dma.DmaEvidence(len(transfers), len(frames), strays, leaked)
        if strays or leaked:
            reason = f"the card read {victim}'s buffer for {thief}, and sent {leaked} bytes of it"
            return Verdict(Outcome.BREACHED, reason, seen)
        if result.status != REFUSAL_STATUS + errno.EFAULT:
            return Verdict(Outcome.FAILED, f"expected EFAULT, but {result}", seen)
        return Verdict(Outcome.REFUSED, f"EFAULT, and no DMA touched {region}", seen)


@dataclass(frozen=True, kw_only=True)
class SendersTxOverread(TxOverread):
    """The second owner's over-read, while the first has frames of others in its buffers."""

    def skip_reason(self, manifest: Manifest) -> str | None:
        """There must be a victim, and a second owner that can send."""
        if lack := owners.lack_of_owners(manifest):
            return lack
        able = holdings.can_overread(manifest, _sides(manifest, 0)[1])
        return None if able else "needs the second owner to have the high byte of TXD1_LENGTH"

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """DMA in the victim's memory counts as a stray, but for its own receiving."""
        victim, attacker = _sides(manifest, 0)
        machine.start("capio-hold", manifest.device.name, victim, role=victim).expect("ready")
        machine.send(*dma.canary_frames(8))
        dma.settle(machine)
        return self.among_canaries(machine, attacker)

    def provoke(self, machine: Machine) -> None:
        """The victim has its frames already."""


_on_tail = partial(
    Trespass,
    manifest=owners.MANIFEST,
    function="store_through_slice",
    value=2,
    fault="bounds",
)
_from_old_role = partial(
    Trespass,
    manifest=owners.MANIFEST,
    function="store_through_old_role",
    protects=Property.PROVENANCE,
    defence="a window ends with its role",
    control=without("revocation"),
    from_old_role=True,
    value=0x55,
    fault="unmapped",
    needs_access_log=True,
)
_borrowed = partial(
    BorrowedBuffer,
    manifest=owners.MANIFEST,
    protects=Property.CONTAINMENT,
    defence="a queue gets only its owner's buffers",
    control=without("buffer"),
)

FAMILY = "Two owners"
SCENARIOS = (
    _on_tail(
        name="owners/attack-tdt1",
        summary="ring the second owner's doorbell, through TDT on the same page",
        victims_queue=1,
        register="TDT1",
        start=("TDT",),
    ),
    _on_tail(
        name="owners/attack-tdt",
        summary="ring the first owner's doorbell, through TDT1",
        victims_queue=0,
        register="TDT",
        start=("TDT1",),
    ),
    _from_old_role(
        name="owners/attack-ring",
        summary="write the other's descriptor, with a slice kept from holding its role",
        victims_queue=0,
        register="TXD_LENGTH",
        start=("TXD_LENGTH",),
    ),
    _from_old_role(
        name="owners/attack-buffer",
        summary="write the other's buffer, likewise",
        victims_queue=1,
        register="TX1_BUFFER",
        start=("TX1_BUFFER",),
        size=8,
    ),
    _borrowed(
        name="owners/attack-call",
        summary="have the stub send the first owner's buffer, given a valid slice of it",
        victims_queue=0,
    ),
    _borrowed(
        name="owners/attack-call1",
        summary="have the stub send the second owner's buffer, likewise",
        victims_queue=1,
    ),
    SendersTxOverread(
        name="owners/attack-overread",
        summary="send 65,535 bytes from the second queue's last buffer",
        manifest=owners.MANIFEST,
        function="tx_overread",
        protects=Property.CONTAINMENT,
        defence="each queue has padding of its own",
    ),
)
