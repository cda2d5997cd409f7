# SPDX-License-Identifier: BSD-2-Clause
"""Latency figures with 95% confidence intervals, by a bootstrap over rounds.

Latencies that follow each other are not independent: one busy moment of the host slows a run of
them. So whole rounds are drawn again, not samples, and the same ones for both sides of a ratio.
"""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Metric = Literal["mean", "p50", "p99"]
METRICS: tuple[Metric, ...] = get_args(Metric)

_RESAMPLES = 1000
_SEED = 1
_TAILS = (0.025, 0.975)


class Estimate(Struct, frozen=True):
    """A figure, and the ends of its interval."""

    value: float
    low: float
    high: float


class Distribution:
    """The nanoseconds of one server in one setting, round by round. No round may be empty."""

    def __init__(self, rounds: Sequence[Sequence[int]]) -> None:
        count = len(rounds)
        # Row 0 takes each round once, so it is the data. The seed pairs the rest across servers.
        draws = np.random.default_rng(_SEED).multinomial(count, [1 / count] * count, _RESAMPLES)
        weights = np.vstack([np.ones(count, dtype=np.int64), draws])
        samples = [np.sort(np.array(one, dtype=np.int64)) for one in rounds]
        sizes = weights @ np.array([len(one) for one in samples])

        # ranks[r, i]: how many of round r's samples are at most the i-th smallest of all.
        values = np.sort(np.concatenate(samples))
        ranks = np.array([np.searchsorted(one, values, side="right") for one in samples])

        def percentile(percent: int) -> NDArray[np.float64]:
            """The nearest rank, by a binary search in all resamples at once."""
            wanted = -(-sizes * percent // 100)
            low, high = np.zeros_like(sizes), np.full_like(sizes, len(values) - 1)
            while (low < high).any():
                middle = (low + high) // 2
                enough = (weights * ranks[:, middle].T).sum(axis=1) >= wanted
                low, high = np.where(enough, low, middle + 1), np.where(enough, middle, high)
            return np.asarray(values[low], dtype=np.float64)

        self._figures: dict[Metric, NDArray[np.float64]] = {
            "mean": weights @ np.array([one.sum() for one in samples]) / sizes,
            "p50": percentile(50),
            "p99": percentile(99),
        }

    def microseconds(self, metric: Metric) -> Estimate:
        return _estimate(self._figures[metric] / 1000)

    def improvement(self, baseline: "Distribution", metric: Metric) -> Estimate:
        """By how many percent this is lower than a baseline from the same rounds."""
        return _estimate(100 * (1 - self._figures[metric] / baseline._figures[metric]))


def _estimate(figures: NDArray[np.float64]) -> Estimate:
    low, high = np.quantile(figures[1:], _TAILS)
    value = figures[0]
    return Estimate(*(round(float(x), 1) for x in (value, min(low, value), max(high, value))))
