# SPDX-License-Identifier: BSD-2-Clause
"""An unprivileged program finds what it would on any Linux, and the host's date."""

import time

import pytest

from capio.machine import Config, Machine, requests
from capio.machine.saved import SavedSnapshots


@pytest.mark.parametrize(
    ("script", "stdout", "stderr"),
    [
        ("echo a >/dev/stdout; echo b >/dev/stderr", "a\n", "b\n"),
        ("echo a >/dev/fd/1; echo b >/dev/fd/2", "a\n", "b\n"),
        ("cat /dev/stdin; echo a | cat /dev/stdin", "a\n", ""),
        ("for d in /tmp /dev/shm; do echo a >$d/f; cat $d/f; rm $d/f; done", "a\na\n", ""),
        ("for d in urandom random zero; do head -c 9 /dev/$d | wc -c; done", "9\n9\n9\n", ""),
        ("hostname -i", "127.0.0.1\n", ""),
    ],
)
def test_the_usual_files_work(shared_machine, script, stdout, stderr):
    result = shared_machine.run("sh", "-ec", script).check()
    assert (result.stdout, result.stderr) == (stdout, stderr)


def test_loopback_shared_memory_and_terminals_work(new_machine):
    with new_machine() as guest:
        assert guest.run("subject", "basics").check().stdout == "back\n"


def test_output_in_an_enlarged_pipe_is_not_lost(new_machine):
    with new_machine() as guest:
        assert guest.run("subject", "large-pipe").check().stdout == "x" * (1 << 20)


def assert_has_the_date(guest):
    before = time.time()
    # It lags by the time that the date took to arrive, which a busy host stretches.
    assert before - 30 < int(guest.run("date", "+%s").stdout) <= time.time()


def test_a_booted_guest_has_the_hosts_date(boot):
    assert_has_the_date(boot(None, log_level="none"))


@pytest.mark.access_log
def test_an_old_snapshot_gets_todays_date_and_its_own_random_numbers(
    artifacts, tmp_path, monkeypatch
):
    def new():
        saved = SavedSnapshots(tmp_path / "snapshots", warm=0)
        return Machine(artifacts, tmp_path / "logs", Config(memory_mib=96), saved)

    with monkeypatch.context() as long_ago:
        long_ago.setattr(requests.time, "time_ns", lambda: 10**18)
        with new() as guest:
            assert guest.run("date", "+%Y").stdout == "2001\n"
    randoms = set()
    for _ in range(2):
        with new() as guest:
            assert guest.origin == "restored"
            randoms.add(guest.run("cat", "/proc/sys/kernel/random/uuid").check().stdout)
            assert_has_the_date(guest)
    assert len(randoms) == 2
