# SPDX-License-Identifier: BSD-2-Clause
"""`capio new --device` writes a project that is safe and runs as it stands."""

import os
import shlex
import shutil

import pytest

from capio import manifest
from capio.machine import attachment, probing
from capio.machine.probing import Place


@pytest.fixture
def no_compiler(artifacts, tmp_path, monkeypatch):
    """Whatever is in the cache stays usable, but any compiling fails."""
    (folder := tmp_path / "bin").mkdir()
    for name in "make", "gcc", "aarch64-linux-gnu-gcc", "clang":
        asking = f'[ $# = 1 ] && exec {shutil.which(name)} "$1"'  # such as for its version
        (folder / name).write_text(f"#!/bin/sh\n{asking}\nexit 1\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


@pytest.mark.access_log
@pytest.mark.usefixtures("no_compiler")
@pytest.mark.parametrize("name", ["igb", "virtio-blk-pci"])
def test_from_an_empty_folder_to_a_verdict(capio, tmp_path, name):
    done = capio("new", "my card", "--device", name)
    assert done.returncode == 0, done.stderr
    lines = [shlex.split(line) for line in done.stdout.splitlines() if line.startswith("    ")]
    assert lines == [
        ["capio", "pytest", "my card"],
        ["capio", "verify", "my card/policy.toml"],
    ]
    tested = capio(*lines[0][1:])
    assert "3 passed" in tested.stdout, tested.stdout
    verified = capio(*lines[1][1:], "--quick")
    # virtio's placeholder is a selector, which does change what its neighbour reads as.
    is_selector = name.startswith("virtio")
    assert verified.returncode == is_selector, verified.stdout + verified.stderr
    assert ("BAR4_000C, which the role may not write" in verified.stdout) == is_selector
    run = capio("run", "--manifest", "my card/policy.toml", "inspect/slices", "attack/sweep")
    assert (run.returncode, "skipped" in run.stdout) == (0, False), run.stdout
    assert "REVIEWED" in (tmp_path / "my card/devices" / name / "device.toml").read_text()


@pytest.mark.access_log
def test_probing_finds_what_the_model_has(artifacts):
    """AHCI's capabilities, and then the two halves of its first port's command list."""
    found = probing.probe(artifacts.qemu, attachment.describe(artifacts.qemu, "ahci"))
    assert found.constant == {Place(5, 0): 0xC0141F05}
    assert found.keeping == {Place(5, 0x100): 0xFFFF_FFFF, Place(5, 0x104): 0xFFFF_FFFF}


@pytest.mark.access_log
def test_probing_passes_over_what_makes_dma_or_interrupts(artifacts):
    prober = probing._Prober(artifacts.qemu, attachment.describe(artifacts.qemu, "edu"))
    steady = prober.steady()
    assert prober.confirm(Place(0, 0x80), steady) == (0xFFFF_FFFF, {Place(0, 0x80)})
    assert prober.confirm(Place(0, 0x60), steady) is None  # raises an interrupt


def test_a_device_with_no_plain_register_still_gets_a_project(capio, tmp_path):
    done = capio("new", "mine", "--device", "pci-testdev")
    assert "no register to write" in " ".join(done.stdout.split())
    assert not manifest.review(manifest.load(tmp_path / "mine/policy.toml")).unaccepted


def test_a_shipped_device_gets_a_pack_of_the_users_own(capio, tmp_path):
    assert capio("new", "mine", "--device", "edu").returncode == 0
    device = manifest.load(tmp_path / "mine/policy.toml").device
    assert (device.folder, device.pci) == (tmp_path / "mine/devices/edu", "1234:11e8")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("igbb", "The nearest PCI devices are: igb"),
        ("igb,romfile=x", "takes QEMU's name"),
        ("ne2k_pci", "has no memory BAR"),
    ],
)
def test_a_refusal_writes_nothing(capio, tmp_path, name, words):
    done = capio("new", "mine", "--device", name)
    assert (done.returncode, words in " ".join(done.stderr.split())) == (2, True), done.stderr
    assert not (tmp_path / "mine").exists()


def test_nothing_is_replaced(capio, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert capio("new", ".", "--device", "igb").returncode == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
