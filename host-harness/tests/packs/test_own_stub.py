# SPDX-License-Identifier: BSD-2-Clause
"""A user's stub has the IOMMU, interrupts and the reset, for a device behind a bridge."""

import dataclasses
import shutil
from pathlib import Path

import pytest

from capio import manifest, scenarios
from capio.errors import InputError
from capio.results import Outcome
from capio.trace import Blocked

WOKEN = "woken by 0x100\n" * 2


@pytest.fixture
def policy(tmp_path):
    shutil.copytree(Path(__file__).with_name("engine"), tmp_path / "engine")
    return tmp_path / "engine/policy.toml"


def test_only_the_iommu_makes_its_dma_registers_safe(policy):
    confined = manifest.load(policy)
    assert not manifest.review(confined).unaccepted
    unconfined = manifest.review(dataclasses.replace(confined, iommu=False)).unaccepted
    assert {finding.register for finding in unconfined} == {"FROM", "TO", "COUNT", "COMMAND"}


def test_nor_does_it_if_another_role_has_memory_there(policy):
    text = policy.read_text().replace('"DATA", access = "rw"', '"DATA", access = "ro", role = "b"')
    policy.write_text(text)
    assert manifest.review(manifest.load(policy)).unaccepted


def test_dma_reaches_the_buffer_and_a_handler_wakes_the_driver(boot, policy):
    guest = boot(policy)
    for _owner in range(2):
        assert guest.run("engine").check().stdout == WOKEN + "0xfeed\n"
        assert guest.read("buffer", 0, 64) == bytes(64)
    [inspection] = scenarios.select(["inspect/slices"])
    assert inspection.run(guest, guest.config.manifest).outcome is Outcome.OK


@pytest.mark.parametrize(("off", "found"), [([], "0"), (["iommu"], "0xfeed")])
def test_the_iommu_stops_dma_to_a_physical_address(boot, policy, off, found):
    guest = boot(policy, defences_off=off)
    address = guest.layout.region("buffer").paddr + 8
    assert guest.run("engine", hex(address)).check().stdout == f"{WOKEN}{found}\n"
    if guest.emulator.has_access_log:
        refused = [event.iova for event in guest.trace() if isinstance(event, Blocked)]
        assert refused == [address] * (not off)


def test_a_probe_that_fails_is_reported_in_the_kernels_words(boot, policy):
    stub = policy.parent / "devices/engine/stub/stub.c"
    failure = 'pci_err(pci->dev, "no firmware\\n");\n\treturn -EIO;'
    stub.write_text(stub.read_text().replace("return capio_pci_reset(pci);", failure))
    words = r"(?s)the stub of .*devices/engine failed.*capio-engine 0000:01:00.0: no firmware"
    with pytest.raises(InputError, match=words):
        boot(policy)
