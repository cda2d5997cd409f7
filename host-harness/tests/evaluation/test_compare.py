# SPDX-License-Identifier: BSD-2-Clause
"""The performance gate."""

import pytest
from msgspec.structs import replace

from capio.evaluation.compare import regressions
from capio.evaluation.counts import Counts

OLD = Counts(instructions=1000, system_calls=0, interrupts=200, mmio=2)


def compared(**changes):
    return regressions({"raw": OLD}, {"raw": replace(OLD, **changes)})


@pytest.mark.parametrize(
    "changes", [{}, {"instructions": 1010}, {"instructions": 500, "interrupts": 0, "mmio": 1}]
)
def test_the_tolerance_and_improvements_pass(changes):
    assert compared(**changes) == []


@pytest.mark.parametrize(
    ("changes", "line"),
    [
        ({"instructions": 1011}, "instructions a packet rose from 1,000 to 1,011 (+1.1%)"),
        ({"system_calls": 1}, "system calls a packet rose from 0 to 1"),
        ({"interrupts": 201}, "interrupts a packet rose from 200 to 201 (+0.5%)"),
        ({"mmio": 3}, "MMIO accesses a packet rose from 2 to 3 (+50.0%)"),
    ],
)
def test_each_count_is_gated(changes, line):
    assert compared(**changes) == [f"raw: {line}"]


@pytest.mark.parametrize("field", ["instructions", "mmio"])
def test_a_count_that_vanished_is_no_improvement(field):
    [line] = compared(**{field: 0})
    assert "new counts" in line
    [line] = regressions({"raw": replace(OLD, **{field: 0})}, {"raw": OLD})
    assert "old counts" in line


def test_what_is_missing_fails_and_what_is_new_passes():
    assert regressions({"raw": OLD, "lwip": OLD}, {"raw": OLD, "kernel": OLD}) == [
        "lwip: it was counted before, and is missing now"
    ]
    assert regressions({}, {"raw": OLD}) == ["the old results hold no counts to compare with"]
