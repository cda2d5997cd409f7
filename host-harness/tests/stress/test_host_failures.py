# SPDX-License-Identifier: BSD-2-Clause
"""A host that cannot keep logs or results has failed, and has found nothing about the guest."""

import errno
from pathlib import Path
from types import SimpleNamespace

import pytest

from capio import report, services
from capio.machine import DiskFullError, LimitError, SilenceError, space
from capio.scenarios import Outcome
from capio.stress.parts import cut_short
from capio.stress.soak import Soak
from capio.trace import TraceError


def raising(error):
    def fail(*arguments, **keywords):
        raise error

    return fail


@pytest.mark.parametrize(("full", "outcome"), [(False, Outcome.FAILED), (True, Outcome.ERROR)])
def test_silence_is_a_finding_unless_the_disk_is_full(tmp_path, monkeypatch, full, outcome):
    monkeypatch.setattr(space, "_is_full", lambda directory: full)
    monkeypatch.setattr(services, "start", raising(SilenceError("silent")))
    verdict = Soak(services.Stack.RAW, 1).run(SimpleNamespace(directory=tmp_path), None)
    assert (verdict.outcome, "the disk is full" in verdict.reason) == (outcome, full)


@pytest.mark.parametrize("error", [TraceError("cannot write"), LimitError("the log is full")])
def test_a_log_that_cannot_be_kept_is_no_finding(tmp_path, error):
    assert cut_short(error, SimpleNamespace(directory=tmp_path)).outcome is Outcome.ERROR


def test_no_room_for_the_results_folder_is_the_testbeds_failure(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "mkdir", raising(OSError(errno.ENOSPC, "No space left on device")))
    with pytest.raises(DiskFullError) as raised, report.claim(tmp_path / "out"):
        pass
    assert raised.value.exit_status == 3
