# SPDX-License-Identifier: BSD-2-Clause
"""bench.json, and its tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct, field

from capio import documents, rounds
from capio.bench.model import Benchmark, Comparison
from capio.evaluation.host import Host
from capio.rounds import Spread

FILE = "bench.json"
FORMAT = 1


class Ratio(Struct, frozen=True):
    """Of two variants' figures in the same round."""

    variant: str = field(name="side")
    to: str
    spread: Spread
    target: str | None
    met: bool | None
    """By the median."""


class Figures(Struct, frozen=True):
    name: str
    summary: str
    unit: str
    samples: dict[str, list[float]]
    ratios: list[Ratio]


class BenchResult(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    date: str
    quick: bool
    machine: Host
    busy_cores: float
    """How many other programs kept busy, before the first benchmark."""
    versions: dict[str, str]
    benchmarks: list[Figures] = field(name="works")


def read(path: Path) -> BenchResult:
    """The result in a bench.json, or InputError."""
    return documents.read(path, BenchResult, FORMAT, "a result of `capio bench`")


def tally(benchmarks: Sequence[Benchmark], found: BenchResult) -> str:
    """How the benchmarks' targets fared, with those that lacked a variant to compare with."""
    asked = [
        one
        for benchmark in benchmarks
        for one in benchmark.comparisons
        if one.at_most or one.at_least
    ]
    met = [ratio.met for figures in found.benchmarks for ratio in figures.ratios if ratio.target]
    counts = f"{met.count(True)} met, {met.count(False)} missed"
    if absent := len(asked) - len(met):
        counts += f", {absent} not measured for lack of --against or --plain"
    return f"Targets: {counts}"


def summarise(benchmark: Benchmark, samples: Mapping[str, list[float]]) -> Figures:
    ratios = [
        _ratio(comparison, samples)
        for comparison in benchmark.comparisons
        if comparison.variant in samples and comparison.to in samples
    ]
    return Figures(benchmark.name, benchmark.summary, benchmark.unit, dict(samples), ratios)


def _ratio(asked: Comparison, samples: Mapping[str, list[float]]) -> Ratio:
    spread = Spread.of(rounds.ratios(samples[asked.variant], samples[asked.to]))
    target, met = None, None
    if asked.at_most is not None:
        target, met = f"at most {asked.at_most:g}", spread.median <= asked.at_most
    elif asked.at_least is not None:
        target, met = f"at least {asked.at_least:g}", spread.median >= asked.at_least
    return Ratio(str(asked.variant), str(asked.to), spread, target, met)


def rows(figures: Figures) -> list[tuple[str, str, str]]:
    """What, its median with its range, and its target."""
    variants = [
        (f"{name}, {figures.unit}", str(Spread.of(values)), "")
        for name, values in figures.samples.items()
    ]
    return variants + [
        (
            f"{ratio.variant} / {ratio.to}",
            str(ratio.spread),
            f"{ratio.target}: {'met' if ratio.met else 'missed'}" if ratio.target else "",
        )
        for ratio in figures.ratios
    ]
