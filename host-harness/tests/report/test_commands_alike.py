# SPDX-License-Identifier: BSD-2-Clause
"""The audit, the stress and the soak have what a run has: jobs, shards, JUnit and the page."""

import json
import signal
import subprocess
import sys
import time
from xml.etree import ElementTree

import pytest

from capio.testing import Guest

ATTACK = "attack/write-status"
COMMANDS = {
    "audit": ["audit", "--manifest=nvme"],
    "stress": ["stress", "--steps=300", "--cycles=0", "--sharing=100"],
    "soak": ["soak", "--packets=100"],
}
NAMES = {
    "audit": ["audit/first", "audit/second"],
    "stress": ["stress/fuzz", "stress/sharing"],
    "soak": ["soak/raw", "soak/lwip"],
}

pytestmark = [pytest.mark.access_log, pytest.mark.usefixtures("artifacts")]


def read(folder, name="results.json"):
    return json.loads((folder / name).read_text())


def junit(folder):
    """By its name, whether each test passed."""
    cases = list(ElementTree.parse(folder / "junit.xml").iter("testcase"))
    found = {one.get("name"): one.find("failure") is one.find("error") is None for one in cases}
    assert len(found) == len(cases)
    return found


@pytest.mark.parametrize("command", COMMANDS)
def test_shards_each_have_every_form_and_merge(capio, tmp_path, command):
    names = sorted(NAMES[command])
    for index, name in enumerate(names, 1):
        out = tmp_path / str(index)
        status, said = capio(*COMMANDS[command], f"--shard={index}/2", "--out", out)
        assert (status, f"Only shard {index}/2" in said) == (0, True), said
        [entry] = read(out)["scenarios"]
        assert (entry["name"], entry["passed"], junit(out)) == (name, True, {name: True})
        assert f'href="./{entry["folder"]}/console.log"' in (out / "report.html").read_text()
        status, said = capio("report", tmp_path)
        assert (status, "A shard is missing" in said) == ((3, True), (0, False))[index - 1], said
    assert junit(tmp_path) == dict.fromkeys(names, True)
    summary = capio("report", tmp_path, "--markdown")[1]
    assert all(f"| {name} |" in summary for name in names)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("jobs", [1, 2])
def test_jobs_decide_how_many_guests_run_at_once(capio, tmp_path, monkeypatch, command, jobs):
    alive, counts = set(), []

    class Counted(Guest):
        def __enter__(self):
            alive.add(self)
            return super().__enter__()

        def __exit__(self, *how):
            counts.append(len(alive))
            alive.remove(self)
            super().__exit__(*how)

    monkeypatch.setattr("capio.testing.guest.Guest", Counted)
    status, said = capio(*COMMANDS[command], f"--jobs={jobs}", "--out", tmp_path)
    assert (status, max(counts)) == (0, jobs), said
    assert [entry["name"] for entry in read(tmp_path)["scenarios"]] == NAMES[command]


@pytest.mark.parametrize("order", [("run", "audit"), ("audit", "run")], ids="-".join)
def test_a_run_and_an_audit_share_a_folder_and_lose_nothing(capio, tmp_path, order):
    """Each exits by its own verdict. The reports are of both."""
    steps = {"run": (["run", ATTACK], 0), "audit": (["audit", "--manifest=e1000e-page"], 1)}
    kept = {}
    for command in order:
        arguments, status = steps[command]
        assert capio(*arguments, "--out", tmp_path)[0] == status
        own = ["results.json", f"{ATTACK}/trace.jsonl"]
        own = own if command == "run" else ["audit.json", "audit-logs/driver/trace.jsonl"]
        kept |= {name: (tmp_path / name).read_bytes() for name in own}
    assert {name: (tmp_path / name).read_bytes() for name in kept} == kept
    assert read(tmp_path)["verdict"]["green"]
    assert junit(tmp_path) == {ATTACK: True, "audit/driver": False}
    assert "The audit failed" in (tmp_path / "report.html").read_text()
    assert capio("report", tmp_path)[0] == 1
    assert junit(tmp_path) == {ATTACK: True, "audit/driver": False}


def test_an_audit_does_not_hide_a_run_that_was_refused(capio, tmp_path):
    assert capio("run", ATTACK, "--out", tmp_path)[0] == 0
    assert capio("run", "nonesuch", "--out", tmp_path)[0] == 2
    assert capio("audit", "--out", tmp_path)[0] == 0
    assert junit(tmp_path) == {ATTACK: True, "audit/driver": True, "gap 1": False}
    assert capio("report", tmp_path)[0] == 3


def test_an_audit_leaves_another_tools_reports(capio, tmp_path):
    (tmp_path / "junit.xml").write_text("pytest's")
    status, said = capio("audit", "--out", tmp_path)
    assert (status, "junit.xml is not capio's" in said) == (0, True), said
    assert (tmp_path / "junit.xml").read_text() == "pytest's"
    assert "audit/driver" in (tmp_path / "report.html").read_text()


def test_a_soaks_script_runs_only_that_soak_again(capio, tmp_path):
    assert capio("soak", "--packets=10", "--seed=5", "--stack=raw", "--out", tmp_path / "a")[0] == 0
    subprocess.run(["sh", tmp_path / "a/raw/replay.sh", tmp_path / "b"], check=True)
    [first], [again] = (read(tmp_path / name)["scenarios"] for name in "ab")
    assert again["evidence"]["payload_bytes"] == first["evidence"]["payload_bytes"]


def test_ctrl_c_stops_guests_that_would_run_for_hours(tmp_path):
    command = [sys.executable, "-m", "capio", "soak", "--packets=1000000000", "--out", tmp_path]
    # A shell that starts the tests in the background has them ignore SIGINT.
    with subprocess.Popen(["env", "--default-signal=INT", *command]) as soak:
        try:
            console, deadline = tmp_path / "raw/console.log", time.monotonic() + 120
            while not (console.exists() and "echo-raw" in console.read_text(errors="replace")):
                assert time.monotonic() < deadline, "the server never started"
                time.sleep(0.1)
            soak.send_signal(signal.SIGINT)
            assert soak.wait(60) == 130
        finally:
            soak.kill()
    assert (tmp_path / "unfinished.txt").read_text() == "it was interrupted\n"


SOAK = "soak", "--packets=10"


def test_one_command_never_replaces_anothers_finding(capio, tmp_path):
    breach = "run", "attack/ctrl-to-ims", "--manifest=e1000e-page", "--out", tmp_path
    assert capio(*breach)[0] == 1
    status, said = capio(*SOAK, "--stack=raw", "--out", tmp_path)
    assert (status, "attack/ctrl-to-ims ended breached" in said) == (2, True)
    assert capio("report", tmp_path)[0] == 1


def test_shards_of_different_sizes_or_seeds_are_not_merged(capio, tmp_path):
    for number in 1, 2:
        out = tmp_path / str(number)
        assert not capio(*SOAK, f"--seed={number}", f"--shard={number}/2", "--out", out)[0]
    status, said = capio("report", tmp_path)
    assert (status, "--seed=1 against --seed=2" in said) == (2, True)
