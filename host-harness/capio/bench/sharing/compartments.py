# SPDX-License-Identifier: BSD-2-Clause
"""A round trip to a driver: through the gate of a compartment, or to another process."""

from functools import partial

from capio.bench import measures
from capio.bench.measures import Sample, WrongResultError
from capio.bench.model import Benchmark, Build, Comparison, Variant, with_slicer
from capio.machine import Machine

SIZES = {"64": 64, "1k": 1 << 10, "16k": 16 << 10, "128k": 128 << 10, "1m": 1 << 20}
_BATCH = 4  # trips, as in guest/tests/bench/application/trips.h
_PER = 1_000_000
_SECONDS = 600


def round_trips(way: str, size: int, batches: int, machine: Machine) -> Sample:
    """Seconds for a million round trips, from the time that some batches take."""
    words = "round-trips", str(batches), way, str(size)
    done = machine.run(measures.PROGRAM, *words, traced=False, timeout=_SECONDS).check()
    nanoseconds, checksum = map(int, done.stdout.split())
    if not checksum:
        raise WrongResultError(f"the driver's answers varied, in `{done.command}`")
    return Sample(nanoseconds / 1e9 / (batches * _BATCH) * _PER, checksum)


def benchmarks(quick: bool) -> list[Benchmark]:
    """Its part of `capio bench`."""
    config = with_slicer()

    def benchmark(name: str, size: int) -> Benchmark:
        # Each way gets enough to last some tenths of a second.
        batches = {
            "compartment": 20_000,
            "socket": (8 << 20) // (size + (16 << 10)),
            "shared": 500,
        }
        variants = {
            way: Variant(Build.OURS, config, partial(round_trips, way, size, 2 if quick else count))
            for way, count in batches.items()
        }
        comparisons = [Comparison(way, "compartment") for way in ("socket", "shared")]
        summary = f"a million round trips to a driver, of {size:,} bytes each way"
        return Benchmark(f"round-trip-{name}", summary, variants, comparisons)

    return [benchmark(name, size) for name, size in SIZES.items()]
