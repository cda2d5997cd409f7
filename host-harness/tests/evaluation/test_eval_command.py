# SPDX-License-Identifier: BSD-2-Clause
"""`capio eval` as a user runs it, but with tiny settings."""

import csv
import dataclasses
import gzip
import json
import os
import re
import socket
import subprocess
import sys
import time
from collections import Counter
from types import SimpleNamespace

import msgspec
import pytest
from typer.testing import CliRunner

from capio import outputs, paths
from capio.cli import app
from capio.errors import TestbedError
from capio.evaluation import echo, model, output, plan, run, ycsb
from capio.evaluation.journal import Journal
from capio.evaluation.plan import Part, Plan
from capio.evaluation.result import Evaluation
from capio.evaluation.subject import Subject

TINY = """
from capio import cli
from capio.evaluation import echo, memcached, model, requests, safety
model.QUICK = model.Settings(
    quick=True, rounds=2, boots_each_round=True, turns=2, payloads=(1, 1472),
    packets_by_delay_us={0: 6, 5000: 6}, records=10, operations=6,
)
requests.PAYLOADS = requests._TCP_PAYLOADS = requests._VALUES = (64,)
safety._TURNS = 2
echo._FIRST_WARM_UP = memcached._FIRST_WARM_UP = 5
cli.main()
"""
COMMAND = [sys.executable, "-c", TINY, "eval", "--quick"]
COUNTS = {"raw/64": {"instructions": 300, "system_calls": 0, "interrupts": 0, "mmio": 2}}


def capio(*arguments, **environment):
    argv, env = [*COMMAND, *map(str, arguments)], os.environ | environment
    return subprocess.run(argv, capture_output=True, text=True, env=env, timeout=500)


@pytest.mark.access_log
def test_a_killed_run_resumes_and_writes_everything(artifacts, tmp_path):
    (tmp_path / "README.md").write_text("the user's")
    stale = tmp_path / ".unfinished-other" / "echo-3.json"
    stale.parent.mkdir()
    stale.write_text("{}")
    with subprocess.Popen([*COMMAND, "--out", tmp_path]) as first:
        deadline = time.monotonic() + 400
        while not (found := list(tmp_path.glob("*/echo-0.json"))):
            assert first.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.02)
        first.kill()
    assert not (tmp_path / "evaluation.json").exists()
    before = json.loads(found[0].read_text())["blocks"][0]["raw"]["nanoseconds"]

    done = capio("--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "Resuming after" in done.stderr
    assert f"Not resuming {stale.parent}" in done.stderr
    assert "timing rounds" in done.stderr
    assert "Verdict" in done.stdout
    assert list(tmp_path.glob(".*")) == [stale.parent]
    assert (tmp_path / "README.md").read_text() == "the user's"

    result = msgspec.json.decode((tmp_path / "evaluation.json").read_bytes(), type=Evaluation)
    assert result.command == "capio eval --quick"
    assert result.counts["kernel/64"].system_calls > result.counts["raw/64"].system_calls == 0
    abis = 1 if "purecap" in result.skipped else 2
    assert abis == 2 or artifacts.lack_of_purecap(Subject().manifest.device)
    assert [len(case.servers) for case in result.echo] == [2 + 2 * abis] * 4
    assert len(result.counts) == 6 + 7 * abis
    assert len(result.safety.slices.packets_a_second) == 2
    plots = ["echo-raw.png", "echo-lwip.png"]
    if not ycsb.skip_reason():
        plots.append("memcached.png")
        assert [len(case.servers) for case in result.memcached] == [2 + abis] * 6
        absent = [target.name for target in result.targets if target.verdict == "not measured"]
        assert len(absent) == (10 if abis == 1 else 0)
    page = (tmp_path / "evaluation.md").read_text()
    for name in plots:
        assert (tmp_path / name).read_bytes().startswith(b"\x89PNG")
        assert f"]({name})" in page
    published = page + (tmp_path / "evaluation.json").read_text()
    for private in (tmp_path, paths.ROOT, paths.cache_dir(), f'"{socket.gethostname()}"'):
        assert str(private) not in published

    with gzip.open(tmp_path / "evaluation-samples.csv.gz", "rt") as file:
        rows = [tuple(row) for row in csv.reader(file)][1:]
    assert set(Counter(row[:6] for row in rows).values()) == {2 * 6}
    kept = [row[7] for row in rows if row[:7] == ("echo", "0", "1", "udp", "", "raw", "0")]
    assert kept == [f"{n / 1000:.1f}" for n in before]


@pytest.mark.access_log
def test_the_gate_passes_the_same_build_and_fails_a_slower_one(artifacts, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    first = capio("--only", "counts", "memcached", "--out", old, PATH=without_java(tmp_path))
    assert first.returncode == 0, first.stderr
    assert "Skipped memcached: YCSB needs java" in first.stdout
    document = json.loads((old / "evaluation.json").read_text())
    assert list(document["skipped"]) == ["memcached"]

    same = capio("--only", "counts", "--out", new, "--compare", old)
    assert same.returncode == 0, same.stdout + same.stderr
    assert "No regression" in same.stdout

    document["counts"]["raw/64"]["instructions"] -= 30
    document["counts"]["lwip/tcp-64"]["mmio"] -= 1
    document["counts"]["kernel/get-udp-64"]["system_calls"] -= 1
    document["versions"]["linux"] = "6.1.0-1"
    (old / "evaluation.json").write_text(json.dumps(document), encoding="utf-16")
    worse = capio("--only", "counts", "--out", new, "--compare", old / "evaluation.json")
    assert worse.returncode == 1
    assert "raw/64: instructions a packet rose" in worse.stdout
    assert "lwip/tcp-64: MMIO accesses a packet rose" in worse.stdout
    assert "kernel/get-udp-64: system calls a packet rose" in worse.stdout
    assert f"linux: 6.1.0-1 before, {artifacts.versions['linux']} now" in worse.stdout
    assert "qemu:" not in worse.stdout
    assert "other versions" not in same.stdout


@pytest.mark.access_log
@pytest.mark.parametrize(("instructions", "status"), [(300, 3), (400, 1)])
def test_a_regression_stands_when_a_later_part_fails(
    artifacts, tmp_path, monkeypatch, instructions, status
):
    def fail(*arguments):
        raise TestbedError("the emulator died")

    monkeypatch.setattr(run.counts, "survey", lambda *_: {"64": run.Counts(instructions, 0, 0, 2)})
    monkeypatch.setattr(run.safety, "measure", fail)
    (tmp_path / "old.json").write_text(json.dumps({"format": 1, "counts": COUNTS}))
    words = ["--only", "counts", "safety", "--compare", tmp_path / "old.json", "--out", tmp_path]
    done = CliRunner().invoke(app, ["eval", *map(str, words)])
    assert getattr(done.exception, "exit_status", done.exit_code) == status
    assert ("instructions a packet rose" in done.output) == (status == 1)


@pytest.mark.access_log
def test_times_that_differ_are_told_and_recorded_but_fail_nothing(artifacts, tmp_path, monkeypatch):
    def evaluate(raw_microseconds, *words):
        def measure(artifacts, folder, settings, subject, number):
            times = dict.fromkeys([*model.BASELINES, *subject.servers("echo")], 100 + number)
            times[model.Server.RAW] = raw_microseconds
            blocks = {server: model.Block([1000 * time] * 5, 0) for server, time in times.items()}
            return [blocks] * len(echo.cases(settings))

        monkeypatch.setattr(echo, "measure", measure)
        done = CliRunner().invoke(app, ["eval", "--quick", "--only", "counts", "echo", *words])
        assert done.exit_code == 0, done.output
        return " ".join(done.output.split())

    monkeypatch.setattr(run.counts, "survey", lambda *_: {"64": run.Counts(300, 0, 0, 2)})
    monkeypatch.setattr(run.host, "busy_cores", lambda: 0)
    monkeypatch.setattr(output, "_plots", lambda found: {})
    monkeypatch.setattr(type(artifacts), "lack_of_purecap", lambda *_: "needs the toolchain")
    monkeypatch.chdir(tmp_path)
    assert "Skipped purecap: it needs the toolchain" in evaluate(30, "--out", "old")
    said = evaluate(60, "--out", "new", "--compare", "old")
    assert "for 1 of 2 timed targets, and 96 of 144 single ratios" in said
    page = (tmp_path / "new/evaluation.md").read_text()
    assert re.search(r"\| raw UDP p99.*\| 70% lower.*holds \| 41% lower.*missed \| differ \|", page)
    assert re.search(r"\| lwIP UDP p99.*\| agree \|", page)


def test_a_finished_run_leaves_only_the_users_files_among_its_steps(tmp_path):
    journal = Journal(tmp_path / "steps")
    journal.record("one", [1])
    outputs.write(journal.folder / "guest/console.log", "ours")
    outputs.write(journal.folder / "other/console.log", "ours")
    (notes := journal.folder / "guest/notes.json").write_text("mine")
    journal.discard()
    assert sorted(journal.folder.rglob("*")) == [notes.parent, notes]


def without_java(tmp_path):
    """A PATH with every program but that."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for place in filter(os.path.isdir, os.get_exec_path()):
        for entry in os.scandir(place):
            if entry.name != "java" and not (folder / entry.name).is_symlink():
                (folder / entry.name).symlink_to(entry.path)
    return str(folder)


@pytest.mark.parametrize(
    ("content", "arguments", "words"),
    [
        (None, [], "cannot read"),
        ("{", [], "is not a result of"),
        ({"format": 1, "scenarios": []}, [], "missing required field `counts`"),
        ({"format": 2, "counts": COUNTS}, [], "has format 2"),
        ({"format": 1, "counts": {}}, [], "no counts"),
        ({"format": 1, "counts": COUNTS}, ["--only", "echo"], "--only leaves it out"),
        ({"format": 1, "counts": COUNTS}, ["--only", "counts", "ecko"], "no part 'ecko'"),
        ({"format": 1, "counts": COUNTS}, ["--abi", "purecap"], "--abi is for a --driver"),
        ({"format": 1, "counts": COUNTS}, ["echo"], "parts follow --only"),
        ({"format": 1, "counts": COUNTS}, ["--only", "counts"], "would overwrite"),
    ],
)
def test_bad_input_is_refused_before_any_build(tmp_path, content, arguments, words):
    if content:
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / "evaluation.json").write_text(text)
    settings = {"CAPIO_CACHE": str(tmp_path / "cache"), "CAPIO_QEMU": ""}
    done = capio("--compare", tmp_path, "--out", tmp_path, *arguments, **settings)
    assert done.returncode == 2
    assert words in done.stderr
    assert not (tmp_path / "cache").exists()


def test_a_damaged_step_is_measured_again(tmp_path):
    journal = Journal(tmp_path)
    assert journal.step("one", list[int], lambda: [1, 2]) == [1, 2]
    assert journal.step("one", list[int], lambda: [3]) == [1, 2]
    (tmp_path / "one.json").write_text("[1,")
    assert journal.step("one", list[int], lambda: [3]) == [3]


@pytest.mark.parametrize("ours", [True, False])
def test_only_our_emulator_is_said_to_have_moderation_off(monkeypatch, ours):
    monkeypatch.setattr(plan, "probe", lambda path: SimpleNamespace(has_access_log=ours))
    planned = Plan(
        command="", parts=[], skipped={}, settings=model.QUICK,
        artifacts=SimpleNamespace(qemu="qemu"), program=None,
    )  # fmt: skip
    assert ("128 µs" not in planned.baseline_settings()["interrupt moderation"]) == ours


def test_another_build_or_setting_is_another_run(artifacts, tmp_path):
    planned = Plan(
        command="", parts=[Part.ECHO], skipped={}, settings=model.QUICK,
        artifacts=artifacts, program=None, subject=Subject(lack_of_purecap="needs a toolchain"),
    )  # fmt: skip
    other = tmp_path / "other"
    other.write_text("x")
    changes = [{}, {"settings": model.FULL}, {"parts": list(Part)}]
    bases = (
        SimpleNamespace(initramfs=other, programs=artifacts.base.programs),
        SimpleNamespace(initramfs=artifacts.base.initramfs, programs=tmp_path),
    )
    for change in ({"kernel": other}, *({"base": base} for base in bases)):
        changes.append({"artifacts": dataclasses.replace(artifacts, **change)})
    if not artifacts.lack_of_purecap(Subject().manifest.device):
        changes.append({"subject": Subject()})
    keys = [dataclasses.replace(planned, **change).key() for change in changes]
    assert len(set(keys)) == len(keys)
    assert planned.key() == keys[0]
