# SPDX-License-Identifier: BSD-2-Clause
"""Reads through cached grants against asking a server, and revocation against its size."""

from functools import partial

from capio.bench import measures
from capio.bench.measures import Measure, Sample, WrongResultError
from capio.bench.model import Benchmark, Build, Comparison, Variant, with_slicer
from capio.machine import Machine

_ASK, _CACHE = "ask", "cached grants"
_SMALL, _CROWDED = "small", "small, in a crowd"
_WIDE, _DEEP = "one tree", "one chain"
_QUICK_COUNT = 200


def benchmarks(quick: bool) -> list[Benchmark]:
    """Its part of `capio bench`."""
    config = with_slicer()

    def variant(measure: Measure) -> Variant:
        return Variant(Build.OURS, config, measure)

    def store(name: str, summary: str, count: int) -> Benchmark:
        count = _QUICK_COUNT if quick else count
        variants = {
            label: variant(partial(measures.program, f"{way}-{name}", count))
            for label, way in ((_ASK, "ask"), (_CACHE, "cache"))
        }
        return Benchmark(
            f"kv-{name}", f"{count:,} reads, {summary}", variants, [Comparison(_ASK, _CACHE)]
        )

    grants = _QUICK_COUNT if quick else 10_000
    shapes = {_SMALL: "small", _CROWDED: "crowded", _WIDE: "wide", _DEEP: "deep"}
    return [
        store("steady", "of values that do not change", 4000),
        store("changing", "one in 50 after a change", 4000),
        store("stale", "each after a change", 300),
        Benchmark(
            "revocation",
            f"{grants:,} grants, in small trees of 100 or all at once",
            {name: variant(partial(_revoke, shape, grants)) for name, shape in shapes.items()},
            [Comparison(name, _SMALL, at_most=1.5) for name in (_WIDE, _DEEP, _CROWDED)],
        ),
    ]


def _revoke(shape: str, count: int, machine: Machine) -> Sample:
    sample = measures.program(f"revoke-{shape}", count, machine)
    if sample.result != count:
        raise WrongResultError(f"the holder lost {sample.result:,} grants, not {count:,}")
    return sample
