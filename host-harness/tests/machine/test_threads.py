# SPDX-License-Identifier: BSD-2-Clause
"""A program ends with its last thread, which need not be its first."""

import dataclasses
import signal

import pytest

from capio.machine import Machine
from capio.trace import Trace

SEGV_PERMISSION = 14


@pytest.fixture(scope="module", params=[1, 2], ids=["1 CPU", "2 CPUs"])
def guest(request, artifacts, with_subject, tmp_path_factory):
    config = dataclasses.replace(with_subject, cpus=request.param)
    with Machine(artifacts, tmp_path_factory.mktemp("threads"), config) as machine:
        yield machine


def holds_windows(guest, process):
    rows = guest.run("cat", "/proc/capio/windows", root=True).check().stdout.splitlines()
    return str(process.pid) in {row.split()[3] for row in rows}


@pytest.mark.parametrize("how", ["exit", "return", "exec"])
@pytest.mark.parametrize("mode", [{}, {"traced": False}, {"hold": True}], ids=str)
def test_the_status_is_the_workers(guest, how, mode):
    process = guest.start("subject", "worker", how, **mode)
    assert process.wait().status == 7
    assert holds_windows(guest, process) == ("hold" in mode)
    process.release()
    assert process.result.status == 7
    assert not holds_windows(guest, process)


@pytest.mark.parametrize("hold", [False, True])
def test_the_workers_fault_has_its_details(guest, hold):
    mark = guest.mark()
    process = guest.start("subject", "worker", "fault", hold=hold)
    result = process.wait()
    assert (result.signal, result.si_code) == (signal.SIGSEGV, SEGV_PERMISSION)
    assert [event.pc for event in Trace(guest.trace(mark)).blocked()] == [result.pc]
    assert holds_windows(guest, process) == hold
    process.release()


def test_a_worker_can_stop_the_program(guest):
    process = guest.start("subject", "worker", "stop")
    process.wait_stopped()
    process.resume()
    assert process.wait().status == 7
