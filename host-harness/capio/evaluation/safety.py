# SPDX-License-Identifier: BSD-2-Clause
"""What the safety costs: one driver, built on slices and on plain pointers over whole pages."""

import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from capio import manifest
from capio.build import Artifacts
from capio.evaluation import counts
from capio.evaluation.counts import Counts
from capio.machine import Config, Machine
from capio.manifest import Manifest
from capio.network import packets
from capio.network.host import GUEST, HOST
from capio.rounds import ratios, take_turns
from capio.scenarios.echo_trace import EchoError
from capio.services import card

PAYLOADS = (64, packets.MAX_PAYLOAD)
RATE_PAYLOAD = 64

PAGES_MANIFEST = f"{manifest.DEFAULT}-page"

_PLAIN = "/bin/echo-plain"
_BURST = 2_000
_ROUNDS, _QUICK_ROUNDS = 60, 12
_REPLY_SECONDS = 30


class Variant(Struct, frozen=True):
    """The figures of one build of the driver."""

    counts: dict[int, Counts]
    """By bytes of payload."""
    packets_a_second: list[float]
    """With `RATE_PAYLOAD` bytes, one figure a round. A round times both variants."""


class Safety(Struct, frozen=True):
    """Slices against plain pointers."""

    slices: Variant
    pointers: Variant
    harness_load: float
    """The share of the timed bursts in which the harness was computing. Near 1, it is the limit."""

    def extra_instructions(self, payload: int) -> float:
        """What slices add to a packet's instructions: 0.05 is 5%."""
        sliced, plain = self.slices.counts[payload], self.pointers.counts[payload]
        return sliced.instructions / plain.instructions - 1

    def rate_ratio(self) -> tuple[float, float, float]:
        """The rounds' quartiles of the rate with slices over the rate with pointers."""
        rates = self.slices.packets_a_second, self.pointers.packets_a_second
        low, median, high = statistics.quantiles(ratios(*rates))
        return low, median, high


def measure(
    artifacts: Artifacts, directory: Path, quick: bool, policy: Manifest | None = None
) -> Safety:
    """Boot a guest for each variant. Only one runs at a time, and they take turns to go first."""
    policy, pages = policy or manifest.load(manifest.DEFAULT), manifest.load(PAGES_MANIFEST)
    with (
        _paused_server(artifacts, directory / "slices", "echo-raw", policy) as sliced,
        _paused_server(artifacts, directory / "pointers", _PLAIN, pages) as plain,
    ):
        variants = {machine: Variant(_count(machine), []) for machine in (sliced, plain)}
        for machine in variants:
            _burst(machine)  # translates the code anew, without the counting
        elapsed = computing = 0.0
        for _, machine in take_turns((plain, sliced), _QUICK_ROUNDS if quick else _ROUNDS):
            seconds, ours = _burst(machine)
            variants[machine].packets_a_second.append(_BURST / seconds)
            elapsed += seconds
            computing += ours
    return Safety(variants[sliced], variants[plain], computing / elapsed)


@contextmanager
def _paused_server(
    artifacts: Artifacts, directory: Path, program: str, policy: Manifest
) -> Iterator[Machine]:
    # Both guests get the extra file, so that they differ in nothing else.
    files = {_PLAIN: artifacts.extra(_PLAIN)}
    config = Config(manifest=policy, files=files, log_level="blocked", capture=False)
    with Machine(artifacts, directory, config) as machine:
        counts.require_counters(machine)
        role = card.role(policy)
        machine.start(program, "--role", role, role=role).expect("ready")
        machine.qmp("stop")
        yield machine


@contextmanager
def _running(machine: Machine) -> Iterator[None]:
    machine.qmp("cont")
    yield
    machine.qmp("stop")


def _count(machine: Machine) -> dict[int, Counts]:
    with _running(machine):
        return {payload: counts.count_echo(machine, payload) for payload in PAYLOADS}


def _burst(machine: Machine) -> tuple[float, float]:
    """Seconds to echo a burst, and the harness's own. The wire waits while the ring is full."""
    payload = bytes(range(RATE_PAYLOAD))
    requests = [packets.udp(HOST, GUEST, payload)] * _BURST
    replies: list[bytes] = []
    with _running(machine):
        started, computed = time.perf_counter(), time.thread_time()
        machine.send(*requests)
        while len(replies) < _BURST:
            replies += [machine.receive(_REPLY_SECONDS), *machine.received()]
        times = time.perf_counter() - started, time.thread_time() - computed
    for reply in set(replies):
        if problem := packets.udp_mismatch(reply, GUEST, HOST, payload):
            raise EchoError(f"a reply in a burst is wrong: {problem}")
    return times
