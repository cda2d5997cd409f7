# SPDX-License-Identifier: BSD-2-Clause
"""Splitting a suite, running it side by side, and putting it together again."""

import functools
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from capio import manifest, trace
from capio.build import prebuilt
from capio.report import digests
from capio.runner import Plan, Task
from capio.scenarios import find_scenarios, skip_reason

SCENARIOS = find_scenarios()


def split(count, scenarios=SCENARIOS, policy=None):
    load = functools.cache(manifest.load)
    tasks = [Task(scenario, load(policy or scenario.manifest)) for scenario in scenarios]
    plans = (Plan.make(tasks, None, f"{index}/{count}") for index in range(1, count + 1))
    return [[task.scenario for task in plan.ours] for plan in plans]


@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_shards_are_whole_disjoint_balanced_and_blind_to_order(count):
    shards = split(count)
    assert sorted(s.name for shard in shards for s in shard) == sorted(s.name for s in SCENARIOS)
    loads = [sum(scenario.cost for scenario in shard) for shard in shards]
    assert max(loads) - min(loads) <= 1
    assert [shard[::-1] for shard in split(count, SCENARIOS[::-1])] == shards


def test_no_shard_is_left_with_only_scenarios_that_will_be_skipped():
    nvme = manifest.load("nvme")

    def applies(scenario):
        return skip_reason(scenario, nvme) is None

    count = sum(map(applies, SCENARIOS))
    shards = split(count, policy="nvme")
    assert [sum(map(applies, shard)) for shard in shards] == [1] * count
    assert sum(map(len, shards)) == len(SCENARIOS)


@pytest.mark.parametrize("command", ["run", "controls", "audit", "stress", "soak"])
@pytest.mark.parametrize("shard", ["0/2", "3/2", "1", "1/0", "a/b", "", "1/2\n", "1/999"])
def test_a_bad_shard_costs_no_results(capio, tmp_path, command, shard):
    (tmp_path / "results.json").write_text("the last run's")
    status, said = capio(command, "--shard", shard, "--out", tmp_path)
    assert (status, "shard" in said) == (2, True)
    assert (tmp_path / "results.json").read_text() == "the last run's"


def test_shards_run_at_once_with_several_jobs_and_merge(artifacts, capio, tmp_path):
    faults = {
        "attack/ctrl-to-ims": "IMS",
        "attack/write-status": "STATUS",
        "attack/ring-base": "TDBAL",
        "attack/ring-head": "TDH",
    }
    command = [sys.executable, "-m", "capio", "run", *faults, "--jobs", "2"]
    runs = [
        subprocess.Popen(
            [*command, "--shard", f"{index}/2", "--out", f"shard {index}"],
            cwd=tmp_path,
            env=os.environ | {"PYTHONHASHSEED": str(index)},
        )
        for index in (1, 2)
    ]
    assert [run.wait() for run in runs] == [0, 0]
    for name, register in faults.items():
        [path] = tmp_path.glob(f"*/{name}/trace.jsonl")
        assert [e.register for e in trace.read(path) if isinstance(e, trace.Blocked)] == [register]
    assert "Only shard 2/2: 2 held" in (tmp_path / "shard 2/report.html").read_text()
    assert len(json.loads((tmp_path / "shard 2/results.json").read_text())["scenarios"]) == 2

    assert capio("report", tmp_path)[0] == 0
    tests = ElementTree.parse(tmp_path / "junit.xml").iter("testcase")
    assert sorted(test.get("name") for test in tests) == sorted(faults)

    shutil.rmtree(tmp_path / "shard 2")
    assert capio("report", tmp_path / "shard 1")[0] == 3
    status, said = capio("report", tmp_path)
    assert (status, "A shard is missing" in said) == (3, True)
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("errors") == "1"


def test_a_shard_of_another_suite_fills_no_gap(results, capio, tmp_path):
    def shard(index, name, policy):
        keys = {"shard": {"index": index, "count": 2}, "selected": ["a", "b"], "manifest": policy}
        results(tmp_path / f"{index}", f"{name} ok", **keys)

    shard(1, "a", {"name": "mine"})
    shard(2, "b", {"name": "yours"})
    assert capio("report", tmp_path)[0] == 3
    shard(2, "b", {"name": "mine"})
    assert capio("report", tmp_path)[0] == 0


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"manifests": [{"name": "policy", "digest": "b"}]}, "the manifest (a against b)"),
        ({"manifests": []}, "the manifest (a against not recorded)"),
        ({"build": "d"}, "the build (c against d)"),
        ({"cpus": 2}, "--cpus (1 against 2)"),
        ({"shard": {"index": 2, "count": 3}}, "the number of shards (2 against 3)"),
        ({"selected": ["c", "b"]}, "the scenarios selected"),
    ],
)
def test_shards_that_differ_are_not_merged(results, capio, tmp_path, change, words):
    def shard(index, entry, **keys):
        common = {"manifests": [{"name": "policy", "digest": "a"}], "build": "c"}
        common |= {"shard": {"index": index, "count": 2}, "selected": ["a", "b"]}
        results(tmp_path / f"s{index}", entry, **common | keys)

    shard(1, "a ok")
    shard(2, "b ok")
    assert capio("report", tmp_path)[0] == 0
    shard(2, "b ok", **change)
    status, said = capio("report", tmp_path)
    assert (status, "s1 and s2" in said, words in said) == (2, True, True), said
    assert "<h1>No verdict" in (tmp_path / "report.html").read_text()
    shard(1, "a breached")
    assert capio("report", tmp_path)[0] == 1


def test_whole_suites_under_different_manifests_may_lie_together(results, capio, tmp_path):
    for digest in "ab":
        for index, name in enumerate("xy", 1):
            keys = {"shard": {"index": index, "count": 2}, "selected": ["x", "y"]}
            policies = [{"name": "policy", "digest": digest}]
            entry = {"name": name, "outcome": "ok", "manifest": policies[0]}
            results(tmp_path / f"{digest}{index}", entry, manifests=policies, **keys)
    status, said = capio("report", tmp_path)
    assert (status, "policy@a, policy@b" in said) == (0, True), said


def test_shards_with_no_digests_are_compared_by_their_manifests_copies(results, capio, tmp_path):
    for index, (name, policy) in enumerate([("a", "e1000e"), ("b", "e1000e-iommu")], 1):
        keys = {"shard": {"index": index, "count": 2}, "selected": ["a", "b"]}
        folder = results(tmp_path / name, f"{name} ok", manifest={"name": "policy"}, **keys)
        (folder / name).mkdir()
        (folder / name / "manifest.toml").write_text(manifest.load(policy).text)
    status, said = capio("report", tmp_path)
    assert (status, "differ in the manifest" in said) == (2, True)


def test_a_manifests_digest_is_of_its_content_and_its_map(tmp_path):
    shipped = manifest.load("e1000e")

    def digest(text, encoding="utf-8"):
        (tmp_path / "copy.toml").write_bytes(text.encode(encoding))
        return digests.of_manifest(manifest.load(tmp_path / "copy.toml"))

    ours = digests.of_manifest(shipped)
    for encoding in "utf-8", "utf-8-sig", "utf-16":
        assert digest(shipped.text.replace("\n", "\r\n").rstrip(), encoding) == ours
    assert digest(shipped.text.replace('"ro"', '"kernel"', 1)) != ours
    other_map = replace(shipped.device, text=shipped.device.text.replace('"reset"', '"unknown"'))
    assert digests.of_manifest(replace(shipped, device=other_map)) != ours


def test_a_builds_digest_is_of_its_sources_and_not_of_its_way_here(monkeypatch):
    versions = {"linux": "6.12.1", "guest-compiler": "gcc 12"}
    ours = digests.of_build(versions)
    assert digests.of_build(versions | {"bundle": "f00", "guest-compiler": "gcc 14"}) == ours
    assert digests.of_build(versions | {"linux": "6.12.2"}) != ours
    sources = prebuilt.sources()
    sources["guest"].popitem()
    monkeypatch.setattr(prebuilt, "sources", lambda: sources)
    assert digests.of_build(versions) != ours


def test_xdist_workers_boot_guests_at_once_that_do_not_hear_each_other(artifacts, tmp_path):
    (tmp_path / "conftest.py").write_text('pytest_plugins = ["capio.plugin"]')
    (tmp_path / "test_both.py").write_text(
        """
import pathlib, time
from capio.scenarios import echo

def test_it(boot, worker_id):
    guest = boot()
    server = guest.start("echo-raw")
    server.expect("ready")
    pathlib.Path(f"up-{worker_id}").touch()
    deadline = time.monotonic() + 300
    while len(list(pathlib.Path().glob("up-*"))) < 2:
        assert time.monotonic() < deadline, "the other guest never came up"
        time.sleep(0.1)
    echo.Client(guest, server).exchange(iter([worker_id.encode()] * 20), 4)
    assert guest.poll() is None
"""
    )
    command = [sys.executable, "-m", "pytest", "-n", "2", "--dist", "each", "--basetemp", "logs"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "2 passed" in done.stdout) == (0, True), done.stdout + done.stderr
    captures = [path.read_bytes() for path in tmp_path.rglob("wire.pcap")]
    assert sorted((b"gw0" in data, b"gw1" in data) for data in captures) == [
        (False, True),
        (True, False),
    ]
