# SPDX-License-Identifier: BSD-2-Clause

import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from capio.evaluation import targets
from capio.evaluation.counts import Counts
from capio.evaluation.model import Block, Server, pool, summarise
from capio.evaluation.safety import Safety, Variant
from capio.evaluation.statistics import Distribution, Estimate


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.lists(st.integers(1, 500), min_size=1, max_size=60), min_size=1, max_size=6))
def test_figures_are_those_of_all_the_samples(rounds):
    found = Distribution([[1000 * n for n in one] for one in rounds])
    ordered = sorted(n for one in rounds for n in one)
    for metric, percent in (("p50", 50), ("p99", 99)):
        estimate = found.microseconds(metric)
        assert estimate.value == ordered[math.ceil(len(ordered) * percent / 100) - 1]
        assert ordered[0] <= estimate.low <= estimate.value <= estimate.high <= ordered[-1]
    assert found.microseconds("mean").value == pytest.approx(sum(ordered) / len(ordered), abs=0.051)


def test_intervals_cover_the_true_improvement_about_as_often_as_they_claim():
    chance = random.Random(1)

    def sample(scale):
        rounds = [[int(scale * chance.expovariate(1)) for _ in range(50)] for _ in range(20)]
        return Distribution(rounds)

    found = [sample(60_000).improvement(sample(100_000), "p50") for _ in range(60)]
    assert sum(one.low <= 40 <= one.high for one in found) >= 51
    assert max(one.high - one.low for one in found) < 25


def test_a_slow_round_widens_the_interval_but_cancels_in_a_ratio():
    speeds = [1, 1, 1, 2, 3, 5]
    kernel = Distribution([[100_000 * speed] * 500 for speed in speeds])
    ours = Distribution([[25_000 * speed] * 500 for speed in speeds])
    alone = kernel.microseconds("mean")
    assert alone.high - alone.low > 100  # 3,000 independent samples would give about 10
    assert ours.improvement(kernel, "mean") == Estimate(75, 75, 75)


def rounds(lost=0, **microseconds):
    return {Server[name]: [Block([1000 * n] * 5, lost)] * 3 for name, n in microseconds.items()}


def test_pooling_keeps_every_sample_and_loss():
    found = summarise(pool([rounds(1, KERNEL=100, RAW=10), rounds(1, KERNEL=300, RAW=30)]))
    assert (found[Server.RAW].samples, found[Server.RAW].lost) == (30, 6)
    assert found[Server.KERNEL].microseconds["mean"].value == 200
    assert found[Server.RAW].percent_lower["p99"].value == 90


@pytest.mark.parametrize(
    ("ours", "noise", "verdict"),
    [
        ((60, 50, 70), 5, "holds"),
        ((60, 49, 70), 5, "unclear"),
        ((45, 30, 55), 5, "unclear"),
        ((60, 55, 70), -58, "unclear"),
        ((40, 30, 49), 5, "missed"),
    ],
)
def test_a_target_holds_only_beyond_doubt(ours, noise, verdict):
    assert targets.judge(Estimate(*ours), Estimate(noise, noise, noise), 50) == verdict


@pytest.mark.parametrize("loser", [Server.RAW, Server.KERNEL])
def test_a_lost_datagram_on_either_side_leaves_a_target_unclear(loser):
    case = rounds(KERNEL=100, TWIN=100, RAW=10, LWIP=10)
    case[loser][0] = Block(case[loser][0].nanoseconds, 2)
    raw = targets.assess({(0, 64): case}, {}, {}, None)[0]
    assert (raw.verdict, raw.ours) == ("unclear", "90% lower (90 to 90), 2 lost")


def test_each_target_takes_its_own_cases_and_the_worst_payload():
    echo = {
        (0, 64): rounds(KERNEL=100, TWIN=102, RAW=40, LWIP=60),
        (0, 1472): rounds(KERNEL=200, TWIN=204, RAW=120, LWIP=400),
        (5000, 64): rounds(KERNEL=900, TWIN=900, RAW=900, LWIP=900),
    }
    memcached = {
        ("tcp", "A"): rounds(KERNEL=100, TWIN=100, LWIP=50),
        ("udp", "A"): rounds(KERNEL=100, TWIN=100, LWIP=110),
    }

    def cost(instructions, calls=0):
        return Counts(instructions, calls, 0, 2)

    counts = {"kernel/64": cost(6000), "raw/64": cost(300)}
    counts |= {"kernel/1472": cost(9000), "raw/1472": cost(1000, calls=1)}
    safety = Safety(
        Variant({64: cost(104), 1472: cost(1010)}, []),
        Variant({64: cost(100), 1472: cost(1000)}, []),
        0.1,
    )
    found = targets.assess(echo, memcached, counts, safety)
    assert [(one.value, one.verdict) for one in found] == [
        (40, "missed"),
        (40, "holds"),
        (50, "holds"),
        (-10, "missed"),
        (4, "holds"),
        (9, "missed"),
        (1, "missed"),
    ]
    assert found[0].noise_floor == "2% higher (2 to 2)"
    assert [one.verdict for one in targets.assess({}, {}, {}, None)] == ["not measured"] * 7
