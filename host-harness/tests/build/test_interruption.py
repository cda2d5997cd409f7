# SPDX-License-Identifier: BSD-2-Clause
"""Builds that are killed, and builds that meet."""

import os
import signal
from pathlib import Path

import pytest

KERNEL = "patched\n6.12.10-1\nmorello\n"


@pytest.fixture(autouse=True)
def patched_kernel(sandbox):
    sandbox.add_patch("guest/linux/patches/0001-a.patch", "fault.txt", "fault", "patched")


def assert_sound(built):
    assert b"--fast\ncpu\nboard\n" in built.qemu.read_bytes()
    assert built.kernel.read_text() == KERNEL
    assert (built.base.programs / "init").read_text() == "init\n"


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("tool", ["apt-get", "tar", "patch", "strip"])
def test_a_build_killed_just_after_a_tool_ran_resumes(sandbox, tool):
    sandbox.wrap(tool, f'"$real" "$@" || exit; [ "$1" = indextargets ] || gate {tool}')
    sandbox.close_gate(tool)
    with sandbox.background_build() as process:
        held = sandbox.wait_at_gate(tool)
        process.kill()
    sandbox.wait_until(lambda: not running(held))
    sandbox.open_gate(tool)

    assert_sound(sandbox.ensure())


@pytest.mark.parametrize("source", ["cpu.txt", "fault.txt", "init.txt"])
def test_an_object_cut_short_by_sigkill_is_not_trusted(sandbox, source):
    sandbox.close_gate(source)
    with sandbox.background_build() as process:
        compiler = sandbox.wait_at_gate(source)
        os.killpg(os.getpgid(compiler), signal.SIGKILL)  # so that make cannot tidy up
        process.kill()
    sandbox.open_gate(source)

    assert_sound(sandbox.ensure())


def test_ctrl_c_stops_the_compilers_and_keeps_their_finished_work(sandbox):
    sandbox.close_gate("sched.txt")
    with sandbox.background_build() as process:
        compiler = sandbox.wait_at_gate("sched.txt")
        record = sandbox.cache / "linux/work/obj/.fault.o.cmd"
        sandbox.wait_until(lambda: record.exists() and record.read_text())
        process.send_signal(signal.SIGINT)
        assert "stopped while compiling" in process.communicate(timeout=60)[1]
    sandbox.wait_until(lambda: not running(compiler))
    sandbox.open_gate("sched.txt")
    sandbox.compiled()

    assert_sound(sandbox.ensure())
    assert {"fault.txt", "sched.txt"}.intersection(sandbox.compiled()) == {"sched.txt"}


def test_an_orphan_that_will_not_die_keeps_the_next_build_out(sandbox):
    sandbox.close_gate("fault.txt", "stubborn")
    with sandbox.background_build() as process:
        orphan = sandbox.wait_at_gate("fault.txt")
        process.kill()

    with sandbox.background_build() as second:
        assert any("linux " in line and "waiting for another" in line for line in second.stderr)
        assert running(orphan)
        sandbox.open_gate("fault.txt")
        assert Path(second.communicate(timeout=60)[0].strip()).read_text() == KERNEL


def test_the_second_of_two_builds_says_that_it_waits_and_builds_nothing_twice(sandbox):
    sandbox.close_gate("fault.txt")
    with sandbox.background_build() as first:
        sandbox.wait_at_gate("fault.txt")
        with sandbox.background_build() as second:
            assert any("linux " in line and "waiting for another" in line for line in second.stderr)
            sandbox.open_gate("fault.txt")
            kernels = {process.communicate(timeout=60)[0].strip() for process in (first, second)}

    compiled = sandbox.compiled()
    assert len(compiled) == len(set(compiled))
    built = sandbox.ensure()
    assert kernels == {str(built.kernel)}
    assert_sound(built)
