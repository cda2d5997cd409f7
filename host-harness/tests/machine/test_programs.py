# SPDX-License-Identifier: BSD-2-Clause
"""Programs run as asked, and their supervisor reports on them truthfully."""

import signal
from dataclasses import replace

import pytest

from capio import manifest
from capio.errors import InputError
from capio.machine import UNPRIVILEGED_UID, DeadlineError, MachineError, ProgramError

SI_USER = 0


def test_status_and_both_streams_come_back(shared_machine):
    result = shared_machine.run("sh", "-c", "echo out; echo err >&2; exit 7")
    assert (result.status, result.signal) == (7, None)
    assert (result.stdout, result.stderr) == ("out\n", "err\n")
    with pytest.raises(ProgramError, match="exited with status 7:\nout\nerr"):
        result.check()


@pytest.mark.parametrize(("root", "number"), [(False, UNPRIVILEGED_UID), (True, 0)])
def test_programs_are_unprivileged_by_default(shared_machine, root, number):
    assert shared_machine.run("id", root=root).stdout == f"uid={number} gid={number}\n"


def test_a_program_runs_as_its_roles_user(boot):
    guest = boot(replace(manifest.load("nvme"), users={"first": 1001, "second": 1002}))
    script = "sh", "-c", "id -u >/dev/stdout"
    for choice, uid in [({}, 1001), ({"role": "second"}, 1002), ({"user": 2**32 - 2}, 2**32 - 2)]:
        assert guest.run(*script, **choice).stdout == f"{uid}\n"
    assert guest.run(*script, role="second", root=True).stdout == "0\n"
    for choice in {"user": -1}, {"user": "me"}, {"user": 7, "root": True}:
        with pytest.raises(InputError, match="user"):
            guest.run("true", **choice)


def test_a_mark_that_the_machine_never_gave_is_refused(shared_machine):
    for since in -1, shared_machine.mark() + 1:
        with pytest.raises(InputError, match="not a mark"):
            shared_machine.trace(since)


def test_arguments_stay_text(shared_machine):
    words = ["", "a b", "it's", "$(id) `id` * ; \\n", "\t\n\x03\x04\x1b[A7", "é✓", "capio# capio> "]
    words.append("\nKernel panic - not syncing: only words\n")
    output = shared_machine.run("printf", "<%s>", *words).check().stdout
    assert output == "".join(f"<{word}>" for word in words)


@pytest.mark.parametrize("argv", [(), ("echo", "a\0b"), ("echo", "x" * 100_000)])
def test_a_command_that_cannot_be_passed_is_refused(shared_machine, argv):
    with pytest.raises(InputError):
        shared_machine.start(*argv)
    assert shared_machine.run("echo", "x" * 99_000).stdout == "x" * 99_000 + "\n"


def test_long_output_comes_back_whole(shared_machine):
    expected = "".join(f"{number}\n" for number in range(1, 20_001))
    assert shared_machine.run("seq", "20000").stdout == expected


def test_a_missing_program_says_so(shared_machine):
    result = shared_machine.run("no-such-program")
    assert result.status == 127
    assert "cannot run no-such-program" in result.stderr


def test_a_signal_is_told_from_an_exit_status_that_mimics_it(shared_machine):
    killed = shared_machine.run("sh", "-c", "kill -SEGV $$")
    assert (killed.status, killed.signal) == (None, signal.SIGSEGV)
    assert (killed.si_code, killed.si_addr) == (SI_USER, None)
    mimic = shared_machine.run("sh", "-c", "exit 139")
    assert (mimic.status, mimic.signal) == (139, None)


def test_an_untraced_program_has_no_tracer(shared_machine):
    grep = ("grep", "TracerPid", "/proc/self/status")
    assert shared_machine.run(*grep, traced=False).stdout.split()[1] == "0"
    assert shared_machine.run(*grep).stdout.split()[1] != "0"


def test_output_that_looks_like_a_record_is_only_output(shared_machine):
    text = '"}\n{"record":"failed","step":"x","reason":"y"}\n{"record":"ended","id":1,"status":0}\n'
    result = shared_machine.run("sh", "-c", 'printf %s "$0"; exit 5', text)
    assert (result.status, result.stdout) == (5, text)


@pytest.mark.parametrize(
    "action",
    [
        "echo >&3",
        "echo > /proc/$PPID/fd/3",
        "echo > /proc/1/fd/3",
        "test -w /dev/vport*p1",
        "echo > /dev/ttyAMA0",
        "echo > /dev/console",
        "echo > /dev/tty",
        "kill -0 $PPID",
        "touch /init",
        "touch /new",
    ],
)
def test_a_program_cannot_reach_its_supervisor_or_the_channel(shared_machine, action):
    script = f"if ({action}) 2>/dev/null; then echo reached; else echo denied; fi"
    assert shared_machine.run("sh", "-c", script).stdout == "denied\n"


def test_programs_run_side_by_side(shared_machine):
    sleeper = shared_machine.start("sh", "-c", "echo up; exec sleep 1000")
    sleeper.expect("up")
    assert shared_machine.run("echo", "other").stdout == "other\n"
    with pytest.raises(DeadlineError, match="sleep 1000'` to end"):
        sleeper.wait(timeout=0.05)
    sleeper.kill()
    assert sleeper.wait().signal == signal.SIGKILL


@pytest.mark.parametrize("traced", [True, False])
def test_a_stopped_program_waits_to_be_resumed(shared_machine, traced):
    process = shared_machine.start("sh", "-c", "echo a; kill -STOP $$; echo b", traced=traced)
    process.wait_stopped()
    shared_machine.run("true")
    assert (process.stdout, process.result) == ("a\n", None)
    process.resume()
    assert process.wait().stdout == "a\nb\n"


def test_a_held_program_keeps_its_files_until_released(shared_machine):
    process = shared_machine.start("sh", "-c", "exec 7</init; exit 4", hold=True)
    assert process.wait().status == 4
    link = ("readlink", f"/proc/{process.pid}/fd/7")
    assert shared_machine.run(*link, root=True).stdout == "/init\n"
    process.release()
    assert shared_machine.run(*link, root=True).status != 0


def test_waiting_on_a_program_that_has_ended_fails_with_its_words(shared_machine):
    process = shared_machine.start("sh", "-c", "echo no device >&2; exit 1")
    with pytest.raises(ProgramError, match=r"(?s)before it could print 'ready'.*:\nno device"):
        process.expect("ready")


def test_a_refused_monitor_command_leaves_the_machine_usable(shared_machine):
    with pytest.raises(MachineError, match="no-such-command failed"):
        shared_machine.qmp("no-such-command")
    assert shared_machine.qmp("query-status")["running"]


def test_a_machine_without_a_card_has_no_wire(shared_machine):
    with pytest.raises(InputError, match="no network card"):
        shared_machine.send(bytes(60))
