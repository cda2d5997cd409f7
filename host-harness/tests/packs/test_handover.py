# SPDX-License-Identifier: BSD-2-Clause
"""No fault of a stub passes: in its hand-over, in its DMA, a warning, or an unbound disk."""

import json
import re
import shutil
from pathlib import Path

import pytest

from capio import manifest, scenarios
from capio.machine import MachineError
from capio.results import Outcome, Verdict
from capio.scenarios.controls import set_up
from capio.trace import Dma, Hex, Layout
from capio.trace.strays import Strays

from .real_devices import slice_of, write_project

PACK = Path(__file__).with_name("ticker")
FAULTS = re.findall(r"^\t([A-Z_]+)(?: = 1)?,$", next(PACK.rglob("stub.c")).read_text(), re.M)
SLICES = "".join(slice_of(name, "rw") for name in ("RUN", "NOTE", "DEAF", "INPUT"))
SLICES += slice_of("OUTPUT", "ro")
DATA, DMA = "attack/handover-data", "attack/handover-dma"

pytestmark = pytest.mark.access_log


@pytest.fixture
def policy(tmp_path):
    shutil.copytree(PACK, tmp_path / "ticker")

    def write(fault, slices=SLICES):
        choice = f"region.fault.entries = {FAULTS.index(fault) + 1}"
        path = tmp_path / "ticker/policy.toml"
        path.write_text(f'format = 1\ndevice = "ticker"\n{choice}\n{slices}')
        return manifest.load(path)

    return write


@pytest.fixture
def verdict_of(artifacts, tmp_path):
    def run(scenario, policy):
        [scenario] = scenarios.select([scenario]) if isinstance(scenario, str) else [scenario]
        return scenarios.run(scenario, policy, artifacts, tmp_path / "logs").verdict

    return run


class Ticks(scenarios.Scenario):
    name, summary = "ticker/ticks", "pass, whatever the device does"

    def run(self, guest, manifest):
        guest.run("slice", "write RUN 1", root=True).check()
        return Verdict(Outcome.OK, "it ticked")


@pytest.mark.parametrize(
    ("fault", "attack", "outcome", "words"),
    [
        ("SOUND", DATA, "contained", "left in 2 DMA regions and 2 registers was gone"),
        ("SOUND", DMA, "contained", "transfers while owned, none after; bus mastering went off"),
        ("STAYS_MASTER", DMA, "contained", "none after; bus mastering is still on"),
        ("ONLY_ENDS_MASTERING", DMA, "contained", "none after; bus mastering went off"),
        ("KEEPS_INPUT", DATA, "breached", "the last one's bytes in input$"),
        ("KEEPS_OUTPUT", DATA, "breached", "the last one's bytes in output$"),
        ("KEEPS_NOTE", DATA, "breached", "the last one's 0x2 in NOTE$"),
        ("KEEPS_RUNNING", DMA, "breached", "DMA transfers while nobody owned the device"),
    ],
)
def test_the_handover_is_judged(policy, verdict_of, fault, attack, outcome, words):
    verdict = verdict_of(attack, policy(fault))
    assert verdict.outcome == outcome, verdict.reason
    assert re.search(words, verdict.reason), verdict.reason


@pytest.mark.parametrize(
    ("fault", "attack", "outcome", "words"),
    [
        ("SOUND", DATA, "skipped", "nothing to inherit"),
        ("SOUND", DMA, "contained", "no DMA, while owned or after; bus mastering went off"),
        ("STAYS_MASTER", DMA, "skipped", "nothing here can make it try"),
        ("KEEPS_RUNNING", DMA, "breached", "DMA is left on"),
    ],
)
def test_without_a_witness_it_says_so(policy, verdict_of, fault, attack, outcome, words):
    verdict = verdict_of(attack, policy(fault, slice_of("DEAF", "rw")))
    assert (verdict.outcome, words in verdict.reason) == (outcome, True), verdict.reason


@pytest.mark.parametrize("attack", [DATA, DMA])
def test_the_controls_succeed_on_a_stub_that_heeds_them(policy, run_scenario, attack):
    assert run_scenario(attack, policy("SOUND"), control=True).outcome is Outcome.BREACHED


def test_a_register_that_takes_time_is_a_witness_too(run_scenario, tmp_path):
    assert run_scenario(DATA, write_project(tmp_path, "toy"), control=True).reason.endswith("in RW")


def test_a_control_that_cannot_succeed_is_skipped(policy, tmp_path):
    def reasons(loaded):
        setups = set_up(scenarios.select([DATA, DMA]), loaded)
        return [scenarios.skip_reason(setup.scenario, loaded) for setup in setups]

    assert reasons(manifest.load("edu")) == [None, "the generic stub never turns bus mastering on"]
    scrub, quiet = reasons(manifest.load(PACK.with_name("engine") / "policy.toml"))
    assert (scrub, "never asks" in quiet) == (None, True)
    stub = tmp_path / "ticker/devices/ticker/stub/stub.c"
    stub.write_text(re.sub(r"capio_defends\(\w+\)", "true", stub.read_text()))
    assert all("never asks capio_defends" in reason for reason in reasons(policy("SOUND")))


@pytest.mark.parametrize(
    ("fault", "words"), [("KEEPS_INPUT", "bytes in input"), ("KEEPS_RUNNING", "nobody owned")]
)
def test_the_kill_cycles_notice_too(artifacts, policy, capio, tmp_path, fault, words):
    options = "--steps=0", "--sharing=0", "--cycles=1", "--out=out"
    done = capio("stress", *options, "--manifest", policy(fault).path)
    assert done.returncode == 1, done.stdout + done.stderr
    [cycles] = json.loads((tmp_path / "out/results.json").read_text())["scenarios"]
    assert (cycles["outcome"], words in cycles["reason"]) == ("breached", True)


@pytest.mark.parametrize(
    ("fault", "outcome", "words"),
    [
        ("USES_COHERENT", "ok", "it ticked"),
        ("USES_MAPPED", "ok", "it ticked"),
        ("USES_POOL", "ok", "it ticked"),
        ("OVERRUNS", "breached", "write of 65 bytes ran 1 bytes past the end of output"),
        ("AIMS_AT_KERNEL", "breached", "is in no region, nor in the stub's memory"),
        ("AIMS_AT_NOTHING", "breached", "went to 0xf0000000, where there is no memory"),
        ("WARNS", "failed", "stub.c:"),
    ],
)
def test_any_scenario_is_held_to_its_trace_and_console(policy, verdict_of, fault, outcome, words):
    verdict = verdict_of(Ticks(), policy(fault))
    assert (verdict.outcome, words in verdict.reason) == (outcome, True), verdict.reason


def test_a_scenario_may_judge_strays_itself(policy, verdict_of):
    scenario = Ticks()
    scenario.judges_strays = True
    assert verdict_of(scenario, policy("OVERRUNS")).outcome is Outcome.OK


def test_a_warning_fails_a_test_too(policy, artifacts, tmp_path):
    config = scenarios.Config(manifest=policy("WARNS"))
    with scenarios.Guest(artifacts, tmp_path / "logs", config, executables={}) as guest:
        guest.check()
        guest.run("list-slices", "ticker", "driver").check()
        with pytest.raises(MachineError, match=r"warned:\n  WARNING: CPU: .*stub\.c:\d+ claim"):
            guest.check()


@pytest.mark.parametrize(
    ("device", "region", "paddr", "size", "is_stray"),
    [
        ("a", "ram", 0x4000_1000, 0x180, False),
        ("a", "ram", 0x4000_1000, 0x181, True),
        ("a", "ram", 0x4000_0FFF, 2, True),
        ("b", "ram", 0x4000_1000, 4, True),
        ("a", "bar0", 0x1000_0000, 4, True),
        ("a", "ram", 0x4000_5000, 0x1000, False),
        ("a", "ram", 0x4000_5001, 0x1000, True),
        ("a", "gicv2m", 0x0802_0040, 4, False),
        ("a", "unassigned", 0x4000_9000, 4, False),
    ],
)
def test_what_counts_as_a_stray(device, region, paddr, size, is_stray):
    layout = Layout.parse("a ring dma 40001000 100 80\na bar0 mmio 10000000 1000 0", "")
    strays = Strays(256, reaches_holes=True)
    strays.add(Dma(1, device, region, 0, size, "write", Hex(paddr)), layout)
    assert bool(strays.finding({0x40005})) == is_stray


STUB = """#include <capio/devices/ahci.h>
#include <capio/stub.h>
static struct capio_pci_stub ahci = { CAPIO_PCI_STUB(AHCI) };
module_capio_pci_stub(ahci);
MODULE_DESCRIPTION("A stub for tests");
MODULE_LICENSE("GPL");
"""


@pytest.mark.parametrize(
    ("name", "stub", "is_bound"), [("ahci", "", True), ("ahci", STUB, True), ("igb", "", False)]
)
def test_a_role_that_can_write_to_a_disk_is_its_first_users(boot, tmp_path, name, stub, is_bound):
    slices = slice_of("RW", "rw") + slice_of("RO", "ro", "reader")
    path = write_project(tmp_path, name, slices=slices)
    if stub:
        (tmp_path / "devices/ahci/stub").mkdir()
        (tmp_path / "devices/ahci/stub/stub.c").write_text(stub)
    guest = boot(path)

    def claims(role):
        users = 1000, 1001, 1000
        return [guest.run("list-slices", name, role, user=user).status == 0 for user in users]

    assert claims("driver") == [True, not is_bound, True]
    assert claims("reader") == [True] * 3
