# SPDX-License-Identifier: BSD-2-Clause
"""The emulator's side: each trial starts from the same state, and bad input is refused."""

import importlib
import struct

import pytest

from capio import manifest, paths
from capio.explore.calibration import FRAME, calibrate
from capio.explore.rig import Site
from capio.explore.steps import Call, Frames, Wait, Write
from capio.explore.surface import Surface
from capio.explore.watch import Rules
from capio.explore.worker import Worker
from capio.machine import MachineError

TDT, LENGTH, COMMAND = 0x3818, 8, 11
SEND = Write("tx-ring", LENGTH, 2, 60), Write("tx-ring", COMMAND, 1, 0x9), Write("bar0", TDT, 4, 1)


@pytest.fixture
def worker(testbed):
    site = Site(testbed.guests, Surface(manifest.load("e1000e"), "driver"))
    with Worker(site, Rules()) as started:
        calibrate(started, {})
        yield started


@pytest.mark.parametrize("between", [(), (Wait(1_000_000),), (Call(0, 0),), (Frames(FRAME, 200),)])
def test_a_trial_leaves_nothing_for_the_next(worker, between):
    """Each transfer is the fetch of a descriptor, the read of its buffer, or its write-back."""
    ring = (Write("bar0", TDT, 4, 1),)
    sent, bare, _, again, bare_again = worker.run_all([SEND, ring, SEND + between, SEND, ring])
    assert sent.observation.transfers == 3 > bare.observation.transfers
    assert (again, bare_again) == (sent, bare)


@pytest.mark.parametrize(
    "trials",
    [
        b"\0",
        struct.pack("<II", 0, 40),
        struct.pack("<II4I3Q", 0, 40, 99, 4, 1, 0, 0, 0, 0),  # no such operation
        struct.pack("<II4I3Q", 0, 40, 0, 3, 1, 0, 0, 0, 0),  # a store of 3 bytes
        struct.pack("<II4I3Q", 0, 40, 2, 8, 1, 0, 0, 0, 0),  # a copy with no data
    ],
)
def test_a_damaged_file_of_trials_is_refused(worker, trials):
    (worker.rig.guest.directory / "bad").write_bytes(trials)
    with pytest.raises(MachineError, match="is not a file of trials"):
        worker.rig.guest.qmp("trials-run", file="bad", learn=False)
    assert worker.run_all([SEND])[0].observation.transfers == 3


def test_the_planted_holes_are_manifests_whose_maps_have_no_hazard(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(paths.ROOT / "ci")
    for name, hole in importlib.import_module("exploits").load().items():
        policy = hole.write(tmp_path / name)
        assert not any(register.hazards for register in policy.device.registers.values())
        assert all(policy.access_to(register, hole.role) == "rw" for register in hole.finds)
