# SPDX-License-Identifier: BSD-2-Clause
"""Latency figures, with intervals over rounds, each of which has guests of its own.

The samples of one boot are not independent: they share the placement of the emulator's code and
memory, a host core, and that minute's load. So each round gives just one figure.
"""

import itertools
import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, get_args

from msgspec import Struct

from capio.evaluation.model import Block, Rounds, Server
from capio.rounds import Estimate, ratios

Metric = Literal["mean", "p50", "p99"]
METRICS: tuple[Metric, ...] = get_args(Metric)

# On average the slowest of 50 samples lies as far out as the p99 of 100 does.
_SAMPLES_FOR_P99 = 50
_FEWEST_BATCHES = 4


class Latency(Struct, frozen=True):
    """One server in one setting."""

    samples: int
    lost: int
    microseconds: dict[Metric, Estimate]
    percent_lower: dict[Metric, Estimate] | None
    """Against the kernel, which itself has none."""


def summarise(rounds: Rounds) -> dict[Server, Latency]:
    """Each server's figures. All have as many samples, and no round is empty."""
    found = {
        server: {metric: _figures(blocks, metric) for metric in METRICS}
        for server, blocks in rounds.items()
    }
    return {
        server: Latency(
            samples=sum(len(block.nanoseconds) for block in rounds[server]),
            lost=sum(block.lost for block in rounds[server]),
            microseconds={m: Estimate.of(figures[m]).map(lambda ns: ns / 1000) for m in METRICS},
            percent_lower=None
            if server is Server.KERNEL
            else _lower(figures, found[Server.KERNEL]),
        )
        for server, figures in found.items()
    }


def pool(settings: Iterable[Rounds]) -> Rounds:
    """Several settings as one, round by round."""
    chosen = list(settings)
    return {
        server: [_joined(blocks) for blocks in zip(*(one[server] for one in chosen), strict=True)]
        for server in chosen[0]
    }


def _joined(blocks: Sequence[Block]) -> Block:
    return Block([n for b in blocks for n in b.nanoseconds], sum(b.lost for b in blocks))


def _lower(
    ours: Mapping[Metric, list[float]], baseline: Mapping[Metric, list[float]]
) -> dict[Metric, Estimate]:
    paired = {metric: Estimate.of(ratios(ours[metric], baseline[metric])) for metric in METRICS}
    return {metric: one.map(lambda ratio: 100 * (1 - ratio)) for metric, one in paired.items()}


def _figures(blocks: Sequence[Block], metric: Metric) -> list[float]:
    if metric == "mean":
        return [statistics.fmean(block.nanoseconds) for block in blocks]
    if metric == "p50":
        return [_percentile(block, 50) for block in blocks]
    return [_percentile(batch, 99) for batch in _batches(blocks)]


def _batches(blocks: Sequence[Block]) -> list[Block]:
    """Rounds that are too short for a p99 are joined with their neighbours."""
    enough = sum(len(block.nanoseconds) for block in blocks) // _SAMPLES_FOR_P99
    count = min(len(blocks), max(enough, _FEWEST_BATCHES))
    edges = (len(blocks) * number // count for number in range(count + 1))
    return [_joined(blocks[start:end]) for start, end in itertools.pairwise(edges)]


def _percentile(block: Block, percent: int) -> float:
    """By nearest rank."""
    return sorted(block.nanoseconds)[math.ceil(len(block.nanoseconds) * percent / 100) - 1]
