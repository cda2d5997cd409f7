# SPDX-License-Identifier: BSD-2-Clause
"""A device with only a map is stressed and audited."""

import json

import pytest

from .real_devices import write_project

STRESS = "stress", "--steps=3000", "--cycles=2"


@pytest.mark.parametrize("name", ["igb", "ahci", "virtio-rng"])
def test_the_fuzzer_reaches_the_writable_register_and_no_other(artifacts, capio, tmp_path, name):
    done = capio(*STRESS, "--manifest", write_project(tmp_path, name), "--out", "out")
    assert done.returncode == 0, done.stdout + done.stderr
    fuzz, cycles = json.loads((tmp_path / "out/results.json").read_text())["scenarios"]
    assert fuzz["evidence"]["results"]["store"].keys() >= {"ok", "bounds", "permission"}
    assert fuzz["evidence"]["seen"]["user-bar-writes"] > 20
    assert sum(cycles["evidence"]["results"]["killed"].values()) == 2


@pytest.mark.access_log
def test_a_card_without_a_driver_is_audited_in_a_stand_in(artifacts, capio, tmp_path):
    done = capio("audit", "--manifest", write_project(tmp_path, "igb"), "--out", "out")
    assert done.returncode == 0, done.stdout + done.stderr
    [role] = json.loads((tmp_path / "out/audit.json").read_text())["roles"]
    assert role["command"] == "capio-hold igb driver"
    found = {row["register"]: row["found"] for row in role["rows"]}
    assert found == {"RO": ["read"], "RW": ["read", "write"]}
