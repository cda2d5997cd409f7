# SPDX-License-Identifier: BSD-2-Clause
"""No emulator outlives the harness, and none dies before its time."""

import os
import pickle
import select
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from capio.tether import tethered

HARNESS = """
import pathlib, pickle, sys
from capio.machine import Machine
with Machine(pickle.load(sys.stdin.buffer), pathlib.Path(sys.argv[1])) as guest:
    print(guest.pid, flush=True)
    guest.run("sleep", "9999", timeout=9999)
"""


def ends(pidfd):
    try:
        return bool(select.select([pidfd], [], [], 30)[0])
    finally:
        os.close(pidfd)


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL), (os.killpg, signal.SIGKILL)],
    ids=["Ctrl-C", "SIGKILL", "SIGKILL of the group"],
)
def test_the_emulator_ends_with_the_harness(artifacts, tmp_path, send, number):
    with subprocess.Popen(
        ["env", "--default-signal=INT", sys.executable, "-c", HARNESS, tmp_path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        process_group=0,
    ) as harness:
        harness.stdin.write(pickle.dumps(artifacts))
        harness.stdin.close()
        emulator = os.pidfd_open(int(harness.stdout.readline()))
        send(harness.pid, number)
    assert harness.returncode == -number
    assert ends(emulator)


def test_a_machine_outlives_the_thread_that_booted_it(boot):
    with ThreadPoolExecutor(1) as pool:
        guest = pool.submit(boot, None).result()
    assert guest.run("echo", "alive").stdout == "alive\n"


def test_the_program_behind_a_wrapper_script_ends_too():
    readable, writable = os.pipe()
    with (
        os.fdopen(readable) as pids,
        os.fdopen(writable, "wb") as output,
        tethered(["sh", "-c", "sleep 9999 & echo $!; wait"], output=output),
    ):
        grandchild = os.pidfd_open(int(pids.readline()))
    assert ends(grandchild)
