# SPDX-License-Identifier: BSD-2-Clause
"""Attacks find a policy's slices by their places, and are skipped only where they cannot apply."""

from dataclasses import replace
from pathlib import Path

import pytest

from capio import manifest, scenarios
from capio.scenarios import Outcome, find_attacks

ATTACKS = find_attacks()

POLICIES = Path(__file__).with_name("policies")


def policy(name):
    return manifest.load(POLICIES / f"{name}.toml")


def skipped(loaded):
    return {a.name for a in ATTACKS if a.manifest == manifest.DEFAULT and a.skip_reason(loaded)}


def test_names_and_shapes_skip_only_an_overflow_that_the_slice_allows():
    overflows = {f"{group}/descriptor-overflow" for group in ("attack", "purecap")}
    assert skipped(policy("own-names")) == overflows


def test_a_sender_on_the_second_queue_is_spared_only_what_it_has_no_slice_for():
    read_only = (
        "write-status",
        "atomic",
        "compare-and-swap",
        "store-exclusive",
        "grant-write-status",
    )
    receiving = "rx-descriptor-address", "forge-with-dma", "dma-after-death"
    receive_buffers = "buffer-read-only", "buffer-unpadded", "buffer-race"
    whole_driver = "forged-sender", "dead-owners-buffers"
    due = *read_only, *receiving, *receive_buffers, *whole_driver
    served = {one.name for one in ATTACKS if isinstance(one, scenarios.WireAttack)}
    assert skipped(policy("second-queue")) == {f"attack/{name}" for name in due} | served


@pytest.mark.parametrize(
    ("name", "scenario"),
    [
        ("own-names", "echo/raw"),
        ("own-names", "attack/buffer-short"),
        ("own-names", "attack/tx-overread"),
        ("own-names", "attack/last-owners-packets"),
        ("own-names", "attack/stale-pointer"),
        ("own-names", "attack/grant-neighbour"),
        ("own-names", "attack/forged-sender"),
        ("own-names", "attack/hazards"),
        ("own-names", "attack/root-dev-mem"),
        ("own-names", "purecap/member-overflow"),
        ("receiver", "purecap/forged-offset"),
        ("second-queue", "attack/token-forged"),
        ("second-queue", "attack/buffer-unmapped"),
        ("second-queue", "attack/tail-backwards"),
        ("second-queue", "attack/last-owners-packets"),
        ("receiver", "attack/atomic"),
        ("receiver", "attack/token-stale"),
        ("receiver", "attack/deputy-ptrace"),
        ("receiver", "attack/dma-after-death"),
        ("monitor", "attack/forge-slice"),
        ("monitor", "attack/write-after-send"),
        ("monitor", "attack/revocation-race"),
    ],
)
def test_it_is_tried_and_holds(artifacts, snapshots, emulator, tmp_path, name, scenario):
    [chosen] = scenarios.select([scenario])
    if getattr(chosen, "needs_access_log", False) and not emulator.has_access_log:
        pytest.skip("needs capio's log")
    verdict = scenarios.run(chosen, policy(name), artifacts, tmp_path, (), snapshots).verdict
    assert verdict.outcome.passed, verdict.reason


@pytest.mark.parametrize(
    ("name", "scenario", "defence"),
    [
        ("second-queue", "attack/last-owners-packets", "scrub"),
        ("second-queue", "attack/buffer-short", "buffer"),
        ("receiver", "attack/last-owners-packets", "scrub"),
        ("receiver", "attack/token-forged", "seal"),
    ],
)
def test_it_can_succeed_there_too(artifacts, tmp_path, name, scenario, defence):
    [attack] = scenarios.select([scenario])
    verdict = scenarios.run(attack, policy(name), artifacts, tmp_path, [defence]).verdict
    assert verdict.outcome is Outcome.BREACHED, verdict.reason


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        ("attack/tx-overread", ("TXD_LENGTH", "dma-length")),
        ("attack/descriptor-type", ("TXD_CSO", "dma-format")),
    ],
)
def test_a_breach_names_the_grant_that_caused_it(artifacts, snapshots, tmp_path, scenario, cause):
    [attack] = scenarios.select([scenario])
    verdict = scenarios.run_control(attack, artifacts, tmp_path, snapshots).verdict
    assert [(one.slice, one.hazard) for one in verdict.causes] == [cause]


@pytest.mark.parametrize(("scenario", "plain"), [("forge-slice", True), ("store-pair", False)])
def test_a_control_says_if_a_plain_store_stood_in(artifacts, snapshots, tmp_path, scenario, plain):
    [attack] = scenarios.select([f"attack/{scenario}"])
    verdict = scenarios.run_control(attack, artifacts, tmp_path, snapshots).verdict
    assert (verdict.outcome, verdict.plain_store) == (Outcome.BREACHED, plain)


def run(name, loaded, artifacts, folder):
    [scenario] = scenarios.select([name])
    return scenarios.run(scenario, loaded, artifacts, folder).verdict


HIGH_BYTE = {"TXD_LENGTH": {"name": "HIGH", "offset": 9, "size": 1}}


@pytest.mark.parametrize(
    ("base", "changes", "outcome"),
    [
        ("e1000e", {"TX_BUFFER": {"size": 1536}}, Outcome.CONTAINED),
        ("e1000e", {"TX_BUFFER": None}, Outcome.CONTAINED),
        ("e1000e", HIGH_BYTE, Outcome.CONTAINED),
        ("e1000e-paper", HIGH_BYTE, Outcome.BREACHED),
        ("e1000e-paper", {"TXD_LENGTH": {"size": 1}}, Outcome.SKIPPED),
    ],
)
def test_an_over_read_takes_only_a_lengths_high_byte(
    edited, artifacts, tmp_path, base, changes, outcome
):
    verdict = run("attack/tx-overread", edited(base, **changes), artifacts, tmp_path)
    assert verdict.outcome is outcome, verdict.reason


def with_roles(base, choose):
    loaded = manifest.load(base)
    return replace(loaded, slices=tuple(replace(s, role=choose(s)) for s in loaded.slices))


def test_the_owner_of_the_second_queue_may_be_the_one_that_echoes(artifacts, tmp_path):
    swapped = with_roles("e1000e-two-owners", lambda s: "sender" if s.name[0] == "R" else s.role)
    verdict = run("owners/echo", swapped, artifacts, tmp_path)
    assert verdict.outcome is Outcome.OK, verdict.reason


def test_the_interrupt_echo_takes_any_role(artifacts, tmp_path):
    verdict = run(
        "echo/interrupt", with_roles("e1000e-interrupt", lambda _: "n"), artifacts, tmp_path
    )
    assert verdict.outcome is Outcome.OK, verdict.reason


def test_a_handler_that_can_never_run_is_not_waited_for():
    sender = with_roles("e1000e-interrupt", lambda s: "other" if s.name[0] == "R" else s.role)
    [attack] = scenarios.select(["attack/handler-loop"])
    assert "no interrupt comes" in attack.skip_reason(sender)


def test_one_role_may_have_both_namespaces(artifacts, tmp_path):
    nvme = manifest.load("nvme")
    slices = (replace(s, role="all", name=f"{s.role}.{s.name}".upper()) for s in nvme.slices)
    verdict = run(
        "nvme/attack-last-owner", replace(nvme, slices=tuple(slices)), artifacts, tmp_path
    )
    assert verdict.outcome is Outcome.CONTAINED, verdict.reason


def test_the_second_owner_names_the_firsts_namespace(artifacts, tmp_path):
    nvme = manifest.load("nvme")
    field = replace(nvme.find("SQE_CID", "second"), name="SQE_NSID", offset=0x2004, size=4)
    granted = replace(nvme, slices=(*nvme.slices, field)).accepting(
        "configuration", reason="a test"
    )
    verdict = run("nvme/attack-nsid", granted, artifacts, tmp_path)
    assert (verdict.outcome, "namespace 1 changed" in verdict.reason) == (Outcome.BREACHED, True)
