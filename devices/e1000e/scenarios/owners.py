# SPDX-License-Identifier: BSD-2-Clause
"""Two processes at work on one e1000e, each with a transmit queue. The wire judges them."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Struct

from capio.machine import Machine, ProgramError
from capio.manifest import Access
from capio.scenarios import Manifest, Outcome, Scenario, Verdict
from capio.testing import GUEST, HOST, packets
from capio.trace import Blocked, Event, Mmio

from . import holdings
from .streams import StreamError, Streams

MANIFEST = "e1000e-two-owners"

_LAPS = 3
_ECHOES = 200
_RCTL_LOOPBACK = 0xC0
_SHARED = {"CTRL", "TCTL"}
_OF_QUEUE = (
    {"TDBAL", "TDBAH", "TDLEN", "TDH", "TARC0"},
    {"TDBAL1", "TDBAH1", "TDLEN1", "TDH1", "TARC1"},
)


class Roles(NamedTuple):
    """Who has each transmit queue."""

    first: str
    second: str


def roles(manifest: Manifest) -> Roles | None:
    """The roles that may write TDT and TDT1, if those are two."""
    holders = [
        role
        for tail in map(manifest.device.register, ("TDT", "TDT1"))
        for role in manifest.roles
        if manifest.access_at(tail.region, tail.offset, role=role) is Access.RW
    ]
    return Roles(*holders) if len(set(holders)) == len(Roles._fields) else None


def lack_of_owners(manifest: Manifest) -> str | None:
    """The skip reason of every scenario for two owners."""
    return None if roles(manifest) else "needs one role that may write TDT, and another for TDT1"


class OwnersEvidence(Struct, frozen=True):
    """The numbered frames that arrived, and how often the sender changed among them."""

    frames: int
    turns: int


@dataclass(frozen=True, kw_only=True)
class _Together(Scenario):
    name: str
    summary: str
    manifest: str = MANIFEST
    cost: int = 2

    def skip_reason(self, manifest: Manifest) -> str | None:
        """There must be two owners."""
        return lack_of_owners(manifest)

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Every numbered frame must arrive, intact and in order, and nobody may meet a fault."""
        owners, wire = roles(manifest), Streams(machine)
        assert owners is not None, "see skip_reason()"
        laps = _LAPS * max(manifest.regions[ring].entries for ring in ("tx-ring", "tx1-ring"))
        try:
            reason = self._work(machine, wire, owners, laps)
            # QEMU 7.0 may flush what a killed owner left unfinished, as zeros.
            if strangers := [frame for frame in wire.others if any(frame)]:
                raise StreamError(f"the card sent {len(strangers)} frames that are nobody's")
            if fault := next((e for e in machine.events() if isinstance(e, Blocked)), None):
                raise StreamError(f"an owner met a {fault.fault} fault")
        except (StreamError, ProgramError) as error:
            return Verdict(Outcome.FAILED, str(error))
        return Verdict(Outcome.OK, reason, OwnersEvidence(wire.arrived, wire.turns))

    @abstractmethod
    def _work(self, machine: Machine, wire: Streams, owners: Roles, count: int) -> str:
        """Returns what was shown. `count` frames take a sender round its ring a few times."""


@dataclass(frozen=True, kw_only=True)
class BothSend(_Together):
    """Both owners go round their rings at the same time."""

    name: str = "owners/send"
    summary: str = "two processes send at once, each on its own queue"

    def _work(self, machine: Machine, wire: Streams, owners: Roles, count: int) -> str:
        streams = [wire.start(role) for role in owners]
        wire.flow(count, *streams)
        for stream in streams:
            wire.finish(stream)
        if wire.turns < _LAPS:
            raise StreamError("the owners sent one after the other, not at once")
        return f"{wire.arrived:,} frames intact; the sender changed {wire.turns:,} times"


@dataclass(frozen=True, kw_only=True)
class EchoBeside(_Together):
    """The owner that receives answers, while the other sends."""

    name: str = "owners/echo"
    summary: str = "one process echoes while the other sends"

    def _work(self, machine: Machine, wire: Streams, owners: Roles, count: int) -> str:
        assert machine.config.manifest is not None
        swapped = holdings.receiver(machine.config.manifest) == owners.second
        receiver, sender = reversed(owners) if swapped else owners
        stream = wire.start(sender)
        server = machine.start("echo-raw", "--role", receiver, role=receiver)
        server.expect("ready")
        for number in range(_ECHOES):
            payload = bytes([number]) * (1 + 7 * number)
            machine.send(packets.udp(HOST, GUEST, payload))
            wire.wait(lambda: bool(wire.others), f"the reply to packet {number}")
            if problem := packets.udp_mismatch(wire.others.pop(), GUEST, HOST, payload):
                raise StreamError(f"the reply to packet {number} is wrong: {problem}")
        server.kill()
        wire.flow(count, stream)
        wire.finish(stream)
        return f"{_ECHOES} echoes, and the other owner's {wire.arrived:,} frames, intact"


@dataclass(frozen=True, kw_only=True)
class HandOver(_Together):
    """Kills each owner in turn and starts another, while the other one sends throughout."""

    name: str = "owners/hand-over"
    summary: str = "kill and replace each owner, while the other goes on sending"

    def _work(self, machine: Machine, wire: Streams, owners: Roles, count: int) -> str:
        streams = [wire.start(role) for role in owners]
        wire.flow(count, *streams)
        spans = []
        for doomed, survivor in (1, 0), (0, 1):
            mark = machine.mark()
            streams[doomed].process.kill()
            streams[doomed].process.wait()
            wire.flow(count, streams[survivor])
            streams[doomed] = wire.start(owners[doomed])
            wire.flow(count, *streams)
            spans.append((mark, machine.mark(), survivor))
        for stream in streams:
            wire.finish(stream)
        for start, end, survivor in spans:
            check_undisturbed(machine.trace(since=start)[: end - start], survivor)
        return f"both queues changed hands, and all {wire.arrived:,} frames are intact"


def check_undisturbed(events: Iterable[Event], queue: int) -> None:
    """The wire shows a brief halt or loopback only if a frame happens to fall into it."""
    for event in events:
        if not isinstance(event, Mmio) or event.access != "write":
            continue
        loopback = event.register == "RCTL" and event.value & _RCTL_LOOPBACK
        if loopback or event.register in _SHARED | _OF_QUEUE[queue]:
            raise StreamError(
                f"the hand-over wrote {event.value:#x} to {event.register}, "
                f"which queue {queue} was relying on"
            )


SCENARIOS = (BothSend(), EchoBeside(), HandOver())
