# SPDX-License-Identifier: BSD-2-Clause
"""What the emulator says of its PCI devices."""

import os
import shlex

import pytest

from capio import errors
from capio.errors import InputError
from capio.machine import emulator, hardware
from capio.machine.hardware import Bar

from .pci_host import BRIDGES, PciHost

KIB = 1024


@pytest.fixture(autouse=True)
def cache(our_qemu, tmp_path, monkeypatch):
    monkeypatch.setenv("CAPIO_CACHE", str(tmp_path / "cache"))


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_the_commodity_devices_are_there(our_qemu):
    virtio = ("net", "blk", "rng", "scsi", "balloon", "serial", "keyboard", "crypto", "sound")
    assert set(hardware.pci_devices(our_qemu)) >= {
        *("e1000", "e1000e", "igb", "rtl8139", "vmxnet3", "nvme", "edu", "pci-testdev"),
        *("ich9-ahci", "qemu-xhci", "nec-usb-xhci", *BRIDGES),
        *(f"virtio-{name}-pci" for name in virtio),
    }
    assert "ide-hd" not in hardware.pci_devices(our_qemu)


@pytest.mark.parametrize(
    ("device", "pci_id", "express", "has_flr", "backend", "saves_state"),
    [
        ("igb", "8086:10c9", True, True, "netdev", True),
        ("e1000e", "8086:10d3", True, False, "netdev", True),
        ("rtl8139,netdev=mine,id=mine,bus=mine,addr=9", "10ec:8139", False, False, "netdev", True),
        ("i82559er", "8086:1209", False, False, "netdev", True),
        ("edu", "1234:11e8", False, False, None, True),
        ("nvme,serial=x", "1b36:0010", True, True, "drive", True),
        ("ich9-ahci", "8086:2922", False, False, "bus", True),
        ("sdhci-pci", "1b36:0007", False, False, "bus", False),
        ("virtio-blk-pci", "1af4:1001", False, False, "drive", True),
        ("virtio-net-pci,disable-legacy=on", "1af4:1041", False, False, "netdev", True),
        ("virtio-crypto-pci", "1af4:1054", False, False, None, False),
        ("virtio-sound-pci", "1af4:1059", False, False, None, False),
    ],
)
def test_describe(our_qemu, device, pci_id, express, has_flr, backend, saves_state):
    found = hardware.describe(our_qemu, device)
    assert (found.pci_id, found.express, found.has_flr) == (pci_id, express, has_flr)
    assert (found.backend, found.saves_state) == (backend, saves_state)
    assert "romfile" in found.properties


def test_bars(our_qemu):
    assert hardware.describe(our_qemu, "virtio-net-pci").bars == (
        Bar(0, 32, "io"),
        Bar(1, 4 * KIB, "memory"),
        Bar(4, 16 * KIB, "memory", is_64bit=True, prefetchable=True),
    )


def test_an_alias_is_resolved(our_qemu):
    assert hardware.describe(our_qemu, "ahci") == hardware.describe(our_qemu, "ich9-ahci")


@pytest.mark.parametrize("device", ["ahci", "qemu-xhci", "virtio-scsi-pci", "lsi", "sdhci-pci"])
def test_the_disk_that_is_named_fits(board, our_qemu, device):
    disk = hardware.describe(our_qemu, device).disk.format(id="card", port=0)
    host = PciHost(board, device, "-device", f"{disk},drive=disk")
    assert [each["inserted"]["node-name"] for each in host.qmp("query-block")] == ["disk"]


@pytest.mark.parametrize(
    ("device", "message"),
    [
        ("rtl8193", "no device 'rtl8193'. The nearest PCI devices are: rtl8139. To list them all"),
        ("ide-hd", "'ide-hd' is not a PCI device"),
        ("", "no device ''"),
        ('"; quit\n', "no device"),
        ("nvme", "(?s)cannot make the device 'nvme'.*serial property not set"),
        ("igb,colour=red", "'igb.colour' not found"),
    ],
)
def test_bad_devices(our_qemu, device, message):
    with pytest.raises(InputError, match=message):
        hardware.describe(our_qemu, device)


def test_an_answer_is_kept_until_the_emulator_changes(our_qemu, tmp_path):
    starts = tmp_path / "starts"
    text = f'echo >>{shlex.quote(str(starts))}; exec {shlex.quote(str(our_qemu))} "$@"'
    qemu = script(tmp_path / "qemu", text)

    def starts_for_a_new_process():
        starts.write_text("")
        assert hardware.describe(qemu, "igb").pci_id == "8086:10c9"
        return len(starts.read_text())

    assert (starts_for_a_new_process(), starts_for_a_new_process()) == (2, 0)
    [kept] = (tmp_path / "cache/answers").iterdir()
    kept.write_text("{")
    assert (starts_for_a_new_process(), starts_for_a_new_process()) == (2, 0)
    script(qemu, f"{text}\n")
    assert starts_for_a_new_process() == 2


def test_a_cache_that_cannot_be_written_is_no_error(our_qemu, tmp_path):
    (tmp_path / "cache").touch()
    assert hardware.describe(our_qemu, "edu").pci_id == "1234:11e8"


def test_an_emulator_that_dies_is_no_bad_input(tmp_path):
    with pytest.raises(errors.TestbedError, match=r"(?s)died of signal 9.*out of memory"):
        hardware.describe(script(tmp_path / "qemu", "echo out of memory; kill -9 $$"), "igb")


@pytest.mark.skipif("CAPIO_QEMU" not in os.environ, reason="needs another emulator in CAPIO_QEMU")
def test_another_emulator_gives_the_same_ids_and_bars(our_qemu):
    ours, theirs = (hardware.describe(q, "e1000e") for q in (our_qemu, emulator.from_environment()))
    assert (theirs.pci_id, theirs.bars, theirs.backend) == (ours.pci_id, ours.bars, "netdev")
