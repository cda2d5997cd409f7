# SPDX-License-Identifier: BSD-2-Clause
"""Whatever a guest fills, it is ended soon, the error says what that was, and nothing passes."""

import dataclasses
import os
import re
import resource
import select
from pathlib import Path

import pytest

from capio.errors import InputError
from capio.machine import DeadlineError, LimitError, Limits, Machine, Result, recorder
from capio.machine.excerpt import tail
from capio.machine.limits import MIB, in_units

NEVER = 3600
FOREVER = "-1"
POLLING = r"The log ends with [\d,]+ reads of STATUS \(bar0\+0x8\)"


def ends_by_itself(guest):
    """Whether the emulator goes while the harness serves nothing."""
    pidfd = os.pidfd_open(guest.pid)
    try:
        return bool(select.select([pidfd], [], [], 120)[0])
    finally:
        os.close(pidfd)


@pytest.mark.parametrize(
    ("name", "argv", "words"),
    [
        (
            "log",
            ("subject", "poll", FOREVER),
            rf"raw\.log reached the limit of 4 MiB .*\n{POLLING}",
        ),
        ("capture", ("subject", "flood", FOREVER), r"(?s)wire\.pcap reached .* DMA reads of tx-"),
        ("frames", ("subject", "flood", FOREVER), "the frames that nothing has received reached"),
        ("output", ("yes",), "the output of `yes` reached the limit of 4 MiB"),
        ("output", ("sh", "-c", "tr '\\0' x </dev/zero >&2"), "the output of `sh -c"),
    ],
)
def test_a_runaway_is_ended_at_its_limit(new_machine, name, argv, words):
    with new_machine(limits=Limits(**{name: 4 * MIB})) as guest:
        with pytest.raises(LimitError, match=words) as caught:
            guest.run(*argv, timeout=NEVER)
        assert ends_by_itself(guest)
        with pytest.raises(LimitError):
            guest.run("true")
        with pytest.raises(LimitError):
            guest.poll()
    assert f"`Limits.{name}`" in str(caught.value)
    assert len(str(caught.value)) < 3000
    assert not (guest.directory / "trace.jsonl").exists()


def test_the_console_has_a_limit(new_machine):
    with (
        new_machine(limits=Limits(console=64 << 10)) as guest,
        pytest.raises(LimitError, match=r"console\.log reached") as caught,
    ):
        guest.run("sh", "-c", "tr '\\0' x </dev/zero >/dev/console", root=True, timeout=NEVER)
    assert len(str(caught.value)) < 3000


@pytest.mark.access_log
def test_the_emulators_messages_have_a_limit(new_machine):
    guest = new_machine(limits=Limits(messages=MIB), qemu_args=["-trace", "e1000e_core_read"])
    with pytest.raises(LimitError, match=r"emulator\.log reached"), guest:
        guest.run("subject", "poll", FOREVER, timeout=NEVER)


def test_windows_have_a_limit(new_machine):
    with new_machine(limits=Limits(windows=2)) as guest, pytest.raises(LimitError, match="windows"):
        guest.run("subject", "poll", "1")


def test_a_guest_is_ended_while_nothing_waits_for_it(new_machine):
    def look_away():
        with new_machine(limits=Limits(log=4 * MIB)) as guest:
            guest.keeps_trace = False
            guest.start("sh", "-c", "sleep 1; subject poll -1")
            assert ends_by_itself(guest)

    with pytest.raises(LimitError, match=POLLING):
        look_away()


def test_a_program_that_passes_a_limit_and_exits_at_once_is_no_pass(new_machine, monkeypatch):
    monkeypatch.setattr("capio.machine.watchdog._PERIOD_SECONDS", NEVER)
    guest = new_machine(limits=Limits(log=MIB))
    guest.keeps_trace = False
    with pytest.raises(LimitError, match=r"raw\.log"), guest:
        guest.run("subject", "poll", "20000").check()


def test_output_is_whole_up_to_its_limit(new_machine):
    with new_machine(limits=Limits(output=1000)) as guest:
        for _ in range(2):
            assert guest.run("head", "-c", "999", "/dev/zero").stdout == "\0" * 999
        with pytest.raises(LimitError):
            guest.run("head", "-c", "1000", "/dev/zero")


def test_frames_that_are_received_do_not_count(new_machine):
    with new_machine(limits=Limits(frames=MIB)) as guest:
        for _ in range(3):
            guest.run("subject", "flood", "600").check()
            assert {len(guest.receive()) for _ in range(600)} == {1500}


def test_the_hosts_own_limit_on_files_is_named(new_machine):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (32 * MIB, before[1]))
    try:
        with (
            new_machine(log_level="all") as guest,
            pytest.raises(LimitError, match=rf"32 MiB, the host's `ulimit -f`\n{POLLING}"),
        ):
            guest.run("subject", "poll", FOREVER, timeout=NEVER)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_the_emulator_cannot_fill_the_disk_while_the_harness_is_suspended(new_machine):
    with new_machine() as guest:
        assert 0 < resource.prlimit(guest.pid, resource.RLIMIT_FSIZE)[0] <= Limits().capture


def test_an_unmodified_emulator_has_the_same_limit(stock, with_subject, tmp_path):
    config = dataclasses.replace(with_subject, limits=Limits(log=32 * MIB))
    with Machine(stock, tmp_path, config) as guest:
        assert not guest.emulator.has_access_log
        with pytest.raises(LimitError, match=POLLING):
            guest.run("subject", "poll", FOREVER, timeout=NEVER)


def test_a_missed_deadline_names_the_register_and_leaves_the_log_undecoded(new_machine):
    with new_machine() as guest:
        poller = guest.start("subject", "poll", FOREVER)
        guest.wait_for(lambda: guest.flooded, "a flood", NEVER)
        with pytest.raises(DeadlineError, match=rf"after 0\.1 s\n{POLLING}"):
            poller.wait(0.1)
        assert {event.register for event in guest.last_events()} == {"STATUS"}
    assert (guest.directory / "raw.log").exists()
    assert not (guest.directory / "trace.jsonl").exists()


def test_a_missed_deadline_of_a_quiet_guest_keeps_its_trace(new_machine):
    with new_machine() as guest, pytest.raises(DeadlineError) as caught:
        guest.run("sleep", "99", timeout=0.1)
    assert not guest.emulator.has_access_log or "log ends" not in str(caught.value)
    assert (guest.directory / "trace.jsonl").exists()


def test_a_guest_stands_still_while_the_harness_catches_up(new_machine, monkeypatch):
    monkeypatch.setattr(recorder, "_BEHIND_EVENTS", 100)
    with new_machine() as guest:
        guest.keeps_trace = False
        log = guest.directory / "raw.log"
        guest.start("subject", "poll", FOREVER)
        guest.wait_for(lambda: log.stat().st_size > 4 * MIB, "a backlog", NEVER)
        events = guest.events()
        next(events)
        assert os.waitid(os.P_PID, guest.pid, os.WSTOPPED | os.WNOWAIT).si_code == os.CLD_STOPPED
        assert sum(event.register == "STATUS" for event in events) > 1000
        assert os.waitid(os.P_PID, guest.pid, os.WSTOPPED | os.WNOHANG) is None


def test_following_a_poller_keeps_its_timeout(new_machine):
    with new_machine() as guest:
        guest.start("subject", "poll", FOREVER)
        guest.wait_for(guest.polling, "the polling to begin", NEVER)
        with pytest.raises(DeadlineError, match=POLLING):
            sum(1 for _ in guest.follow(0, lambda: False, "nothing", 1))
        guest.keeps_trace = False


def test_long_output_makes_a_short_message():
    text = "first" + "x" * (16 * MIB) + "last"
    for message in str(Result(command="a", status=1, stdout=text, stderr="why")), tail("End", text):
        assert len(message) < 5000
        assert "last" in message
    assert re.search("(?s)first.*why", str(Result(command="a", stdout=text, stderr="why")))


@pytest.mark.parametrize("value", [0, -1, 1.5, "1G", None, 1 << 70])
def test_a_limit_is_a_positive_number(value):
    with pytest.raises(InputError, match="the limit `log`"):
        Limits(log=value)


def test_a_longer_run_gets_larger_files_and_no_more_memory():
    assert Limits(log=5, capture=7).times(3) == Limits(log=15, capture=21)
    assert Limits().times(10**12).capture == 1 << 60


def test_the_manual_states_each_limit():
    page = (Path(__file__).parents[3] / "docs/reference/limits.md").read_text()
    for name, value in dataclasses.asdict(Limits()).items():
        shown = f"{value:,}" if name == "windows" else in_units(value)
        assert re.search(rf"^\| `{name}` \|.*\| {shown} \|", page, re.MULTILINE), name
