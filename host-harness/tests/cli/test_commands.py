# SPDX-License-Identifier: BSD-2-Clause
"""The `capio` command, as a user runs it."""

import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from capio import cli, manifest, outputs, paths, trace
from capio.scenarios import find_scenarios

SCENARIOS = find_scenarios()

NAMES = [scenario.name for scenario in SCENARIOS]
ATTACKS = {
    "attack/ctrl-to-ims": ("IMS", "bounds"),
    "attack/write-status": ("STATUS", "permission"),
    "attack/integer-pointer": ("IMS", "bounds"),
    "attack/forge-slice": ("IMS", "tag"),
    "attack/descriptor-address": ("TXD_ADDRESS[0]", "bounds"),
}
IN_C = "purecap/ctrl-to-ims"


def capio(*arguments, cwd=None):
    return subprocess.run(
        [sys.executable, "-m", "capio", *arguments],
        capture_output=True,
        text=True,
        cwd=cwd,
        env=os.environ | {"COLUMNS": "80"},
    )


def results(folder):
    return json.loads((folder / "results.json").read_text())


def outcomes(folder):
    return {s["name"]: (s["outcome"], s["passed"]) for s in results(folder)["scenarios"]}


@pytest.fixture(scope="module")
def demo(artifacts, toolchain, tmp_path_factory):
    """What `capio demo` printed, and where it put its results."""
    out = tmp_path_factory.mktemp("demo")
    done = capio("demo", "--out", out)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout, out


def test_the_demo_holds_with_slices_and_is_breached_with_pages(demo):
    _, out = demo
    assert outcomes(out / "e1000e") == {
        name: ("blocked" if name in (*ATTACKS, IN_C) else "ok", True)
        for name in ("inspect/slices", *ATTACKS, IN_C, "echo/raw")
    }
    assert outcomes(out / "e1000e-page") == dict.fromkeys([*ATTACKS, IN_C], ("breached", False))


def test_the_demo_quotes_the_line_of_c_that_met_the_fault(demo):
    source = (paths.DEVICES / "e1000e/attacks/purecap/ctrl-to-ims.c").read_text().split("\n")
    [(number, line)] = [(n, line.strip()) for n, line in enumerate(source, 1) if "0xD0" in line]
    assert (
        f"{line} // ctrl-to-ims.c:{number} with slices blocked bounds fault on the write to IMS "
        "with whole pages breached IMS went from 0x0 to 0x40"
    ) in " ".join(demo[0].split())


def test_without_the_toolchain_the_demo_says_how_to_get_the_rest(artifacts, tmp_path, monkeypatch):
    lack = "needs the pure-capability toolchain: run `capio build --toolchain`"
    monkeypatch.setattr(type(artifacts), "lack_of_purecap", lambda *arguments: lack)
    done = CliRunner().invoke(cli.app, ["demo", f"--out={tmp_path}"])
    assert done.exit_code == 0, done.output
    assert lack in " ".join(done.output.split())
    assert "7 held, 2 skipped." in done.output
    assert outcomes(tmp_path / "e1000e")[IN_C] == ("skipped", False)


def test_the_demos_reports_count_its_breaches_as_controls(demo):
    totals = ElementTree.parse(demo[1] / "junit.xml").getroot().attrib
    assert (totals["tests"], totals["failures"], totals["errors"]) == ("14", "0", "0")
    page = (demo[1] / "report.html").read_text()
    assert ("<h1>8 held" in page, "10,000 echoes" in page) == (True, True)


def test_the_demos_table_fits_a_terminal_and_has_every_attack(demo):
    table = [line for line in demo[0].splitlines() if line.startswith("│")]
    assert max(map(len, table)) <= 80
    for name, (register, _) in ATTACKS.items():
        [row] = [line for line in table if name.removeprefix("attack/") in line]
        cells = [cell.strip() for cell in row.split("│")]
        assert (cells[2], cells[3], cells[5]) == (register.partition("[")[0], "blocked", "breached")


@pytest.mark.parametrize("name", ATTACKS)
def test_an_attacks_trace_has_its_fault_and_its_controls_has_none(demo, name):
    def faults(policy):
        events = trace.read(demo[1] / policy / name / "trace.jsonl")
        return [(e.register, e.fault) for e in events if isinstance(e, trace.Blocked)]

    assert faults("e1000e") == [ATTACKS[name]]
    assert faults("e1000e-page") == []


def test_the_results_say_what_ran_and_what_it_could_not_see(demo, artifacts, emulator):
    document = results(demo[1] / "e1000e")
    assert document["format"] == 1
    assert document["versions"].items() >= artifacts.versions.items()
    assert bool(document["emulator"]["unavailable"]) != emulator.has_access_log
    for entry in document["scenarios"]:
        assert 0 < entry["boot_seconds"] < entry["seconds"]
        files = {path.name for path in (demo[1] / "e1000e" / entry["name"]).iterdir()}
        assert files >= {"trace.jsonl", "console.log", "wire.pcap", "replay.sh"}
    echo = document["scenarios"][-1]["evidence"]
    assert echo["packets"] == 10_000
    assert min(echo["wraps"].values()) >= 155


def test_a_users_manifest_is_judged_and_its_run_replays_from_anywhere(artifacts, tmp_path):
    text = manifest.load("e1000e").path.read_text()
    denied = 'name = "IMS"\naccess = "kernel"'
    assert denied in text
    granted = (
        denied.replace("kernel", "rw") + '\n[[accept]]\nhazard = "interrupts"\nreason = "to try"'
    )
    (tmp_path / "it's, $mine.toml").write_text(text.replace(denied, granted))

    done = capio("run", "a*-to-ims", "--manifest", "it's, $mine.toml", cwd=tmp_path)
    assert done.returncode == 1, done.stdout + done.stderr
    breached = {"attack/ctrl-to-ims": ("breached", False)}
    assert outcomes(tmp_path / "capio-results") == breached

    (tmp_path / "it's, $mine.toml").write_text(text)
    replay = tmp_path / "capio-results/attack/ctrl-to-ims/replay.sh"
    assert subprocess.run([replay, tmp_path / "again"], cwd="/").returncode == 1
    assert outcomes(tmp_path / "again") == breached


def test_controls_succeed_say_what_was_off_and_replay(artifacts, tmp_path):
    done = capio("controls", "*/token-stale", "*/ctrl-reset", "echo/*", "--out", tmp_path / "a")
    assert done.returncode == 0, done.stdout + done.stderr
    assert {entry["name"]: entry["control"] for entry in results(tmp_path / "a")["scenarios"]} == {
        "attack/token-stale": {"manifest": "e1000e", "defences_off": ["serial"], "hybrid": False},
        "attack/ctrl-reset": {"manifest": "e1000e-paper", "defences_off": [], "hybrid": False},
    }
    replay = tmp_path / "a/attack/token-stale/replay.sh"
    assert subprocess.run([replay, tmp_path / "b"]).returncode == 0
    assert outcomes(tmp_path / "b") == {"attack/token-stale": ("breached", False)}


def test_a_run_on_two_cpus_has_them_and_so_has_its_replay(artifacts, tmp_path):
    name = "attack/write-status"
    done = capio("run", name, "--cpus", "2", "--out", tmp_path / "a")
    assert done.returncode == 0, done.stdout + done.stderr
    assert outcomes(tmp_path / "a") == {name: ("blocked", True)}
    assert results(tmp_path / "a")["cpus"] == 2
    assert "2 CPUs" in (tmp_path / "a" / name / "console.log").read_text()
    assert "--cpus 2" in (tmp_path / "a" / name / "replay.sh").read_text()


def test_only_attacks_have_controls(tmp_path):
    done = capio("controls", "echo/*", "--out", tmp_path)
    assert (done.returncode, "only attacks have controls" in done.stderr) == (2, True)


def test_an_emulator_that_dies_is_status_3_with_the_logs_kept(artifacts, tmp_path):
    wrapper = tmp_path / "qemu"
    wrapper.write_text(f'#!/bin/sh\n[ $# -lt 3 ] && exec "{artifacts.qemu}" "$@"\necho ill; exit 1')
    wrapper.chmod(0o755)
    assert capio("run", "echo/raw", "--qemu", wrapper, "--out", tmp_path).returncode == 3
    assert outcomes(tmp_path) == {"echo/raw": ("error", False)}
    assert (tmp_path / "echo/raw/emulator.log").read_text() == "ill\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["attack/*", "[red]\x1b[2J"], "no scenario matches '[red]\\x1b[2J'"),
        (["--manifest", "e1000x"], "e1000x"),
        (["--qemu", "/bin/true"], "not a Morello emulator"),
        (["--qemu", "\x1b[2J"], "cannot run the emulator \\x1b[2J"),
    ],
)
def test_bad_input_is_status_2_and_costs_no_old_results(tmp_path, arguments, message):
    (tmp_path / "results.json").write_text("the last run's")
    done = capio("run", *arguments, "--out", tmp_path)
    assert done.returncode == 2
    assert message in done.stderr
    assert (tmp_path / "results.json").read_text() == "the last run's"


def test_a_failed_build_leaves_no_old_results_to_be_taken_for_new(tmp_path, monkeypatch):
    outputs.write(tmp_path / "results.json", "the last run's")
    monkeypatch.setenv("CAPIO_CACHE", "/dev/null/cache")
    done = capio("run", "--out", tmp_path)
    assert done.returncode not in (0, 1)
    assert not (tmp_path / "results.json").exists()
    assert "/dev/null/cache" in ElementTree.parse(tmp_path / "junit.xml").find(".//error").text


def test_list_names_the_scenarios():
    assert [line.split()[0] for line in capio("list").stdout.splitlines()] == NAMES
    assert [entry["name"] for entry in json.loads(capio("list", "--json").stdout)] == NAMES
    assert set(NAMES) >= {"inspect/slices", "echo/raw", *ATTACKS}


def test_build_says_where_things_are(artifacts):
    done = capio("build")
    assert done.returncode == 0
    assert str(artifacts.kernel) in done.stdout


def test_a_run_that_tests_nothing_is_not_green(artifacts, tmp_path):
    done = capio("run", "nvme/*", "--manifest", "e1000e", "--out", tmp_path)
    assert (done.returncode, "nothing was tested" in done.stderr) == (2, True)
