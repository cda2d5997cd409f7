# SPDX-License-Identifier: BSD-2-Clause
"""Each way in which a machine fails has its own error, which names the command."""

import dataclasses
import errno
import gc
import os
import resource
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest

from capio.errors import InputError, TestbedError
from capio.machine import (
    Config,
    DiskFullError,
    EmulatorExitError,
    Machine,
    MachineError,
    PanicError,
    SilenceError,
    probe,
    records,
)
from capio.machine.recorder import Recorder
from capio.trace import TraceError
from capio.trace.spool import Spool

# The waits below would outlast any test run if the failure went unnoticed.
NEVER = 3600


@pytest.fixture
def impatient(boot):
    """A guest that counts as hung sooner than usual, once it has booted."""
    guest = boot(None)
    guest._session._silence = 1.5
    return guest


def test_a_panic_during_a_command_names_it(boot):
    guest = boot(None, memory_mib=64)
    script = "echo 2 > /proc/sys/vm/panic_on_oom; tail /dev/zero"
    with pytest.raises(PanicError, match=r"tail /dev/zero'` to \w+: Out of memory"):
        guest.run("sh", "-c", script, root=True, timeout=NEVER)


def test_a_quiet_guest_is_not_a_silent_one(impatient):
    assert impatient.run("sleep", "3").status == 0


def test_a_hung_guest_is_reported(impatient):
    sleeper = impatient.start("sleep", "9999")
    impatient.qmp("stop")
    with pytest.raises(SilenceError, match="`sleep 9999` to end"):
        sleeper.wait(NEVER)
    with pytest.raises(SilenceError):
        impatient.run("true")


def test_following_tells_a_hung_guest_from_a_quiet_one(impatient):
    sleeper = impatient.start("sleep", "3")
    list(impatient.follow(0, lambda: sleeper.result, "a nap", NEVER))
    impatient.qmp("stop")
    with pytest.raises(SilenceError, match="a sweep"):
        list(impatient.follow(0, lambda: False, "a sweep", NEVER))


def test_a_hung_emulator_is_reported(impatient):
    os.kill(impatient.pid, signal.SIGSTOP)
    with pytest.raises(SilenceError, match="query-status"):
        impatient.qmp("query-status")


def test_the_emulators_death_is_reported(boot):
    guest = boot(None)
    sleeper = guest.start("sleep", "9999")
    os.kill(guest.pid, signal.SIGKILL)
    with pytest.raises(EmulatorExitError, match=r"signal 9 \(Killed\) while .* `sleep 9999`"):
        sleeper.wait(NEVER)


@pytest.mark.parametrize("level", ["all", "none"])
@pytest.mark.parametrize("number", [signal.SIGABRT, signal.SIGTERM])
def test_an_end_after_the_last_wait_is_reported(artifacts, snapshots, tmp_path, level, number):
    guest = Machine(artifacts, tmp_path, Config(log_level=level), snapshots)
    with pytest.raises(EmulatorExitError), guest:
        os.kill(guest.pid, number)


def test_an_abort_while_the_trace_is_written_is_reported(
    artifacts, snapshots, tmp_path, monkeypatch
):
    guest = Machine(artifacts, tmp_path, Config(), snapshots)
    monkeypatch.setattr(Spool, "save", lambda *_: os.kill(guest.pid, signal.SIGABRT))
    with pytest.raises(EmulatorExitError, match="Aborted"), guest:
        pass


def test_the_log_is_not_missed_once_the_trace_has_replaced_it(
    artifacts, snapshots, tmp_path, monkeypatch
):
    """The watch for a cut log is due in every wait here, and a wait follows the saving."""
    monkeypatch.setattr("capio.machine.session._REPEAT_SECONDS", -1)
    save = Recorder.save
    guest = Machine(artifacts, tmp_path, Config(), snapshots)
    monkeypatch.setattr(Recorder, "save", lambda self: (save(self), guest.serve(bool, "", 0.3)))
    with guest:
        pass
    assert (tmp_path / "trace.jsonl").exists()


def test_a_failure_is_raised_by_check_once(boot):
    guest = boot(None)
    guest.check()
    os.kill(guest.pid, signal.SIGABRT)
    with pytest.raises(EmulatorExitError, match="Aborted"):
        guest.check()
    guest.check()


def test_a_record_without_an_end_is_refused():
    with pytest.raises(MachineError, match="record of more than 32,768 bytes"):
        list(records.take(bytearray(40_000)))


@pytest.mark.parametrize("spare", [0, 1, 2, 4, 8, 15, 17])
def test_a_host_without_descriptors_is_named(artifacts, tmp_path, spare):
    """Each number of them runs out at another step of the start."""
    (tmp_path / "qemu").symlink_to(artifacts.qemu)  # so that it is probed anew
    built = dataclasses.replace(artifacts, qemu=tmp_path / "qemu")
    gc.collect()
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    with open(os.devnull) as null, ExitStack() as stack:  # noqa: PTH123
        highest = max(map(int, os.listdir("/proc/self/fd")))  # noqa: PTH208
        while (last := os.dup(null.fileno())) <= highest:
            stack.callback(os.close, last)
        os.close(last)
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, before)
        resource.setrlimit(resource.RLIMIT_NOFILE, (last + spare, before[1]))
        with pytest.raises(TestbedError, match="ulimit -n"):
            Machine(built, tmp_path / "logs").__enter__()


def test_a_host_without_processes_is_named(artifacts, tmp_path, monkeypatch):
    """Root is not held to `ulimit -u`, so this stands in for it."""

    def fork(*arguments, **keywords):
        raise OSError(errno.EAGAIN, os.strerror(errno.EAGAIN))

    (tmp_path / "qemu").symlink_to(artifacts.qemu)
    monkeypatch.setattr("subprocess.Popen", fork)
    with pytest.raises(TestbedError, match="ulimit -u"):
        probe(tmp_path / "qemu")


def test_an_emulator_that_cannot_be_loaded_is_the_hosts_failure(tmp_path):
    path = tmp_path / "qemu"
    path.write_text("#!/bin/sh\necho error while loading shared libraries; exit 127")
    path.chmod(0o755)
    with pytest.raises(TestbedError, match="while loading shared libraries"):
        probe(path)


def test_an_emulator_that_will_not_start_is_quoted(boot):
    with pytest.raises(EmulatorExitError, match=r"(?s)exited with status 1.*no-such-device"):
        boot(None, qemu_args=["-device", "no-such-device"])


@pytest.mark.parametrize("typed", [b"two wrds", b"'an open quote\n", b"exit\n", b"\x03\x04"])
def test_nothing_on_the_console_changes_a_command(boot, typed):
    guest = boot(None)
    guest.terminal.press(typed)
    assert guest.run("echo", "two words").stdout == "two words\n"


def test_a_lost_log_is_an_error_and_leaves_no_trace(artifacts, tmp_path):
    with pytest.raises(TraceError, match="cannot read"), Machine(artifacts, tmp_path, Config()):
        (tmp_path / "raw.log").unlink()
    assert not (tmp_path / "trace.jsonl").exists()


@pytest.mark.access_log
def test_a_cut_log_is_noticed_while_nothing_reads_it(artifacts, snapshots, tmp_path):
    def sleep():
        with Machine(artifacts, tmp_path, Config(), snapshots) as guest:
            os.truncate(tmp_path / "raw.log", 0)
            guest.run("sleep", "9999", timeout=NEVER)

    with pytest.raises(TraceError, match="was cut while it was being written"):
        sleep()


def test_a_console_log_without_room_is_a_full_disk(boot, monkeypatch):
    """This one needs no right to mount a file system, as the test of `capio run` does."""
    real = Path.open

    def opened(path, *arguments, **keywords):
        full = path.name == "console.log" and arguments == ("w",)
        return real(Path("/dev/full") if full else path, *arguments, **keywords)

    monkeypatch.setattr(Path, "open", opened)
    with pytest.raises(DiskFullError, match="the disk is full"):
        boot(None)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("#!/bin/sh\necho hello", "not a Morello emulator: it is not QEMU"),
        ("#!/bin/sh\necho QEMU emulator version 8.1; echo max", "QEMU 8.1 has no `morello` CPU"),
        ("no program at all", "cannot run the emulator .*: Exec format error"),
    ],
)
def test_other_programs_are_not_taken_for_the_emulator(tmp_path, script, message):
    path = tmp_path / "qemu"
    path.write_text(script)
    path.chmod(0o755)
    with pytest.raises(InputError, match=message):
        probe(path)


@pytest.mark.parametrize(("name", "message"), [("absent", "No such file"), (".", "denied")])
def test_an_emulator_must_be_a_program(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        probe(tmp_path / name)
