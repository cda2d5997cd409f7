# SPDX-License-Identifier: BSD-2-Clause
"""What sleeping until an interrupt saves against polling, and what it costs."""

import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from capio.bench.measures import Sample, WrongResultError
from capio.bench.model import Benchmark, Build, Comparison, Variant, with_slicer
from capio.machine import Machine
from capio.network import host, packets
from capio.scenarios.irq_echo import MANIFEST

_OPTIONS = {"polling": [], "interrupts": ["--interrupts"]}
_PAYLOAD_WORDS = 16


def benchmarks(quick: bool) -> list[Benchmark]:
    """Its part of `capio bench`."""
    config = with_slicer(MANIFEST)

    def variants(measure: Callable[[list[str], Machine], Sample]) -> dict[str, Variant]:
        return {
            name: Variant(Build.OURS, config, partial(measure, options))
            for name, options in _OPTIONS.items()
        }

    return [
        Benchmark(
            "idle",
            "the emulator's CPU time while the raw echo server has no traffic",
            variants(partial(_idle, 0.05 if quick else 1)),
            [Comparison("interrupts", "polling", at_most=0.05)],
            "% of a core",
        ),
        Benchmark(
            "wake-ups",
            "raw UDP, one packet at a time",
            variants(partial(_round_trips, 50 if quick else 1000)),
            [Comparison("interrupts", "polling")],
        ),
    ]


@contextmanager
def _serving(options: list[str], machine: Machine) -> Iterator[None]:
    server = machine.start("echo-raw", *options, traced=False)
    server.expect("ready")
    yield
    server.terminate().check()  # or it would poll on, at the other variant's expense


def _exchange(count: int, machine: Machine) -> Sample:
    """Seconds in which a request was in flight, and a checksum of the replies."""
    nanoseconds = checksum = 0
    for number in range(count):
        payload = number.to_bytes(4, "little") * _PAYLOAD_WORDS
        reply, taken = machine.exchange(packets.udp(host.HOST, host.GUEST, payload))
        if problem := packets.udp_mismatch(reply, host.GUEST, host.HOST, payload):
            raise WrongResultError(f"an echo is wrong: {problem}")
        nanoseconds, checksum = nanoseconds + taken, zlib.crc32(reply, checksum)
    return Sample(nanoseconds / 1e9, checksum)


def _round_trips(count: int, options: list[str], machine: Machine) -> Sample:
    with _serving(options, machine):
        return _exchange(count, machine)


def _idle(seconds: float, options: list[str], machine: Machine) -> Sample:
    """The echoes before and after show that the server was listening."""
    with _serving(options, machine):
        _exchange(1, machine)
        started, used = time.perf_counter_ns(), _cpu_nanoseconds(machine)
        time.sleep(seconds)
        share = (_cpu_nanoseconds(machine) - used) / (time.perf_counter_ns() - started)
        return Sample(100 * share, _exchange(1, machine).result)


def _cpu_nanoseconds(machine: Machine) -> int:
    """Of all the emulator's threads, past ones too."""
    return time.clock_gettime_ns(~machine.pid << 3 | 2)  # as clock_getcpuclockid(3) makes it
