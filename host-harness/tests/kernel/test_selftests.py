# SPDX-License-Identifier: BSD-2-Clause
"""Runs each test of guest/tests/kernel in a guest with one CPU, and in one with two."""

import re

import pytest

from capio import manifest, paths
from capio.machine import Config, Machine

NAMES = [
    name
    for source in sorted((paths.GUEST / "tests/kernel").glob("*.c"))
    for name in re.findall(r"^TEST\((\w+)\)", source.read_text(), re.MULTILINE)
]
EXHAUSTING = "a_process_uses_up_only_its_own_addresses"
PROBE = "/lib/selftests/morello-probe.ko"


@pytest.fixture(scope="module", params=[1, 2], ids=["1cpu", "2cpus"])
def guest(request, artifacts, tmp_path_factory):
    config = Config(cpus=request.param)
    with Machine(artifacts, tmp_path_factory.mktemp("machine"), config) as machine:
        assert machine.run("nproc").check().stdout == f"{request.param}\n"
        machine.run("insmod", PROBE, root=True).check()
        yield machine


@pytest.mark.parametrize("name", [name for name in NAMES if name != EXHAUSTING])
def test_selftest(guest, name):
    console = len(guest.console)
    result = guest.run("morello-selftest", name)
    assert (result.status, result.stdout, result.stderr) == (0, "", "")
    assert "Call trace" not in guest.console[console:]


def test_drivers_work_after_a_process_has_used_up_the_window_addresses(boot):
    machine = boot(manifest.load("e1000e"), defences_off=["lock"])
    machine.run("insmod", PROBE, root=True).check()
    machine.run("morello-selftest", EXHAUSTING).check()
    machine.start("buffers", "driver").expect("ready")
    assert "Call trace" not in machine.console


def test_every_selftest_is_collected(guest):
    assert sorted(guest.run("morello-selftest").stderr.splitlines()[2:]) == sorted(NAMES)


def test_unknown_name_is_refused(guest):
    result = guest.run("morello-selftest", "no_such_test")
    assert result.status == 2
    assert "usage: morello-selftest CASE" in result.stderr


def test_failure_is_reported_with_its_cause(shared_machine):
    """This guest has no probe module."""
    result = shared_machine.run("morello-selftest", "window_is_mapped_as_asked")
    assert result.status == 1
    assert "/dev/morello-probe: No such file or directory" in result.stderr
