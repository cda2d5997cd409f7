# SPDX-License-Identifier: BSD-2-Clause
"""Snapshots in the cache."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from capio import manifest
from capio.machine import Config
from capio.machine.saved import SavedSnapshots
from capio.machine.snapshot import Snapshot, State
from capio.trace import Hex, Layout, Mmio, Region

CONFIG = Config(manifest=manifest.load("e1000e"))
SNAPSHOT = Snapshot(
    CONFIG,
    State(b"state" * 100),
    "capio# ",
    Layout((Region("e1000e", "bar0", "mmio", 0x1000, 16, 0),), device="e1000e"),
    (Mmio(1, "e1000e", "bar0", 8, 4, "read", Hex(1 << 63)),),
)


@pytest.fixture
def built(tmp_path):
    files = {name: tmp_path / name for name in ("qemu", "kernel", "initramfs")}
    for path in files.values():
        path.touch()
    return SimpleNamespace(**files)


@pytest.fixture
def folder(built, tmp_path):
    SavedSnapshots(built, tmp_path / "snapshots").add(SNAPSHOT)
    return tmp_path / "snapshots"


def test_it_is_found_for_the_same_machine_only(built, folder):
    saved = SavedSnapshots(built, folder)
    found = saved.find(CONFIG)
    assert found.state.path.read_bytes() == b"state" * 100
    assert replace(found, state=SNAPSHOT.state) == SNAPSHOT
    for change in (
        {"manifest": manifest.load("e1000e-paper")},
        {"files": {"/bin/a": b"a"}},
        {"defences_off": ["lock"]},
        {"memory_mib": 64},
        {"log_level": "blocked"},
    ):
        assert saved.find(replace(CONFIG, **change)) is None


@pytest.mark.parametrize("part", ["qemu", "kernel", "initramfs"])
def test_a_new_build_does_not_find_it(built, folder, part):
    saved, config = SavedSnapshots(built, folder), replace(CONFIG, images=(built.initramfs,))
    saved.add(replace(SNAPSHOT, config=config))
    assert saved.find(config) is not None
    getattr(built, part).write_text("rebuilt")
    assert saved.find(config) is None


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-1], lambda data: data.replace(b"ates", b"atez")],
)
def test_a_damaged_one_is_not_used(built, folder, damage):
    [path] = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert SavedSnapshots(built, folder).find(CONFIG) is None


def test_only_a_few_are_kept(built, folder):
    saved = SavedSnapshots(built, folder, kept=2)
    for cpus in (2, 3, 4):
        saved.add(replace(SNAPSHOT, config=replace(CONFIG, cpus=cpus)))
    assert len(list(folder.iterdir())) == 2


def test_nobody_elses_file_is_pruned(built, folder):
    (folder / "notes.txt").write_text("mine")
    SavedSnapshots(built, folder, kept=1).add(replace(SNAPSHOT, config=replace(CONFIG, cpus=2)))
    assert sorted(path.suffix for path in folder.iterdir()) == [".snapshot", ".txt"]


def test_a_cache_that_cannot_be_written_is_no_error(built):
    saved = SavedSnapshots(built, built.qemu / "snapshots")
    saved.add(SNAPSHOT)
    assert saved.find(CONFIG) is None
