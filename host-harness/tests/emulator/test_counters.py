# SPDX-License-Identifier: BSD-2-Clause
"""The exact counters, against a program whose counts can be read off its source."""

import time

import pytest
from qemu.qmp import ExecuteError

NIC = ("-device", "e1000e,addr=1,romfile=")
WORK = {"instructions": 221, "system-calls": 1, "interrupts": 1, "mmio": 2}
NOTHING = dict.fromkeys(WORK, 0)


def when(qmp, condition):
    deadline = time.monotonic() + 60
    while not condition(values := qmp("query-counters")):
        assert time.monotonic() < deadline, values
    return values


def idle(qmp, calls=0):
    return when(qmp, lambda values: values["idle"] and values["system-calls"] >= calls)


def since(before, after):
    return {name: after[name] - before[name] for name in WORK}


def work_once(qmp):
    before = idle(qmp)
    qmp("counters-advance-clock", nanoseconds=1000)
    return since(before, idle(qmp, before["system-calls"] + 1))


@pytest.fixture
def qmp(board):
    qmp = board.monitor("counted", *NIC, "-S")
    qmp("counters-start")
    qmp("cont")
    return qmp


def test_counts_are_exact(qmp):
    assert [work_once(qmp) for _ in range(20)] == [WORK] * 20


def test_spinning_counts_for_nothing_and_the_clock_stands_even_across_a_pause(qmp):
    before = idle(qmp)
    time.sleep(0.05)
    qmp("stop")
    qmp("cont")
    time.sleep(0.05)
    assert since(before, idle(qmp)) == NOTHING


def test_counting_can_start_on_code_that_has_run(qmp):
    work_once(qmp)
    qmp("counters-stop")
    time.sleep(0.05)
    qmp("counters-start")
    assert work_once(qmp) == WORK


def test_a_loop_without_a_hint_is_work(board):
    qmp = board.monitor("hold")
    qmp("counters-start")
    assert not when(qmp, lambda values: values["instructions"] > 100_000)["idle"]


@pytest.mark.parametrize("options", [("-smp", "2"), ("-icount", "0")])
def test_what_cannot_be_counted_is_refused(board, options):
    qmp = board.monitor("hold", "-S", *options)
    with pytest.raises(ExecuteError, match="need one CPU, and no -icount"):
        qmp("counters-start")
    for command in ("query-counters", "counters-stop"):
        with pytest.raises(ExecuteError, match="the counters are off"):
            qmp(command)
    with pytest.raises(ExecuteError, match="the counters are off"):
        qmp("counters-advance-clock", nanoseconds=1)
