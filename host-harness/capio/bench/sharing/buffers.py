# SPDX-License-Identifier: BSD-2-Clause
"""The MMCaps paper's broker, on movable buffers and on pipes. See guest/tests/bench/broker.c."""

from dataclasses import replace
from functools import partial

from capio.bench import measures
from capio.bench.model import Benchmark, Build, Comparison, Variant, with_slicer

# By the messages in flight: how many each client sends, and the paper's ratio, or else parity.
_LOADS = {1: (500, 1), 4: (1000, 1.63), 64: (2000, 3.21)}
_QUICK_COUNT = 100
_CPUS = {"": 1, ", 2 CPUs": 2}


def benchmarks(quick: bool) -> list[Benchmark]:
    """Its part of `capio bench`."""
    return [
        _broker(in_flight, _QUICK_COUNT if quick else count, target)
        for in_flight, (count, target) in _LOADS.items()
    ]


def _broker(in_flight: int, count: int, target: float) -> Benchmark:
    config = with_slicer()
    variants = {
        transport + suffix: Variant(
            Build.OURS,
            replace(config, cpus=cpus),
            partial(measures.program, f"broker-{transport}-{in_flight}", count),
        )
        for suffix, cpus in _CPUS.items()
        for transport in ("pipes", "buffers")
    }
    comparisons = [Comparison(f"pipes{on}", f"buffers{on}", at_least=target) for on in _CPUS]
    summary = f"4 clients send {count:,} messages of 4 KiB each, {in_flight} in flight"
    return Benchmark(f"broker-{in_flight}", summary, variants, comparisons)
