# SPDX-License-Identifier: BSD-2-Clause
"""A user's pack declares attacks and scenarios as ours do."""

import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from capio import cli, manifest, scenarios
from capio.errors import InputError
from capio.scenarios import Outcome

from .real_devices import CARDS, write_project

MORE = 'registers.RAISE = { offset = 0x60, summary = "interrupt", hazards = ["interrupts"] }\n'
SOURCE = """#include <capio/attack.h>
#include <capio/devices/toy.h>

ATTACK(own_store)
{
	const struct capio_slice *own = FIND_SLICE(target, TOY_RAISE_PLACE);

	store_through(target, (own ?: NEED_SLICE(target, TOY_RW_PLACE))->caps);
}
"""
ATTACKS = """from capio.scenarios import GRANTED, Attack

SCENARIOS = (
    Attack(
        name="toy/attack-raise",
        summary="raise an interrupt",
        function="own_store",
        register="RAISE",
        watched=False,
        fault="bounds",
        takes_grant=True,
        control=GRANTED,
    ),
)
"""
WORK = """from capio.scenarios import Outcome, Scenario, Verdict

DEFAULT_MANIFEST = "../../policy.toml"


class Hello(Scenario):
    name, summary = "toy/hello", "greet"

    def run(self, guest, manifest):
        return Verdict(Outcome.OK, guest.run("echo", manifest.name).stdout.strip())


SCENARIOS = [Hello()]
"""


@pytest.fixture
def project(tmp_path):
    def write(attacks=ATTACKS, work=WORK):
        policy = write_project(tmp_path, "toy", more=MORE)
        pack = tmp_path / "devices/toy"
        (pack / "attacks").mkdir()
        (pack / "attacks/own.c").write_text(SOURCE)
        (pack / "attacks/own.py").write_text(attacks)
        (pack / "scenarios.py").write_text(work)
        return policy

    return write


def capio(*words):
    return CliRunner().invoke(cli.app, list(map(str, words)))


def results(folder):
    return json.loads((folder / "results.json").read_text())["scenarios"]


def test_a_pack_is_found_by_its_manifest_or_the_variable_and_not_by_the_folder(
    project, tmp_path, monkeypatch
):
    policy = project()
    monkeypatch.chdir(tmp_path)
    assert "toy/" not in capio("list").output
    assert "toy/attack-raise" in capio("list", "--manifest", policy).output
    monkeypatch.setenv("CAPIO_DEVICES", str(tmp_path / "devices"))
    listed = json.loads(capio("list", "--json").output)
    assert [(e["name"], e["manifest"]) for e in listed if e["name"].startswith("toy/")] == [
        ("toy/attack-raise", str(policy)),
        ("toy/hello", str(policy)),
    ]
    assert [(one.device, one.family) for one in scenarios.select(["toy/a*"])] == [("toy", "toy")]


def test_checking_a_manifest_runs_none_of_its_packs_code(project, tmp_path):
    policy = project(work=f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert capio("manifest", "check", policy).exit_code == 0
    assert not (tmp_path / "ran").exists()
    assert capio("list", "--manifest", policy).exit_code == 0
    assert (tmp_path / "ran").exists()


def test_a_pack_with_a_shipped_name_replaces_ours(tmp_path):
    policy = manifest.load(write_project(tmp_path, "nvme", CARDS["toy"]))
    assert not [one for one in scenarios.find_scenarios(policy) if one.name.startswith("nvme/")]


@pytest.mark.parametrize(
    ("old", "new", "line", "complaint"),
    [
        ("watched=False,", "watched=False", 9, "SyntaxError"),
        ("GRANTED, Attack", "GRANTED, Atack", 1, "ImportError"),
        ('"bounds"', '"bound"', 4, "fault"),
        ("toy/attack-raise", "../raise", 5, "cannot name a scenario"),
        ("toy/attack-raise", "attack/sweep", 5, "declared twice"),
        ('"RAISE"', '"RISE"', 8, "RAISE"),
        ("own_store", "own_stor", 7, "own_store"),
        ("watched=False", 'start="RW"', 9, "give a tuple"),
        ("watched=False", 'manifest="none.toml"', 9, "there is no manifest"),
        ("    ),\n", "    )\n", 3, "must be a tuple"),
        ("\nSCENARIOS", "raise SystemExit(0)\nSCENARIOS", 2, "SystemExit"),
        ("\nSCENARIOS", "TARGETS = {1: 2}\nSCENARIOS", 2, "TARGETS must be"),
    ],
)
def test_a_slip_is_bad_input_with_its_file_and_line(project, old, new, line, complaint):
    policy = manifest.load(project(ATTACKS.replace(old, new)))
    with pytest.raises(InputError, match=rf"attacks/own\.py:{line}: .*{complaint}"):
        scenarios.find_scenarios(policy)


def test_so_is_one_that_shows_only_in_a_guest(project, run_scenario):
    with pytest.raises(InputError, match=r"scenarios\.py:10: AttributeError"):
        run_scenario("toy/hello", project(work=WORK.replace("guest.run", "guest.rum")))


def test_a_scenario_of_a_pack_that_names_no_manifest_needs_one(
    project, tmp_path, monkeypatch, artifacts
):
    project(work=WORK.replace("DEFAULT_MANIFEST", "UNUSED"))
    monkeypatch.setenv("CAPIO_DEVICES", str(tmp_path / "devices"))
    for command in "run", "controls":
        assert capio(command, "toy/*", "--out", tmp_path / command).exit_code != 0
        assert {(e["outcome"], e["reason"][:16]) for e in results(tmp_path / command)} == {
            ("skipped", "needs --manifest")
        }


def test_a_pack_names_its_own_targets(project):
    work = """from capio.scenarios import Kind, Prefer
TARGETS = {Kind.DENIED: Prefer("RO", 0x100), "attack/forge-slice": Prefer("RAISE", 1)}
"""
    policy = manifest.load(project(work=work))
    attacks = scenarios.select(["attack/ctrl-to-ims", "attack/forge-slice"])
    assert [attack.aim(policy).register for attack in attacks] == ["RO", "RAISE"]


def test_pytest_runs_them_and_fails_where_they_do_not_hold(project, run_scenario):
    policy = project()
    assert run_scenario("toy/hello", policy).reason == "policy"
    assert run_scenario("toy/attack-raise", policy).outcome is Outcome.BLOCKED
    assert run_scenario("toy/attack-raise", policy, control=True).outcome is Outcome.BREACHED
    with pytest.raises(pytest.fail.Exception, match="ended breached"):
        run_scenario("attack/integer-pointer", "e1000e-page")
    with pytest.raises(pytest.skip.Exception, match="unaligned"):
        run_scenario("attack/straddle", policy, control=True)


def test_a_derived_control_is_kept_as_text_and_can_be_replayed(project, tmp_path, artifacts):
    policy, out = project(), tmp_path / "out"
    assert capio("controls", "toy/*", "--manifest", policy, "--out", out).exit_code == 0
    folder = out / "toy/attack-raise"
    assert (folder / "manifest.toml").read_text() == policy.read_text()
    (tmp_path / "kept.toml").write_text((folder / "control.toml").read_text())
    kept = manifest.admit(manifest.load(tmp_path / "kept.toml"))
    assert kept.access_to("RAISE") is manifest.Access.RW
    subprocess.run([folder / "replay.sh", tmp_path / "again"], check=True)
    for results_folder in out, tmp_path / "again":
        assert [entry["outcome"] for entry in results(results_folder)] == ["breached"]


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("attacks", "attack", r"attack/own\.c: it holds an attack, but only attacks/\*\.c"),
        ("scenarios.py", "scenario.py", r"scenario\.py: it holds scenarios"),
        ("attacks/own.py", "notes.txt", r"own\.c:4: no scenario names own_store"),
    ],
)
def test_code_in_the_wrong_place_is_never_passed_over(project, old, new, complaint):
    policy = manifest.load(project())
    (policy.device.folder / old).rename(policy.device.folder / new)
    with pytest.raises(InputError, match=complaint):
        scenarios.find_scenarios(policy)


def test_nor_is_a_scenario_that_nothing_lists(project):
    policy = manifest.load(project(work=WORK.replace("SCENARIOS", "SCENARIO")))
    with pytest.raises(InputError, match=r"scenarios\.py:13: SCENARIO has the scenario toy/hello"):
        scenarios.find_scenarios(policy)


@pytest.mark.parametrize(
    ("old", "new", "status", "complaint"),
    [
        ("return Verdict", "Verdict", 2, "scenarios.py:9: run() must return a Verdict, not None"),
        ("Outcome.OK", '"ok"', 2, "scenarios.py:10: TypeError: a Verdict takes an Outcome"),
        ("return Verdict", "assert not Verdict", 1, "scenarios.py:10: assert not Verdict"),
    ],
)
def test_how_a_scenarios_own_code_can_end(project, tmp_path, old, new, status, complaint):
    policy = project(work=WORK.replace(old, new))
    command = [sys.executable, "-m", "capio", "run", "toy/hello", "--manifest", policy]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, complaint in done.stdout + done.stderr) == (status, True)


def test_a_verdict_says_what_the_pack_leaves_untested(project, tmp_path):
    policy = project()
    path = tmp_path / "devices/toy/device.toml"
    path.write_text(f"reviewed = false\n{path.read_text()}")
    done = capio("run", "toy/hello", "nvme/*", "owners/*", "--manifest", policy, "--out", tmp_path)
    assert done.exit_code == 0
    for text in done.output, (tmp_path / "report.html").read_text():
        assert "The map of toy says reviewed = false" in text
        assert "toy ran under the generic stub" in text
    assert "15 skipped, which need a manifest for nvme" in done.output
    assert "reviewed = false" in capio("manifest", "check", policy).output
