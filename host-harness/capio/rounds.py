# SPDX-License-Identifier: BSD-2-Clause
"""Comparing variants on a noisy host: they take turns, and are compared round by round."""

import functools
import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from typing import Self, TypeVar

from msgspec import Struct

_CONFIDENCE = 0.95
_BISECTIONS = 50

_T = TypeVar("_T")


def rotated(variants: Sequence[_T], number: int) -> list[_T]:
    """Their order in that round. Each round starts with another, to share the drift."""
    first = number % len(variants)
    return [*variants[first:], *variants[:first]]


def take_turns(variants: Sequence[_T], rounds: int) -> Iterator[tuple[int, _T]]:
    """Each round's number with each variant."""
    for number in range(rounds):
        yield from ((number, variant) for variant in rotated(variants, number))


def ratios(figures: Sequence[float], baseline: Sequence[float]) -> list[float]:
    """Of two variants' figures in the same round, in which the host's load was most alike."""
    return [figure / base for figure, base in zip(figures, baseline, strict=True)]


class Spread(Struct, frozen=True):
    """The middle and the ends of one figure over the rounds."""

    median: float
    lowest: float
    highest: float

    @classmethod
    def of(cls, values: Sequence[float]) -> Self:
        return cls(statistics.median(values), min(values), max(values))

    def __str__(self) -> str:
        return f"{_shown(self.median)} ({_shown(self.lowest)} to {_shown(self.highest)})"


def _shown(value: float) -> str:
    """To two places, or to two digits if it is too small for that."""
    return f"{value:#.2g}" if 0 < abs(value) < 0.1 else f"{value:.2f}"


class Estimate(Struct, frozen=True):
    """A figure, and the ends of its 95% confidence interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Sequence[float]) -> Self:
        """The geometric mean of two or more independent times, rates or ratios.

        The interval is Student's, on their logarithms, since a host's noise multiplies. A bootstrap
        would be too narrow for so few.
        """
        logs = [math.log(value) for value in values]
        mean, error = statistics.fmean(logs), statistics.stdev(logs) / math.sqrt(len(logs))
        margin = student_t(len(logs) - 1) * error
        return cls(math.exp(mean), math.exp(mean - margin), math.exp(mean + margin))

    def map(self, scale: Callable[[float], float]) -> Self:
        """In another unit, to a tenth. `scale` may rise or fall."""
        value, *ends = (round(scale(one), 1) for one in (self.value, self.low, self.high))
        return type(self)(value, *sorted(ends))

    def overlaps(self, other: "Estimate") -> bool:
        return self.low <= other.high and other.low <= self.high


@functools.cache
def student_t(freedom: int) -> float:
    """The two-sided 95% point of Student's distribution with these degrees of freedom."""
    low, high = 0.0, math.pi / 2
    for _ in range(_BISECTIONS):
        angle = (low + high) / 2
        low, high = (angle, high) if _within(angle, freedom) < _CONFIDENCE else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _within(angle: float, freedom: int) -> float:
    """P(|t| < √freedom · tan angle). The angle's density is a power of its cosine."""
    sine, cosine = math.sin(angle), math.cos(angle)
    # The integrals of cos^n from 0 to the angle, and to a right angle, for n up to freedom - 1.
    part, whole = (angle, math.pi / 2) if freedom % 2 else (sine, 1.0)
    for n in range(3 - freedom % 2, freedom, 2):
        part, whole = (cosine ** (n - 1) * sine + (n - 1) * part) / n, (n - 1) * whole / n
    return part / whole
