# SPDX-License-Identifier: BSD-2-Clause
"""Comparing variants on a noisy host: they take turns, and are compared round by round."""

import statistics
from collections.abc import Iterator, Sequence
from typing import Self, TypeVar

from msgspec import Struct

_T = TypeVar("_T")


def take_turns(variants: Sequence[_T], rounds: int) -> Iterator[tuple[int, _T]]:
    """Each round's number with each variant. Each round starts with another, to share the drift."""
    for number in range(rounds):
        first = number % len(variants)
        yield from ((number, variant) for variant in (*variants[first:], *variants[:first]))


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
