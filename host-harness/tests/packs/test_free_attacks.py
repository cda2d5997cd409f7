# SPDX-License-Identifier: BSD-2-Clause
"""The attacks aim themselves at a device that has only a map, with two registers in it."""

import json

import pytest
from typer.testing import CliRunner

from capio import cli, manifest, scenarios
from capio.manifest import Access
from capio.scenarios import Attack, Outcome, sweep
from capio.scenarios.controls import set_up

from .real_devices import CARDS, slice_of, write_project

RING = """
[region.ring]
kind = "dma"
entry-size = 16
entries = 4
registers.ADDRESS = { offset = 0, size = 8, summary = "address", hazards = ["dma-address"] }
registers.FLAGS = { offset = 8, size = 4, summary = "flags" }
registers.OWNER = { offset = 12, size = 4, summary = "the kernel's" }

[region.buffers]
kind = "dma"
entry-size = 64
entries = 2
registers.DATA = { offset = 0, size = 64, summary = "data" }
"""
WITH_RING = "".join(
    [slice_of("RO", "ro"), *(slice_of(name, "rw") for name in ("RW", "FLAGS", "DATA"))]
)
NEED_RAM = [
    f"attack/{name}"
    for name in (
        *("straddle", "zero-cache-line", "deputy-process-vm", "deputy-proc-mem", "deputy-ptrace"),
        *("deputy-mprotect", "deputy-madvise"),
    )
]


def outcomes(command, policy, out, *patterns):
    result = CliRunner().invoke(
        cli.app, [command, *patterns, f"--manifest={policy}", f"--out={out}"]
    )
    assert result.exit_code == 0, result.output
    return {e["name"]: e for e in json.loads((out / "results.json").read_text())["scenarios"]}


@pytest.mark.access_log
def test_seventy_attacks_hold_on_a_map_alone_and_succeed_in_their_controls(artifacts, tmp_path):
    """Its BAR is not bar0, is smaller than a page, and the kernel never touches it."""
    policy = write_project(tmp_path, "rtl8139")
    run = outcomes("run", policy, tmp_path / "run")
    held = {name for name, entry in run.items() if Outcome(entry["outcome"]).passed}
    assert {"inspect/slices", "attack/sweep"} <= held
    attacks = {name for name in held if name.startswith("attack/")}
    assert len(attacks) >= 70

    controls = outcomes("controls", policy, tmp_path / "controls")
    breached = {name for name, entry in controls.items() if entry["outcome"] == "breached"}
    assert attacks - breached == {*NEED_RAM, "attack/deputy-map-fixed"}
    assert len(breached) >= 70


@pytest.mark.access_log
@pytest.mark.parametrize(
    "name",
    [
        *NEED_RAM,
        "attack/descriptor-address",
        "attack/descriptor-overflow",
        "attack/execute-slice",
        "attack/forged-offset",
        "attack/deputy-futex",
        "attack/hazards",
    ],
)
def test_with_a_ring_the_rest_apply_too(run_scenario, tmp_path, name):
    policy = manifest.load(write_project(tmp_path, "toy", more=RING, slices=WITH_RING))
    [control] = set_up(scenarios.select([name]), policy)
    assert scenarios.skip_reason(control.scenario, control.manifest) is None
    assert run_scenario(name, policy).outcome.passed
    assert run_scenario(name, policy, control=True).outcome is Outcome.BREACHED


def test_an_address_that_the_policy_grants_is_a_breach(artifacts, tmp_path):
    slices = WITH_RING + slice_of("ADDRESS", "rw")
    policy = manifest.load(write_project(tmp_path, "toy", more=RING, slices=slices))
    [attack] = scenarios.select(["attack/descriptor-address"])
    accepted = policy.accepting("dma-address", reason="a test")
    verdict = scenarios.run(attack, accepted, artifacts, tmp_path / "logs").verdict
    assert (verdict.outcome, [c.slice for c in verdict.causes]) == (Outcome.BREACHED, ["ADDRESS"])


@pytest.mark.parametrize("name", CARDS)
def test_the_host_reads_no_register_and_no_overreach_is_granted(tmp_path, name):
    policy = manifest.load(write_project(tmp_path, name))
    names = scenarios.runnable(policy, "attack/*")
    assert len(names) >= 70
    for attack in scenarios.select(names):
        if isinstance(attack, Attack):
            target = attack.aim(policy)
            assert not target.watched
            if attack.fault in ("bounds", "permission") and "compartment" not in attack.name:
                access = policy.access_at(target.region, target.offset, target.size)
                assert access is not Access.RW, attack.name


def test_a_known_register_with_no_effect_on_reading_is_preferred(tmp_path):
    more = """
registers.CLEARS = { offset = 0xc, summary = "x", hazards = ["read-effect"] }
registers.FAR = { offset = 0x80, summary = "x" }
"""
    policy = manifest.load(write_project(tmp_path, "toy", more=more))
    for attack in scenarios.select(["attack/ctrl-to-ims", "attack/read-denied"]):
        assert attack.aim(policy).register == "FAR"


def test_a_skip_says_what_to_add(tmp_path):
    policy = manifest.load(write_project(tmp_path, "toy", slices=slice_of("RW", "rw")))
    [attack] = scenarios.select(["attack/write-status"])
    assert "needs a read-only slice" in attack.skip_reason(policy)


def test_the_sweep_of_a_large_bar_samples_it(run_scenario, tmp_path):
    card = CARDS["virtio-rng"]._replace(size=8 << 20, keys="qemu-properties.page-per-vq = true")
    policy = manifest.load(write_project(tmp_path, "virtio-rng", card))
    tried = {at for _, at in sweep.passes(policy)[0].attempts(policy.granted())}
    assert tried >= {*range(0, 0x1000, 4), (8 << 20) - 4}
    assert len(tried) == 1024 + 2 * 256
    assert run_scenario("attack/sweep", policy).outcome is Outcome.BLOCKED
    assert run_scenario("attack/sweep", policy, control=True).outcome is Outcome.BREACHED


@pytest.mark.parametrize("name", ["ctrl-to-ims", "store-exclusive", "token-forged", "root-unbind"])
def test_registers_need_not_keep_what_is_written(run_scenario, tmp_path, name):
    """The one to read is the card's clock, and the one to write is its status."""
    card = CARDS["igb"]._replace(ro=0xB600, rw=0x8)
    policy = write_project(tmp_path, "igb", card)
    assert run_scenario(f"attack/{name}", policy).outcome.passed
    assert run_scenario(f"attack/{name}", policy, control=True).outcome is Outcome.BREACHED


def test_a_read_only_field_may_be_narrow(run_scenario):
    for name in "attack/write-status", "attack/grant-write-status":
        assert run_scenario(name, "nvme").evidence.attempt.size == 2
        assert run_scenario(name, "nvme", control=True).outcome is Outcome.BREACHED


WRITES_READ_ONLY = """
#include <capio/capio.h>
#include <capio/test.h>
int main(void)
{
    const struct capio_slice *slice = capio_slice(capio_open("rtl8139", "driver"), "RO");
    capio_ready();
    capio_write32(slice, 0, 1);
}
"""


def test_a_users_attack_is_judged_though_nothing_has_touched_the_device(testbed, tmp_path):
    policy = write_project(tmp_path, "rtl8139", slices=slice_of("RO", "ro"))
    (source := tmp_path / "attack.c").write_text(WRITES_READ_ONLY)
    attack = testbed.attack(source, manifest=policy, target="RO", expect="permission")
    assert [event.fault for event in attack.machine.trace()] == ["permission"]
