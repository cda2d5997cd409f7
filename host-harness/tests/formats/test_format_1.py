# SPDX-License-Identifier: BSD-2-Clause
"""What users stored with capio 0.1.0 opens whole. See recorded/README.md."""

import json
import tomllib
from xml.etree import ElementTree

import msgspec
import pytest

from capio import manifest
from capio.bench import result as bench
from capio.evaluation import agreement, output, plots
from capio.evaluation import result as evaluation
from capio.report import audits, reading
from capio.trace import file as traces

MANIFESTS = "e1000e-paper e1000e-page e1000e-interrupt e1000e-iommu e1000e-two-owners nvme edu"
TRACES = (
    "run/attack/ctrl-to-ims/trace.jsonl",
    "controls/attack/token-stale/trace.jsonl",
    "traces/iommu.jsonl",
)


def losses(stored, opened, place=""):
    """Where a stored value is absent from what was opened, or differs. More may have been added."""
    if isinstance(stored, dict) and isinstance(opened, dict):
        for key, value in stored.items():
            if key in opened:
                yield from losses(value, opened[key], f"{place}.{key}")
            else:
                yield f"{place}.{key}"
    elif isinstance(stored, list) and isinstance(opened, list) and len(stored) == len(opened):
        for pair in zip(stored, opened, strict=True):
            yield from losses(*pair, f"{place}[]")
    elif stored != opened:
        yield place


def as_json(opened):
    return json.loads(msgspec.json.encode(opened, enc_hook=lambda table: table.model_dump()))


def lost(stored, opened):
    return set(losses(stored, as_json(opened)))


def read_json(path):
    return json.loads(path.read_text())


def test_a_loss_is_noticed():
    stored = {"a": [{"b": 1}, {"b": 2}], "c": [1], "d": None, "e": 1}
    assert lost(stored, {"a": [{"b": 1}, {"b": 3}], "c": [], "e": 1, "f": 1}) == {
        ".a[].b",
        ".c",
        ".d",
    }


@pytest.mark.parametrize("name", MANIFESTS.split())
def test_a_manifest(stored, name):
    policy = manifest.load(stored / f"manifests/{name}.toml")
    opened = {key: getattr(policy, key) for key in ("mapping", "iommu", "regions", "slices")}
    opened |= {"device": policy.device.name, "accepted": policy.accepted}
    assert not lost(read_json(stored / "manifests/loaded.json")[f"{name}.toml"], opened)


@pytest.mark.parametrize("name", ["e1000e", "nvme", "edu"])
def test_a_device_map(stored, name):
    path = stored / f"devices/{name}.toml"
    device, written = manifest.read_device(path), tomllib.loads(path.read_text())
    assert written.pop("format") == 1
    regions = {}
    for region in device.regions.values():
        keys = {key.replace("_", "-"): value for key, value in as_json(region).items()}
        registers = {r.name: r for r in device.registers.values() if r.region == region.name}
        assert registers.keys() == written["region"][region.name]["registers"].keys()
        regions[region.name] = keys | {"size": region.size, "registers": registers}
    opened = {"name": device.name, "iommu": device.iommu, "region": regions}
    assert not lost(written, opened)


def test_the_safe_manifests_and_the_maps_still_pass_the_check(stored, capio):
    names = "e1000e-interrupt", "e1000e-iommu", "e1000e-two-owners", "nvme", "edu"
    policies = [stored / f"manifests/{name}.toml" for name in names]
    done = capio("manifest", "check", *policies, *(stored / "devices").iterdir())
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("name", TRACES)
def test_a_trace(stored, capio, name):
    header, *events = map(json.loads, (stored / name).read_text().splitlines())
    assert not lost(header, traces.read_header(stored / name))
    opened = [json.loads(traces.encode(event)) for event in traces.read(stored / name)]
    assert not lost(events, opened)
    listed = capio("trace", stored / name, "--json")
    assert listed.returncode == 0, listed.stderr
    assert not lost(events, list(map(json.loads, listed.stdout.splitlines())))


@pytest.mark.parametrize("name", ["run", "controls", "shards/1", "shards/2", "stress"])
def test_results(stored, name):
    assert not lost(read_json(stored / name / "results.json"), reading.read(stored / name).document)


@pytest.mark.parametrize(("name", "status"), [("audit", 0), ("audit-failed", 1)])
def test_an_audit(stored, capio, name, status):
    path = stored / name / "audit.json"
    assert not lost(read_json(path), audits.read(path))
    (stored / "shards/audit.json").write_bytes(path.read_bytes())
    done = capio("report", stored / "shards")
    assert done.returncode == status, done.stdout + done.stderr
    assert 'name="audit/driver"' in (stored / "shards/junit.xml").read_text()


@pytest.mark.parametrize(("name", "status"), [("run", 1), ("shards", 0), ("stress", 0), (".", 1)])
def test_results_are_reported_and_left_as_they_were(stored, capio, name, status):
    files = {path: path.read_bytes() for path in (stored / name).rglob("results.json")}
    done = capio("report", stored / name)
    assert done.returncode == status, done.stdout + done.stderr
    assert {path: path.read_bytes() for path in files} == files

    tests = ElementTree.parse(stored / name / "junit.xml").iter("testcase")
    said = [(test.get("name").split()[0], "".join(test.itertext())) for test in tests]
    for data in files.values():
        for entry in json.loads(data)["scenarios"]:
            assert any(entry["name"] == name and entry["reason"] in text for name, text in said)


@pytest.mark.parametrize("name", ["eval", "eval-full"])
def test_an_evaluation(stored, name):
    path = stored / name / "evaluation.json"
    assert not lost(read_json(path), evaluation.read(path))
    baseline = {key: read_json(path)[key] for key in ("counts", "versions")}
    assert not lost(baseline, evaluation.read_baseline(path))


def test_an_evaluation_gives_the_page_that_it_gave(stored):
    page = output.page(evaluation.read(stored / "eval/evaluation.json"), [])
    rows = [
        line for line in (stored / "eval/evaluation.md").read_text().splitlines() if "|" in line
    ]
    assert rows
    assert set(rows) <= set(page.splitlines())


def test_a_full_evaluation_renders_and_can_be_compared_with(stored):
    path = stored / "eval-full/evaluation.json"
    found = evaluation.read(path)
    agreed = agreement.between(evaluation.read_baseline(path), found)
    assert agreed.overlapping == agreed.figures == 30 * 3 * 3 + 6 * 2 * 3
    page = output.page(msgspec.structs.replace(found, agreement=agreed), [])
    for words in "| Plain pointers | Slices | Difference |", "| A, TCP | mean |", "| 1,472 | p99 |":
        assert words in page
    assert page.count("over rounds of one boot") == 2
    assert plots.heat_maps(found.echo, "lwip").startswith(b"\x89PNG")
    assert plots.memcached(found.memcached).startswith(b"\x89PNG")


def test_a_benchmark(stored):
    path = stored / "bench/bench.json"
    assert not lost(read_json(path), bench.read(path))
