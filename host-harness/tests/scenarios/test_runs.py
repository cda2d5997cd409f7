# SPDX-License-Identifier: BSD-2-Clause
"""Scenarios in a real guest, under manifests other than the demonstration's two."""

import dataclasses

import pytest

from capio import manifest, scenarios
from capio.manifest import Access
from capio.scenarios import Outcome, import_from
from capio.scenarios.echo import RawEcho

TxOverread = import_from("e1000e", "attacks.dma").TxOverread

RW = {"access": Access.RW}
SHORT_ECHO = RawEcho(count=300)


@pytest.fixture
def run(artifacts, snapshots, tmp_path):
    def run(scenario, policy, off=()):
        if isinstance(scenario, str):
            [scenario] = scenarios.select([scenario])
        return scenarios.run(scenario, policy, artifacts, tmp_path, off, snapshots).verdict

    return run


@pytest.mark.parametrize("name", ["e1000e-paper", "e1000e-page"])
def test_the_other_shipped_manifests_inspect_and_echo(boot, name):
    policy = manifest.load(name)
    guest = boot(policy)
    for scenario in [*scenarios.select(["inspect/slices"]), SHORT_ECHO]:
        verdict = scenario.run(guest, policy)
        assert verdict.outcome is Outcome.OK, verdict.reason


def test_the_papers_attack_starts_from_ctrl_and_is_blocked(run, emulator):
    verdict = run("attack/ctrl-to-ims", manifest.load("e1000e-paper"))
    assert verdict.outcome is Outcome.BLOCKED, verdict.reason
    [fault] = verdict.evidence.events
    assert fault.register == "IMS"
    if emulator.has_access_log:
        assert (fault.vaddr - fault.capability.base, fault.capability.length) == (0xD0, 4)


@pytest.mark.parametrize(
    ("name", "grant"),
    [
        ("attack/ctrl-to-ims", {"IMS": RW}),
        ("attack/ctrl-to-ims", {"IMS": RW | {"role": "monitor"}}),
        ("attack/write-status", {"STATUS": RW}),
        ("attack/ring-base", {"IMS": RW | {"offset": 0x420}}),
        (
            "attack/descriptor-address",
            {"TXD_ADDRESS": RW | {"offset": 0x57, "size": 1, "count": 1}},
        ),
    ],
)
def test_a_manifest_that_grants_the_target_is_breached(run, edited, name, grant):
    verdict = run(name, edited(**grant))
    assert verdict.outcome is Outcome.BREACHED, verdict.reason


def test_a_forgery_can_start_from_a_slice_of_any_size(run, edited):
    verdict = run("attack/forge-slice", edited(RDT=None, TDT={"offset": 0x3000, "size": 0x4000}))
    assert verdict.outcome is Outcome.BLOCKED, verdict.reason


def test_an_attack_takes_the_role_that_has_its_slice(run, edited):
    verdict = run("attack/write-status", edited(STATUS={"role": "monitor"}))
    assert verdict.outcome is Outcome.BLOCKED, verdict.reason


def test_an_attack_without_its_slice_is_skipped_and_says_which(run, edited):
    verdict = run("attack/write-status", edited(STATUS=None, RX_BUFFER=None))
    assert verdict.outcome is Outcome.SKIPPED
    assert "STATUS" in verdict.reason


def test_a_dma_attack_finds_the_driver_under_any_role(run, edited):
    paper = manifest.load("e1000e-paper")
    renamed = edited("e1000e-paper", **{piece.name: {"role": "net"} for piece in paper.slices})
    verdict = run("attack/tx-overread", renamed)
    assert verdict.outcome is Outcome.BREACHED, verdict.reason


def test_a_policy_that_transmits_but_cannot_be_attacked_does_not_pass(run, edited):
    verdict = run("attack/tx-overread", edited(TXD_COMMAND=None))
    assert (verdict.outcome, "TXD_COMMAND" in verdict.reason) == (Outcome.FAILED, True)


def test_an_echo_without_a_slice_fails_and_says_which(run, edited):
    verdict = run(SHORT_ECHO, edited(RDT=None))
    assert verdict.outcome is Outcome.FAILED
    assert "RDT" in verdict.reason


def test_an_attacker_that_only_pretends_to_fault_fails(boot):
    """It has a real driver's windows, stops on cue, and then dies of SIGSEGV by its own hand."""
    [attack] = scenarios.select(["attack/ctrl-to-ims"])
    policy = manifest.load("e1000e")
    guest = boot(policy)
    start = guest.start

    def start_pretender(*argv, **options):
        process = start(*argv, **options)
        if argv[0] == "attack":
            resume = process.resume
            process.resume = lambda: (process.kill(11), resume())
        return process

    guest.start = start_pretender
    verdict = attack.run(guest, policy)
    assert verdict.outcome is Outcome.FAILED
    assert "si_code is 0" in verdict.reason
    assert "logged 0 blocked" in verdict.reason


def test_an_inspection_against_another_manifest_fails(boot, edited):
    [inspect] = scenarios.select(["inspect/slices"])
    verdict = inspect.run(boot(edited(STATUS=RW)), manifest.load("e1000e"))
    assert verdict.outcome is Outcome.FAILED
    assert verdict.reason == "STATUS[0] has permissions 0x30001, not 0x20001"


def test_an_attack_that_cannot_start_is_an_error(run):
    [attack] = scenarios.select(["attack/forge-slice"])
    verdict = run(dataclasses.replace(attack, function="unwritten"), manifest.load("e1000e"))
    assert verdict.outcome is Outcome.ERROR
    assert "no attack is called unwritten" in verdict.reason


def test_a_pass_whose_trace_cannot_be_saved_is_an_error(run):
    class Careless(RawEcho):
        def run(self, machine, policy):
            (machine.directory / "raw.log").unlink()
            return scenarios.Verdict(Outcome.OK, "nothing went wrong")

    assert run(Careless(), manifest.load("e1000e")).outcome is Outcome.ERROR


def test_a_write_to_a_canary_is_a_breach_whatever_the_log(run):
    class Scribbler(TxOverread):
        def attempt(self, machine, role):
            script = (
                "pid=$(pidof hold-canaries); "
                "at=$(grep -B1 vvar /proc/$pid/maps | head -1 | cut -d- -f1); "
                "printf x | dd of=/proc/$pid/mem bs=1 seek=$((0x$at)) conv=notrunc"
            )
            machine.run("sh", "-c", script, root=True).check()
            return super().attempt(machine, role)

    attack = Scribbler(name="attack/scribble", summary="", function="tx_overread")
    verdict = run(attack, manifest.load("e1000e"), ["lock"])
    assert (verdict.outcome, "1 pages" in verdict.reason) == (Outcome.BREACHED, True)


def test_a_scenario_for_another_device_is_skipped(run):
    verdict = run("attack/ctrl-reset", manifest.load("edu"))
    assert verdict == scenarios.Verdict(Outcome.SKIPPED, "needs a manifest for e1000e, not edu")
