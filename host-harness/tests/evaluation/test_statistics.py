# SPDX-License-Identifier: BSD-2-Clause

"""Intervals over boots, on synthetic times whose truth is known."""

import math
import random

import pytest

from capio.evaluation.model import Block, Server
from capio.evaluation.statistics import METRICS, pool, summarise
from capio.rounds import Estimate, student_t


@pytest.mark.parametrize(
    ("freedom", "point"),
    [(1, 12.706), (2, 4.303), (3, 3.182), (4, 2.776), (15, 2.131), (120, 1.98)],
)
def test_students_points_are_those_of_the_tables(freedom, point):
    assert student_t(freedom) == pytest.approx(point, abs=0.0005)


def test_an_estimate_is_symmetric_in_ratios():
    found = Estimate.of([10, 100, 1000])
    assert found.value == pytest.approx(100)
    assert found.high / 100 == pytest.approx(100 / found.low)
    assert math.log10(found.high / 100) == pytest.approx(4.303 / math.sqrt(3), abs=0.001)


def usual_boot(chance):
    return chance.lognormvariate(0, 0.1)


def sometimes_slow_boot(chance):
    return chance.lognormvariate(0, 0.05) * (1.6 if chance.random() < 0.1 else 1)


def simulate(chance, boots, samples, boot_speed):
    """A run in which raw is 40% lower. The host drifts, each boot has its own speed, and times have
    a long tail."""
    found = {Server.KERNEL: [], Server.RAW: []}
    for _ in range(boots):
        host = chance.lognormvariate(0, 0.2)
        for blocks, scale in zip(found.values(), (100_000, 60_000), strict=True):
            base = scale * host * boot_speed(chance)
            times = [int(base * (1 + 0.2 * chance.expovariate(1) ** 2)) for _ in range(samples)]
            blocks.append(Block(times, 0))
    return summarise(found)[Server.RAW].percent_lower


@pytest.mark.parametrize("boot_speed", [usual_boot, sometimes_slow_boot])
@pytest.mark.parametrize(("boots", "samples"), [(16, 60), (16, 18), (4, 60)])
def test_intervals_cover_the_truth_as_often_as_they_claim(boots, samples, boot_speed):
    chance = random.Random(1)
    runs = [simulate(chance, boots, samples, boot_speed) for _ in range(300)]
    for metric in METRICS:
        found = [run[metric] for run in runs]
        # One standard error of this share is 1.3%.
        assert 0.915 <= sum(one.low <= 40 <= one.high for one in found) / len(found) <= 0.99
        agreeing = sum(map(Estimate.overlaps, found[::2], found[1::2]))
        assert agreeing >= 0.97 * len(found) / 2


def test_drift_widens_an_interval_but_cancels_in_a_ratio():
    speeds = [1, 1, 1, 2, 3, 5]
    found = summarise(
        {
            server: [Block([time * speed] * 500, 0) for speed in speeds]
            for server, time in ((Server.KERNEL, 100_000), (Server.RAW, 25_000))
        }
    )
    alone = found[Server.KERNEL].microseconds["mean"]
    assert alone.high - alone.low > 100  # 3,000 independent samples would give about 10
    assert found[Server.RAW].percent_lower["mean"] == Estimate(75, 75, 75)


def test_percentiles_are_by_nearest_rank():
    block = Block([1000 * n for n in range(200, 0, -1)], 0)
    found = summarise({Server.KERNEL: [block, block]})[Server.KERNEL].microseconds
    assert [found[metric].value for metric in METRICS] == [100.5, 100, 198]


def test_short_rounds_are_joined_for_a_p99():
    blocks = [Block([1000] * 12 + [slowest], 0) for slowest in (1000, 9000, 1000, 1000) * 4]
    assert summarise({Server.KERNEL: blocks})[Server.KERNEL].microseconds["p99"] == Estimate(
        9, 9, 9
    )


def test_pooling_keeps_every_sample_and_loss():
    settings = [{Server.KERNEL: [Block([time] * 5, 1)] * 3} for time in (100_000, 300_000)]
    found = summarise(pool(settings))[Server.KERNEL]
    assert (found.samples, found.lost, found.microseconds["mean"].value) == (30, 6, 200)
