# SPDX-License-Identifier: BSD-2-Clause
"""Delegation's scenarios, its store and its benchmarks.

The catalogue's tests run its attacks, and those of the slicer run the C cases in guest/tests.
"""

from dataclasses import replace

import pytest

from capio import manifest, paths, scenarios
from capio.bench.sharing import grants as benchmarks
from capio.build import compiler
from capio.errors import TestbedError
from capio.machine import Config, Machine
from capio.scenarios import Outcome
from capio.trace import Layout

POLICY = manifest.load("e1000e")
REGIONS = "e1000e bar0 mmio 0x10000000 0x20000 0x0\n"
TDT = "7 5 e1000e bar0 driver 40 0x3818 0x4 rw 0x800000040818 0x10003818\n"
MEMORY = "6 0 - memory - 40 0x0 0x10 rw 0x800000030000 0x41000000\n"


@pytest.fixture(scope="module")
def guest(artifacts, abi, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    sources = ["tests/grants/churn.c", "apps/common/rendezvous.c"]
    sources += ["apps/kv/client.c", "apps/kv/server.c"]
    compiler.compile_program(
        artifacts.sdk(abi=abi), ["-s", *sources], paths.GUEST, folder / "churn"
    )
    files = {"/bin/bench": artifacts.extra("/bin/bench"), "/bin/churn": folder / "churn"}
    config = Config(manifest=POLICY, abi=abi, files=files, cpus=2)
    with Machine(artifacts, folder, config) as machine:
        yield machine


@pytest.mark.parametrize(
    "scenario",
    scenarios.select(["sharing/monitor", "sharing/revoke-tree", "sharing/key-value"]),
    ids=lambda scenario: scenario.name,
)
def test_a_scenario_holds_and_notices_a_grant_that_outlives_its_parent(
    scenario, artifacts, snapshots, tmp_path
):
    def verdict(*off):
        return scenarios.run(scenario, POLICY, artifacts, tmp_path, off, snapshots).verdict

    defended, undefended = verdict(), verdict("descent")
    assert defended.outcome is Outcome.OK, defended.reason
    if scenario.name == "sharing/key-value":
        assert undefended.outcome is Outcome.FAILED
        assert undefended.reason.startswith("client 1 read ")
    else:
        assert undefended.outcome is Outcome.BREACHED, undefended.reason


def test_the_store_names_what_is_wrong(guest):
    def refusal(*words):
        done = guest.run("kv", *words)
        assert done.status == 1
        return done.stdout + done.stderr

    assert "cannot reach kv" in refusal("get", "key")
    server = guest.start("kv", "serve")
    server.expect("ready")
    assert "cannot listen as kv" in refusal("serve")
    assert "no such key" in refusal("delete", "key")
    assert "at most 31 characters" in refusal("get", "k" * 32)
    assert "1 to 1024 bytes" in refusal("set", "key", "")
    fill = "kv set $(seq 2048) && kv delete 1 && kv set new value && kv get new 2047"
    assert guest.run("sh", "-c", fill).check().stdout == "new=value\n2047=2048\n"
    assert "the store is full" in refusal("set", "more", "value")
    server.kill()
    server.wait()
    assert guest.grants() == []


def test_no_read_is_torn_or_stale_while_another_cpu_changes_the_value(guest):
    guest.run("churn", traced=False, timeout=120).check()
    assert guest.grants() == []
    assert "WARNING" not in guest.console


@pytest.mark.parametrize("abi", ["hybrid"], indirect=True)
@pytest.mark.parametrize("case", benchmarks.benchmarks(quick=True), ids=lambda case: case.name)
def test_the_sides_of_a_benchmark_agree(guest, case):
    [result] = {variant.measure(guest).result for variant in case.variants.values()}
    assert result


def test_a_grant_is_a_window_onto_the_pages_that_it_touches():
    layout = Layout.parse(REGIONS, "", TDT + MEMORY + TDT[:30])
    [window] = layout.windows
    assert window.vaddr + 0x3818 == 0x800000040818
    edges = 0x80000003FFFF, 0x800000040000, 0x800000040FFF, 0x800000041000
    assert list(map(layout.translate, edges)) == [None, 0x10003000, 0x10003FFF, None]


def test_a_garbled_grant_is_the_testbeds_failure():
    with pytest.raises(TestbedError, match="bad grant"):
        Layout.parse(REGIONS, "", TDT.replace("rw", "x"))


def test_a_role_of_another_user_lends_too(boot):
    default = manifest.load("e1000e")
    status = replace(default.find("STATUS"), role="monitor")
    others = (piece for piece in default.slices if piece.name != "STATUS")
    policy = replace(default, slices=(*others, status), users={"monitor": 1234})
    [scenario] = scenarios.select(["sharing/monitor"])
    verdict = scenario.run(boot(policy), policy)
    assert verdict.outcome.passed, verdict.reason
