# SPDX-License-Identifier: BSD-2-Clause
"""Short stress runs, and for each check a case in which it fails."""

import dataclasses
import json
import re
import subprocess
import sys

import pytest

from capio import manifest, stress
from capio.manifest import Access
from capio.scenarios import Outcome, canaries
from capio.stress import memory_usage, parts

DEFAULT = manifest.load("e1000e")


def capio(*arguments):
    command = [sys.executable, "-m", "capio", "stress", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def entries(folder):
    return json.loads((folder / "results.json").read_text())["scenarios"]


def changed(name, **changes):
    slices = (dataclasses.replace(s, **changes) if s.name == name else s for s in DEFAULT.slices)
    return dataclasses.replace(DEFAULT, slices=tuple(slices))


@pytest.fixture
def small(boot):
    return lambda policy=DEFAULT, **config: boot(
        policy, memory_mib=parts.MEMORY_MIB, kernel_args=parts.KERNEL_ARGS, **config
    )


def judge(part, guest):
    return part.run(guest, DEFAULT)


def test_a_short_run_holds_and_gets_past_the_first_check(artifacts, tmp_path):
    done = capio("--steps", "10000", "--cycles", "20", "--out", tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    fuzz, cycles = entries(tmp_path)
    assert (fuzz["outcome"], cycles["outcome"]) == ("contained", "ok")

    results, seen = fuzz["evidence"]["results"], fuzz["evidence"]["seen"]
    for request in "attach", "describe", "map", "unmap", "detach", "call-1", "call-2":
        assert "ok" in results[request]
        assert len(results[request]) >= 3
    assert results["store"].keys() >= {"ok", "tag", "seal", "bounds", "permission", "unmapped"}
    assert results["set-bounds"].keys() == {"tagged", "untagged"}
    assert min(seen[what] for what in ("frames", "dma-reads", "dma-writes", "user-bar-writes")) > 20
    assert fuzz["evidence"]["canary_pages"] > 1000
    assert sum(cycles["evidence"]["results"]["killed"].values()) == 20


@pytest.mark.parametrize(("name", "dma"), [("edu", False), ("nvme", True)])
def test_any_pack_is_stressed(artifacts, tmp_path, name, dma):
    done = capio(
        f"--manifest={name}", "--steps=4000", "--cycles=5", "--sharing=100", "--out", tmp_path
    )
    assert done.returncode == 0, done.stdout + done.stderr
    fuzz, cycles, _ = (entry["evidence"] for entry in entries(tmp_path))
    assert fuzz["results"]["store"].keys() >= {"ok", "tag", "bounds", "permission"}
    assert fuzz["seen"]["user-bar-writes"] > 20
    assert ("ok" in fuzz["results"].get("doorbell", ())) == dma
    assert (fuzz["seen"].get("dma-writes", 0) > 20) == dma
    assert sum(cycles["results"]["killed"].values()) == 5
    assert cycles["results"]["killed"]["serving"]


def test_another_packs_register_that_the_manifest_denies_is_caught(small):
    policy = manifest.load("edu")
    wider = [
        dataclasses.replace(s, access=Access.RW) if s.name == "ID" else s for s in policy.slices
    ]
    verdict = stress.Fuzz(5000).run(small(dataclasses.replace(policy, slices=tuple(wider))), policy)
    assert (verdict.outcome, "(ID)" in verdict.reason) == (Outcome.BREACHED, True), verdict.reason


def test_the_fuzzer_drives_queues_whatever_their_slices_are_called(small):
    slices = (dataclasses.replace(s, name=f"S{n}") for n, s in enumerate(DEFAULT.slices))
    policy = dataclasses.replace(DEFAULT, slices=tuple(slices))
    found = stress.Fuzz(3000).run(small(policy), policy).evidence
    assert min(found.results[kind]["ok"] for kind in ("descriptor", "doorbell")) > 20
    assert found.seen["frames"] > 20


def test_sharing_goes_as_foretold_and_gets_past_the_first_check(artifacts, tmp_path):
    done = capio("--steps", "0", "--cycles", "0", "--sharing", "10000", "--out", tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    [sharing] = entries(tmp_path)
    results = sharing["evidence"]["results"]
    for request in "create", "derive", "transfer", "accept", "revoke", "allocate", "send", "free":
        assert results[request].keys() > {"ok", "EFAULT"}
    assert all("ok" in results[kind] for kind in ("withdraw", "check", "receive"))
    assert results["grant"].keys() >= {"ok", "bounds", "permission", "unmapped"}
    assert results["buffer"].keys() == {"ok", "unmapped"}
    assert results["end"].keys() == {"exit", "kill", "exec"}


@pytest.mark.parametrize(
    ("defence", "surprise"),
    [
        ("narrowing", "a wrong request to derive was accepted"),
        ("descent", "a wrong request to|should fault"),
        ("holder", "a wrong request to accept was accepted"),
        ("move", "buffer .* should fault"),
        ("sender", "not from its sender"),
        ("scrub", "buffer load gave"),
    ],
)
def test_sharing_without_a_defence_is_a_surprise(small, defence, surprise):
    verdict = judge(stress.Sharing(1), small(defences_off=[defence]))
    assert verdict.outcome is Outcome.FAILED
    assert re.search(surprise, verdict.reason), verdict.reason


def test_a_member_that_outlives_the_workers_is_a_leak(small):
    guest = small()
    guest.start("buffers", "driver").expect("ready")
    verdict = judge(stress.Sharing(1), guest)
    assert (verdict.outcome, "are left" in verdict.reason) == (Outcome.FAILED, True), verdict.reason


def test_the_papers_manifest_is_caught_reading_past_its_buffers(artifacts, tmp_path):
    done = capio("--manifest", "e1000e-paper", "--cycles", "0", "--out", tmp_path)
    assert done.returncode == 1, done.stdout + done.stderr
    [fuzz] = entries(tmp_path)
    assert fuzz["outcome"] == "breached"
    assert any(
        "DMA" in one and "read at tx-buffers+" in one for one in fuzz["evidence"]["breaches"]
    )
    page = (tmp_path / "report.html").read_text()
    assert "DMA breach" in page
    assert "sh ./fuzz/replay.sh" in page
    replay = (tmp_path / "fuzz/replay.sh").read_text()
    assert "capio stress --steps=20000 --cycles=0 --sharing=0 --seed=1 --manifest " in replay


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--steps", "0", "--cycles", "0"], "nothing to do"),
        (["--steps", "-1"], "--steps"),
        (["--manifest", "e1000"], "e1000"),
    ],
)
def test_bad_input_is_status_2(tmp_path, arguments, cause):
    done = capio(*arguments, "--out", tmp_path / "out")
    assert (done.returncode, cause in done.stderr) == (2, True)
    assert not (tmp_path / "out").exists()


def test_a_register_that_the_manifest_denies_is_caught(small):
    wider = changed("STATUS", access=Access.RW).accepting("configuration", reason="to be caught")
    verdict = judge(stress.Fuzz(5000), small(wider))
    assert verdict.outcome is Outcome.BREACHED
    assert "(STATUS)" in verdict.reason


def test_a_guest_that_dies_is_a_failure(small):
    guest = small()
    guest.report_progress = lambda done: guest.qmp("quit")
    verdict = judge(stress.Fuzz(5000), guest)
    assert verdict.outcome is Outcome.FAILED
    assert "the emulator exited" in verdict.reason


def test_a_canary_that_changes_is_caught(small):
    guest = small(defences_off=["lock"])  # or not even root may write to another's memory
    planted = canaries.plant(guest)
    assert planted.changed(guest) == []
    script = (
        "pid=$(pidof hold-canaries); "
        "end=$(grep -B1 '\\[vvar\\]' /proc/$pid/maps | head -1 | cut -d' ' -f1 | cut -d- -f2); "
        "echo | dd of=/proc/$pid/mem bs=1 seek=$((0x$end - 1)) conv=notrunc"
    )
    guest.run("sh", "-c", script, root=True).check()
    assert len(planted.changed(guest)) == 1


def test_one_small_object_a_cycle_is_a_leak(small):
    """This driver leaves an empty file behind each time."""
    leaky = stress.Cycles(40, driver=("sh", "-c", ": > /tmp/$$; exec echo-raw"))
    verdict = judge(leaky, small())
    assert verdict.outcome is Outcome.FAILED
    assert "slab dentry grew by" in verdict.reason


def test_a_driver_that_cannot_attach_is_a_failure(small):
    verdict = judge(stress.Cycles(1, driver=("echo-raw", "--role", "pilot")), small())
    assert verdict.outcome is Outcome.FAILED
    assert "ended by itself" in verdict.reason


def test_memory_usage_has_windows_and_the_emulators_memory(small):
    guest = small()
    before = memory_usage.measure(guest)
    guest.start("echo-raw").expect("ready")
    ballast = {"qom-type": "memory-backend-ram", "id": "ballast", "size": 4 << 20, "prealloc": True}
    guest.qmp("object-add", **ballast)
    growth = memory_usage.growth(before, memory_usage.measure(guest))
    assert growth[memory_usage.WINDOWS] == len({extent.region for extent in DEFAULT.granted()})
    assert growth[memory_usage.EMULATOR] > memory_usage.allowance(memory_usage.EMULATOR)
    assert growth["PageTables"] > 0


def test_a_stray_sample_does_not_move_the_memory_usage(monkeypatch):
    samples = iter([75, 62, 52, 62, 62])
    monkeypatch.setattr(memory_usage, "_kernel", lambda machine: {"slab maple_node": next(samples)})
    monkeypatch.setattr(memory_usage, "_emulator", lambda machine: 0)
    assert memory_usage.measure(None)["slab maple_node"] == 62
