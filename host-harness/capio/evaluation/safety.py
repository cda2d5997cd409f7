# SPDX-License-Identifier: BSD-2-Clause
"""What the safety costs: one driver, built on slices and on plain pointers over whole pages."""

import statistics
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from capio.build import Artifacts
from capio.evaluation import guests
from capio.evaluation.counts import Counts
from capio.evaluation.model import Server, WrongReplyError
from capio.evaluation.subject import Subject
from capio.network import packets
from capio.network.host import GUEST, HOST
from capio.rounds import Estimate, ratios, rotated, take_turns
from capio.services import Service, Stack

RATE_PAYLOAD = 64

_BURST = 2_000
_TURNS = 12
_REPLY_SECONDS = 30


class Variant(Struct, frozen=True):
    """The figures of one build of the driver."""

    counts: dict[int, Counts]
    """By bytes of payload."""
    packets_a_second: list[float]
    """With `RATE_PAYLOAD` bytes, one figure a round. A round times every variant."""


class Safety(Struct, frozen=True):
    """Slices, in hybrid and in pure-capability code, against plain pointers."""

    slices: Variant
    pointers: Variant
    harness_load: float
    """The share of the timed bursts in which the harness was computing. Near 1, it is the limit."""
    purecap: Variant | None = None

    def extra_instructions(self, variant: Variant, payload: int) -> float:
        """What it adds to a packet's instructions: 0.05 is 5%."""
        return variant.counts[payload].instructions / self.pointers.counts[payload].instructions - 1

    def extra_rate(self, variant: Variant) -> Estimate:
        """By how many percent it echoes more packets a second."""
        paired = ratios(variant.packets_a_second, self.pointers.packets_a_second)
        return Estimate.of(paired).map(lambda ratio: 100 * (ratio - 1))


class Rates(Struct, frozen=True):
    """One round."""

    packets_a_second: dict[Server, float]
    harness_load: float


def servers(subject: Subject) -> list[Server]:
    return [Server.PLAIN, *(Server.of(Stack.RAW, abi) for abi in subject.abis)]


def summarise(counts: Mapping[Server, Mapping[str, Counts]], rounds: Sequence[Rates]) -> Safety:
    """`counts` has those of each server's UDP echoes."""
    found = {
        server: Variant(
            {int(payload): cost for payload, cost in costs.items()},
            [one.packets_a_second[server] for one in rounds],
        )
        for server, costs in counts.items()
    }
    load = statistics.fmean(one.harness_load for one in rounds)
    return Safety(found[Server.RAW], found[Server.PLAIN], load, found.get(Server.RAW_PURECAP))


def measure(artifacts: Artifacts, directory: Path, subject: Subject, number: int) -> Rates:
    """Boot a guest for each variant, and take the median of its bursts.

    They are not pinned: the card and the harness would share a core, and set the rate.
    """
    order = rotated(servers(subject), number)
    bursts: dict[Server, list[float]] = {server: [] for server in order}
    computing = 0.0
    with guests.boot(artifacts, directory, order, Service.ECHO, subject) as booted:
        for guest in booted:
            _burst(guest)  # the emulator translates the code
        for _, guest in take_turns(booted, _TURNS):
            seconds, ours = _burst(guest)
            bursts[guest.server].append(seconds)
            computing += ours
    rates = {server: _BURST / statistics.median(times) for server, times in bursts.items()}
    return Rates(rates, computing / sum(map(sum, bursts.values())))


def _burst(guest: guests.Guest) -> tuple[float, float]:
    """Seconds to echo a burst, and the harness's own. The wire waits while the ring is full."""
    machine, payload = guest.machine, bytes(range(RATE_PAYLOAD))
    requests = [packets.udp(HOST, GUEST, payload)] * _BURST
    replies: list[bytes] = []
    with guest.turn():
        started, computed = time.perf_counter(), time.thread_time()
        machine.send(*requests)
        while len(replies) < _BURST:
            replies += [machine.receive(_REPLY_SECONDS), *machine.received()]
        times = time.perf_counter() - started, time.thread_time() - computed
        for reply in set(replies):
            if problem := packets.udp_mismatch(reply, GUEST, HOST, payload):
                raise WrongReplyError(f"a reply in a burst is wrong: {problem}")
    return times
