# SPDX-License-Identifier: BSD-2-Clause
"""A restored guest is as good as a booted one, and inherits nothing from the guest before it."""

import os

import pytest

from capio import manifest
from capio.machine import Config, Machine, Snapshots
from capio.machine.snapshot import Snapshot, Stage
from capio.trace import Layout

pytestmark = pytest.mark.access_log


def test_a_restored_guest_has_the_boot_and_nothing_after_it(artifacts, tmp_path):
    snapshots, config = Snapshots(warm=0), Config(manifest=manifest.load("e1000e"))
    with Machine(artifacts, tmp_path / "first", config, snapshots) as first:
        boot = first.console, first.trace(), first.layout
        first.run("touch", "/tmp/left").check()
        first.start("echo-raw").expect("ready")
        assert first.origin == "booted"

    with Machine(artifacts, tmp_path / "second", config, snapshots) as second:
        assert (second.console, second.trace(), second.layout) == boot
        assert second.origin == "restored"
        assert second.run("test", "-e", "/tmp/left").status == 1
        second.start("echo-raw").expect("ready")
        assert second.received() == []


def test_another_configuration_boots_for_itself(artifacts, tmp_path):
    snapshots = Snapshots()
    for off, state in [((), "on"), (("seal",), "OFF")]:
        config = Config(manifest=manifest.load("e1000e"), defences_off=off)
        with Machine(artifacts, tmp_path, config, snapshots) as guest:
            assert f"seal {state}\n" in guest.run("cat", "/proc/capio/defences").stdout


def test_the_least_recently_used_snapshot_goes():
    snapshots = Snapshots(kept=2)
    for key in "abc":
        snapshots.find("a")
        snapshots.add(Snapshot(Stage(key, "", Layout(), ()), os.memfd_create("state")))
    assert [bool(snapshots.find(key)) for key in "abc"] == [True, False, True]
