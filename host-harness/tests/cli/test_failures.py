# SPDX-License-Identifier: BSD-2-Clause
"""Each failure of the testbed, through `capio run`: its own message, status 3, and the logs."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time

import pytest

RUN = [sys.executable, "-m", "capio", "run", "echo/raw"]
CAUSES = {
    "panic": "the guest's kernel panicked",
    "silence": "the guest was silent",
    "death": "the emulator died of signal 9",
    "full": "the disk is full",
    "cut": "was cut while it was being written",
}
# Past the boot's events, and far from the echo's last.
MID_ECHO = 500_000


@pytest.fixture
def logs(tmp_path):
    return tmp_path / "out/echo/raw"


@pytest.fixture
def start(artifacts, tmp_path):
    """Starts a run, whose emulator boots with more arguments and leaves its pid in a file."""
    children = []

    def start(*arguments, under=()):
        qemu = tmp_path / "qemu"
        qemu.write_text(
            f"#!/bin/sh\necho $$ >{shlex.quote(str(tmp_path / 'pid'))}\n"
            f'case " $* " in *" -kernel "*) set -- "$@" {shlex.join(arguments)};; esac\n'
            f'exec {shlex.quote(str(artifacts.qemu))} "$@"\n'
        )
        qemu.chmod(0o755)
        command = [*under, *RUN, "--qemu", qemu, "--out", tmp_path / "out"]
        children.append(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        )
        return children[-1]

    yield start
    for child in children:
        child.kill()
        child.wait()


def wait_for_the_echo(child, logs):
    log = logs / "raw.log"
    while not log.exists() or log.stat().st_size < MID_ECHO:
        assert child.poll() is None, child.stdout.read()
        time.sleep(0.01)


def ends_with(cause, child, logs):
    """Returns what the run printed."""
    said, _ = child.communicate(timeout=300)
    assert child.returncode == 3, said
    assert [name for name, words in CAUSES.items() if words in said] == [cause], said
    assert "Traceback" not in said
    assert str(logs) in said
    assert {"console.log", "emulator.log", "raw.log"} <= {path.name for path in logs.iterdir()}
    assert "Booting Linux" in (logs / "console.log").read_text()
    assert not (logs / "trace.jsonl").exists()
    results = logs.parent.parent / "results.json"
    if cause != "full" or results.exists():
        [scenario] = json.loads(results.read_text())["scenarios"]
        assert (scenario["outcome"], CAUSES[cause] in scenario["reason"]) == ("error", True)
    return said


def test_a_panic(start, logs):
    child = start("-append", "console=ttyAMA0 panic=-1 rdinit=/bin/false")
    assert "the guest to boot: Attempted to kill init" in ends_with("panic", child, logs)
    assert "Call trace" in (logs / "console.log").read_text()


def test_a_guest_that_stops_at_an_unexpected_prompt(start, logs):
    child = start("-append", "console=ttyAMA0 rdinit=/bin/sh PS1=unexpected:")
    assert "\n      unexpected:" in ends_with("silence", child, logs)


def test_an_emulator_that_dies(start, logs, tmp_path):
    child = start()
    wait_for_the_echo(child, logs)
    os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)
    ends_with("death", child, logs)


@pytest.mark.access_log
def test_a_log_that_is_cut(start, logs):
    child = start()
    wait_for_the_echo(child, logs)
    os.truncate(logs / "raw.log", 1000)
    ends_with("cut", child, logs)


def test_a_full_disk(start, logs, tmp_path):
    """On a real file system of 1 MiB, which only the run sees. What it holds is copied out."""
    (tmp_path / "out").mkdir()
    private = ["unshare", "--map-root-user", "--mount"]
    mount = 'mount -t tmpfs -o size=1m tmpfs "$0/out"'
    if subprocess.run([*private, "sh", "-c", mount, tmp_path], capture_output=True).returncode:
        pytest.skip("this user may not mount a tmpfs in a namespace of their own")
    keep = 'cp -a "$0/out" "$0/kept"; umount "$0/out"; cp -a "$0/kept/." "$0/out"'
    script = f'{mount} && "$@"; status=$?; {keep}; exit $status'
    ends_with("full", start(under=[*private, "sh", "-c", script, tmp_path]), logs)
