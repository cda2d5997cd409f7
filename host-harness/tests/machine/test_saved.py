# SPDX-License-Identifier: BSD-2-Clause
"""Snapshots in the cache, and the keys that they are found by."""

import os
from dataclasses import replace
from types import SimpleNamespace

import pytest

from capio import manifest
from capio.build import cpio
from capio.machine import Config, staging
from capio.machine.saved import SavedSnapshots
from capio.machine.snapshot import Snapshot, Stage
from capio.trace import Hex, Layout, Mmio, Region

KEY, STATE = "0" * 32, b"state" * 100
POLICY = manifest.load("e1000e")


def snapshot(key=KEY):
    layout = Layout((Region("e1000e", "bar0", "mmio", 0x1000, 16, 0),), device="e1000e")
    events = (Mmio(1, "e1000e", "bar0", 8, 4, "read", Hex(1 << 63)),)
    made = Snapshot(Stage(key, "capio# ", layout, events), os.memfd_create("state"))
    os.write(made.descriptor, STATE)
    return made


@pytest.fixture
def built(tmp_path):
    files = {name: tmp_path / name for name in ("qemu", "kernel", "initramfs")}
    for path in files.values():
        path.write_bytes(cpio.archive([cpio.file("bin/sh", b"")]))
    return SimpleNamespace(**files)


@pytest.fixture
def keys(built):
    config = Config(manifest=POLICY, images=(built.initramfs,))
    return lambda **change: staging.in_stages(replace(config, **change), built).keys


@pytest.fixture
def folder(tmp_path):
    SavedSnapshots(tmp_path / "snapshots").add(snapshot())
    return tmp_path / "snapshots"


def test_another_process_finds_it_by_its_key(folder):
    found = SavedSnapshots(folder).find(KEY)
    assert os.pread(found.descriptor, len(STATE), 0) == STATE
    assert found.stage == snapshot().stage
    assert SavedSnapshots(folder).find("1" * 32) is None


@pytest.mark.parametrize(
    ("change", "shared"),
    [
        ({"files": {"/bin/a": b"a", "/test/b": b"b"}}, 2),
        ({"silence": 99}, 2),
        ({"manifest": manifest.load("e1000e-paper")}, 1),
        ({"manifest": replace(POLICY, device=replace(POLICY.device, text="other names"))}, 1),
        ({"files": {"/bin/sh": b"a"}}, 0),
        ({"files": {"/etc/capio/manifest": b"a"}}, 0),
        ({"files": {"/large": bytes(33 << 20)}}, 0),
        ({"defences_off": ["lock"]}, 0),
        ({"kernel_args": ["quiet"]}, 0),
        ({"memory_mib": 64}, 0),
        ({"log_level": "blocked"}, 0),
    ],
)
def test_a_key_covers_all_that_the_guest_has_by_then(keys, change, shared):
    assert len(set(keys()) & set(keys(**change))) == shared


def test_controls_share_a_boot_unless_the_kernel_itself_has_the_defence(keys):
    lock, seal, frame, key = (keys(defences_off=[n]) for n in ("lock", "seal", "frame", "key"))
    assert lock[0] == seal[0]
    assert len({*lock, *seal, *frame, *key}) == 7


@pytest.mark.parametrize("part", ["qemu", "kernel", "initramfs"])
def test_a_new_build_does_not_find_it(built, keys, part):
    before = keys()
    getattr(built, part).write_text("rebuilt")
    assert set(before).isdisjoint(keys())


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-1], lambda data: data.replace(b"ates", b"atez")],
)
def test_a_damaged_one_is_not_used(folder, damage):
    [path] = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert SavedSnapshots(folder).find(KEY) is None


@pytest.fixture
def room_for_two(folder, monkeypatch):
    [path] = folder.iterdir()
    monkeypatch.setenv("CAPIO_CACHE_LIMIT", str(4 * 2.5 * path.stat().st_size / 1e9))
    os.utime(path, (0, 0))


def test_only_a_few_are_kept(folder, room_for_two):
    for digit in "12":
        SavedSnapshots(folder).add(snapshot(digit * 32))
    assert sorted(path.name[0] for path in folder.iterdir()) == ["1", "2"]


def test_nobody_elses_file_is_pruned(folder, room_for_two):
    (folder / "notes.txt").write_text("mine" * 1000)
    for digit in "12":
        SavedSnapshots(folder).add(snapshot(digit * 32))
    assert sorted(path.suffix for path in folder.iterdir()) == [".snapshot", ".snapshot", ".txt"]


def test_a_cache_that_cannot_be_written_is_no_error(built):
    SavedSnapshots(built.qemu / "snapshots").add(snapshot())
    assert SavedSnapshots(built.qemu / "snapshots").find(KEY) is None
