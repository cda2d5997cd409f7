# SPDX-License-Identifier: BSD-2-Clause
"""Verdicts, from figures that are made up."""

import pytest

from capio.evaluation import targets
from capio.evaluation.counts import Counts
from capio.evaluation.model import Block, Server
from capio.evaluation.safety import Safety, Variant
from capio.rounds import Estimate


def rounds(lost=0, **microseconds):
    return {Server[name]: [Block([1000 * n] * 5, lost)] * 3 for name, n in microseconds.items()}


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


def cost(instructions, calls=0):
    return Counts(instructions, calls, 0, 2)


def test_each_timed_target_takes_its_own_cases_and_its_own_server():
    echo = {
        (0, 64): rounds(KERNEL=100, TWIN=102, RAW=40, LWIP=60, RAW_PURECAP=50, LWIP_PURECAP=80),
        (0, 1472): rounds(KERNEL=200, TWIN=204, RAW=120, LWIP=400, RAW_PURECAP=90, LWIP_PURECAP=9),
        (5000, 64): rounds(KERNEL=900, TWIN=900, RAW=900, LWIP=900, RAW_PURECAP=9, LWIP_PURECAP=9),
    }
    memcached = {
        ("tcp", "A"): rounds(KERNEL=100, TWIN=100, LWIP=50, LWIP_PURECAP=75),
        ("udp", "A"): rounds(KERNEL=100, TWIN=100, LWIP=110, LWIP_PURECAP=65),
    }
    found = [one for one in targets.assess(echo, memcached, {}, None) if one.interval]
    assert [(one.value, one.verdict) for one in found] == [
        *[(40, "missed"), (40, "holds"), (50, "holds"), (-10, "missed")],
        *[(55, "holds"), (20, "missed"), (25, "missed"), (35, "holds")],
    ]
    assert found[0].noise_floor == "2% higher (2 to 2)"


def test_each_exact_target_takes_its_worst_request():
    counts = {
        **{"kernel/1": cost(6000), "raw/1": cost(300), "raw-purecap/1": cost(301)},
        **{"kernel/1472": cost(9000), "raw/1472": cost(400, 1), "raw-purecap/1472": cost(400)},
        **{"lwip/64": cost(1000), "lwip-purecap/64": cost(1100)},
        **{"lwip/tcp-64": cost(2000), "lwip-purecap/tcp-64": cost(2400)},
        **{"lwip/get-udp-16": cost(5000), "lwip-purecap/get-udp-16": cost(5000, 2)},
        **{"lwip/set-tcp-1024": cost(5000), "lwip-purecap/set-tcp-1024": cost(6005)},
    }
    slices, pointers, purecap = (
        Variant({64: cost(small), 1472: cost(large)}, [])
        for small, large in ((105, 1010), (100, 1000), (99, 1051))
    )
    found = targets.assess({}, {}, counts, Safety(slices, pointers, 0.1, purecap))
    assert [(one.ours, one.verdict) for one in found if one.value is not None] == [
        ("5.0% more, at 64 bytes", "holds"),
        ("20.0 times fewer, at 1 byte", "holds"),
        ("1, at 1,472 bytes", "missed"),
        ("0", "holds"),
        ("5.1% more, at 1,472 bytes", "missed"),
        ("19.9 times fewer, at 1 byte", "missed"),
        ("0", "holds"),
        ("2, UDP get at 16 bytes", "missed"),
        ("1.200 times, TCP at 64 bytes", "holds"),
        ("1.201 times, TCP set at 1,024 bytes", "missed"),
    ]


def test_what_was_not_measured_has_no_verdict():
    found = targets.assess({}, {}, {"kernel/64": cost(6000)}, None)
    assert [one.verdict for one in found] == ["not measured"] * 18
    assert len({one.name for one in found}) == 18
