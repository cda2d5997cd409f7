# SPDX-License-Identifier: BSD-2-Clause
"""bench.json, and its tables."""

import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from capio import documents
from capio.bench.model import Comparison, Work
from capio.evaluation.host import Host

FILE = "bench.json"
FORMAT = 1


class Spread(Struct, frozen=True):
    median: float
    lowest: float
    highest: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        return cls(statistics.median(values), min(values), max(values))

    def __str__(self) -> str:
        return f"{_shown(self.median)} ({_shown(self.lowest)} to {_shown(self.highest)})"


def _shown(value: float) -> str:
    """To two places, or to two digits if it is too small for that."""
    return f"{value:#.2g}" if 0 < abs(value) < 0.1 else f"{value:.2f}"


class Ratio(Struct, frozen=True):
    """Of two sides' figures in the same round."""

    side: str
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


class Result(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    date: str
    quick: bool
    machine: Host
    busy_cores: float
    """How many other programs kept busy, before the first work."""
    versions: dict[str, str]
    works: list[Figures]


def read(path: Path) -> Result:
    """The result in a bench.json, or InputError."""
    return documents.read(path, Result, FORMAT, "a result of `capio bench`")


def tally(works: Sequence[Work], found: Result) -> str:
    """How the works' targets fared, with those that lacked a side to compare with."""
    asked = [one for work in works for one in work.comparisons if one.at_most or one.at_least]
    met = [ratio.met for figures in found.works for ratio in figures.ratios if ratio.target]
    counts = f"{met.count(True)} met, {met.count(False)} missed"
    if absent := len(asked) - len(met):
        counts += f", {absent} not measured for lack of --against or --plain"
    return f"Targets: {counts}"


def summarise(work: Work, samples: Mapping[str, list[float]]) -> Figures:
    ratios = [
        _ratio(comparison, samples)
        for comparison in work.comparisons
        if comparison.side in samples and comparison.to in samples
    ]
    return Figures(work.name, work.summary, work.unit, dict(samples), ratios)


def _ratio(asked: Comparison, samples: Mapping[str, list[float]]) -> Ratio:
    spread = Spread.of([a / b for a, b in zip(samples[asked.side], samples[asked.to], strict=True)])
    target, met = None, None
    if asked.at_most is not None:
        target, met = f"at most {asked.at_most:g}", spread.median <= asked.at_most
    elif asked.at_least is not None:
        target, met = f"at least {asked.at_least:g}", spread.median >= asked.at_least
    return Ratio(str(asked.side), str(asked.to), spread, target, met)


def rows(figures: Figures) -> list[tuple[str, str, str]]:
    """What, its median with its range, and its target."""
    sides = [
        (f"{name}, {figures.unit}", str(Spread.of(values)), "")
        for name, values in figures.samples.items()
    ]
    return sides + [
        (
            f"{ratio.side} / {ratio.to}",
            str(ratio.spread),
            f"{ratio.target}: {'met' if ratio.met else 'missed'}" if ratio.target else "",
        )
        for ratio in figures.ratios
    ]
