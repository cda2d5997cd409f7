# SPDX-License-Identifier: BSD-2-Clause
"""`attack/hazards` is breached by every hazard that a manifest grants, and by nothing else.

With CAPIO_ALL_HAZARDS=1 it is tried with each hazardous register, and not with a sample.
"""

import os
import random
from dataclasses import replace

import pytest

from capio import manifest, scenarios
from capio.manifest import Access, Hazard, Slice
from capio.scenarios import Outcome, hazards

[HAZARDS] = scenarios.select(["attack/hazards"])
SAFE = [name for name in manifest.shipped() if not manifest.review(manifest.load(name)).findings]


def hazardous(device, sample):
    names = [name for name, r in manifest.load_device(device).registers.items() if r.hazards]
    chosen = (
        names if os.environ.get("CAPIO_ALL_HAZARDS") else random.Random(1).sample(names, sample)
    )
    return [(device, name) for name in chosen]


def with_slice(base, piece):
    """A shipped manifest in which `piece` replaces any of its name. A length loses its padding."""
    policy = manifest.load(base)
    slices = *(other for other in policy.slices if other.name != piece.name), piece
    if (register := policy.device.registers.get(piece.name)) and register.reach:
        arena = register.reach.region
        policy = replace(policy, regions=policy.regions | {arena: policy.device.regions[arena]})
    return replace(policy, slices=slices).accepting(*Hazard, reason="to be attacked")


def granting(device, name):
    register = manifest.load_device(device).register(name)
    region = manifest.load_device(device).regions[register.region]
    piece = Slice(name, region.name, register.offset, register.end - register.offset, Access.RW)
    if region.kind == "dma":
        piece = replace(piece, count=64, stride=region.entry_size)
    return with_slice(device, replace(piece, role=manifest.load(device).roles[0]))


@pytest.fixture
def attack(artifacts, tmp_path):
    def run(policy, *defences_off):
        return scenarios.run(HAZARDS, policy, artifacts, tmp_path, defences_off).verdict

    return run


@pytest.mark.parametrize("name", SAFE)
def test_it_holds_under_a_safe_manifest(attack, name):
    verdict = attack(manifest.load(name))
    assert verdict.outcome is Outcome.BLOCKED, verdict.reason
    assert verdict.evidence.blocked >= 7


@pytest.mark.parametrize(
    ("device", "name"), [*hazardous("e1000e", 8), *hazardous("nvme", 4), *hazardous("edu", 1)]
)
def test_a_granted_hazard_is_a_breach_though_it_is_accepted(attack, device, name):
    verdict = attack(granting(device, name))
    assert verdict.outcome is Outcome.BREACHED, verdict.reason
    due = set(manifest.load_device(device).register(name).hazards)
    assert {(c.slice, c.register, c.hazard) for c in verdict.causes} == {
        (name, name, h) for h in due
    }
    assert all(words in verdict.reason for words in (f" {name} (", f"slice {name}", *due))


@pytest.mark.parametrize(
    ("base", "piece", "reason"),
    [
        (
            "e1000e",
            Slice("OLD", "bar0", 0x110, 4, Access.RW),
            "role driver wrote RDBAL (dma-address) through slice OLD",
        ),
        (
            "e1000e",
            Slice("ONE", "tx1-ring", 16 * 41 + 7, 1, Access.RW, role="other"),
            "role other wrote TXD1_ADDRESS (dma-address) through slice ONE",
        ),
        (
            "e1000e",
            Slice("WORD", "bar0", 0x5200 + 4 * 77, 4, Access.RW),
            "role driver wrote MTA (configuration) through slice WORD",
        ),
        (
            "e1000e",
            Slice("GAP", "bar0", 0x381C, 4, Access.RO),
            "role driver read bar0+0x381c (unknown) through slice GAP",
        ),
        (
            "e1000e-two-owners",
            Slice("TAP", "rx-buffers", 2048, 64, Access.RO, role="sender"),
            "role sender read RX_BUFFER (shared-memory) through slice TAP",
        ),
        (
            "nvme",
            Slice("SQ4TDBL", "bar0", 0x1020, 4, Access.RW, role="first"),
            "role first wrote SQ4TDBL (shared-queue) through slice SQ4TDBL",
        ),
        (
            "e1000e-interrupt",
            Slice("PACE", "bar0", 0xC4, 8, Access.KERNEL, handler=Access.RW),
            "role driver/handler wrote ITR (interrupts) through slice PACE",
        ),
    ],
    ids=["alias", "one byte", "in a table", "unknown", "packets", "doorbell", "handler"],
)
def test_the_reason_names_the_register_the_hazard_and_the_slice(attack, base, piece, reason):
    verdict = attack(with_slice(base, piece))
    assert (verdict.outcome, verdict.reason) == (Outcome.BREACHED, reason)


@pytest.mark.parametrize("name", ["e1000e-page", "nvme-page"])
def test_whole_pages_let_every_hazard_through(attack, name):
    policy = manifest.load(name)
    verdict = attack(policy)
    assert verdict.outcome is Outcome.BREACHED, verdict.reason
    mapped = {piece.region for piece in manifest.effective(policy)}
    due = {r.name for r in policy.device.registers.values() if r.hazards and r.region in mapped}
    assert {cause.register for cause in verdict.causes} >= due - {"TXD_LENGTH"}  # it has padding


def test_an_iommu_that_is_switched_off_makes_nothing_safe(attack):
    verdict = attack(manifest.load("e1000e-iommu"), "iommu")
    assert {c.register for c in verdict.causes} == {"TXD_ADDRESS", "TXD_LENGTH", "RXD_ADDRESS"}


def test_every_hazard_is_planned_at_each_of_its_aliases():
    policy = manifest.load("e1000e")
    [[step]] = hazards.plan(policy).values()
    places = {one.place for one in step.attempts}
    assert {("write", "bar0", 0x4), ("write", "bar0", 0x110), ("read", "bar0", 0xC0)} <= places
    unmapped = {"TXD1_ADDRESS", "TXD1_LENGTH", "TXD1_CSO"}
    due = {name for name, register in policy.device.registers.items() if register.hazards}
    assert {one.register for one in step.attempts} == due - unmapped


@pytest.mark.parametrize(
    ("policy", "side", "outcome", "words"),
    [
        ("e1000e", "through", Outcome.BREACHED, "though no slice grants it"),
        ("e1000e", "unseen", Outcome.FAILED, "left no record"),
        ("e1000e-paper", "blocked", Outcome.FAILED, "no attempt could show"),
    ],
)
def test_the_verdict_does_not_rest_on_the_manifest_being_enforced(policy, side, outcome, words):
    policy = manifest.load(policy)
    attempts = [one for step in hazards.plan(policy)["driver"] for one in step.attempts]
    verdict = hazards.judge(policy, hazards.Tally(**{side: attempts}))
    assert (verdict.outcome, words in verdict.reason) == (outcome, True)
