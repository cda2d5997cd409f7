# SPDX-License-Identifier: BSD-2-Clause
"""The scenarios purecap/*. test_catalogue.py runs each attack among them, and its control."""

import dataclasses
from types import SimpleNamespace

import pytest

from capio import manifest, paths, scenarios
from capio.build import Artifacts
from capio.manifest import Access
from capio.scenarios import AttackScenario, Outcome, own_driver
from capio.trace.debug_info import Executable

WORKLOADS = [
    one.name for one in scenarios.select(["purecap/*"]) if not isinstance(one, AttackScenario)
]


def named(name):
    [scenario] = scenarios.select([f"purecap/{name.removeprefix('purecap/')}"])
    return scenario


@pytest.fixture
def run(artifacts, toolchain, emulator, tmp_path):
    def run(scenario, policy=None):
        if scenario.needs_access_log and not emulator.has_access_log:
            pytest.skip("needs capio's log")
        policy = policy or manifest.load(scenario.manifest)
        return scenarios.run(scenario, policy, artifacts, tmp_path).verdict

    return run


@pytest.mark.parametrize("name", WORKLOADS)
def test_a_workload_holds(run, name):
    verdict = run(named(name))
    assert verdict.outcome is Outcome.OK, verdict.reason


@pytest.mark.parametrize("name", ["echo-lwip-udp", "nvme-readwrite", "audit"])
def test_a_hybrid_program_in_its_place_is_noticed(run, monkeypatch, name):
    images = Artifacts.images
    monkeypatch.setattr(Artifacts, "images", lambda self, maps, *_: images(self, maps, "hybrid"))
    verdict = run(named(name))
    assert verdict.outcome is Outcome.FAILED
    assert "was a hybrid program" in verdict.reason or "has a valid DDC" in verdict.reason


def test_the_inspection_fails_where_pointers_cover_whole_pages(run):
    verdict = run(named("inspect-registers"), manifest.load("e1000e-page"))
    assert (verdict.outcome, "has length 0x20000" in verdict.reason) == (Outcome.FAILED, True)


def test_the_inspection_finds_a_register_by_its_bytes(run, edited):
    policy = edited("e1000e-paper", IMS={"name": "MASK", "access": Access.RO}, CTRL=None)
    found = run(named("inspect-registers"), policy).evidence.registers
    assert found["CTRL"] is None
    assert found["IMS"] == "0x8000000000d0 [r,0x8000000000d0-0x8000000000d4]"


@pytest.mark.parametrize(
    ("name", "base", "changes", "reason"),
    [
        ("ctrl-to-ims", "e1000e", {}, "slice of CTRL"),
        ("ctrl-to-ims", "e1000e-paper", {"CTRL": {"offset": 4}}, "slice of CTRL"),
        ("heartbleed", "e1000e", {"RDT": None}, "a role that can receive and send"),
        ("heartbleed", "edu", {}, "needs a network card"),
        ("descriptor-overflow", "edu", {}, "of a DMA region"),
    ],
)
def test_it_skips_where_its_c_cannot_apply(edited, name, base, changes, reason):
    assert reason in named(name).skip_reason(edited(base, **changes))


def test_a_register_that_the_role_may_read_is_no_target_for_a_pointer(edited):
    policy = edited()
    granted = dataclasses.replace(policy.find("STATUS"), name="RDBAL", offset=0x2800)
    policy = dataclasses.replace(policy, slices=(*policy.slices, granted))
    assert "may not read" in named("heap-overflow").skip_reason(policy)


def test_a_source_line_is_found_only_for_an_address_in_that_file(artifacts, toolchain):
    source = paths.GUEST / "attacks/list-slices.c"
    program = Executable(artifacts.program(source.stem, manifest.load("edu").device, "purecap"))
    in_libc, in_main = program.function("printf").start, program.function("main").start
    assert program.line_in(source, [in_libc]) is None
    found = program.line_in(source, [in_libc, in_main])
    assert source.read_text().split("\n")[found.line - 2].startswith("int main(")


@pytest.mark.parametrize(
    ("abi", "patterns", "ran", "skipped"),
    [
        ("hybrid", [], ["echo/raw", "echo/lwip-udp", "echo/lwip-tcp", "echo/interrupt"], []),
        ("purecap", [], [name for name in WORKLOADS if "echo" in name], []),
        ("purecap", ["*raw"], ["echo/raw", "purecap/echo-raw"], []),
        ("hybrid", ["*raw"], ["echo/raw"], ["purecap/echo-raw"]),
    ],
)
def test_a_purecap_echo_takes_only_a_purecap_driver(abi, patterns, ran, skipped):
    driver = SimpleNamespace(abi=abi)
    chosen = own_driver.for_driver(scenarios.select(patterns), patterns)
    chosen = own_driver.all_on_driver(chosen, driver, patterns)
    assert [one.name for one in chosen if getattr(one, "driver", None) is driver] == ran
    assert [one.name for one in chosen if one.name not in ran] == skipped
