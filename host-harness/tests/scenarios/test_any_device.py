# SPDX-License-Identifier: BSD-2-Clause
"""What works under a manifest for any device, tried on edu."""

import json

from typer.testing import CliRunner

from capio import audit, cli, manifest, outputs, scenarios
from capio.scenarios import Attack, Outcome, sweep

EDU = manifest.load("edu")


def test_a_large_bar_is_swept_whole_only_where_it_has_slices():
    step = sweep.passes(EDU)[0]
    tried = {at for _, at in step.attempts(EDU.granted())}
    assert str(step) == "pages:bar0"
    assert tried >= {*range(0, 0x1000, 4), 0x1000, 0x1FFC, 0xFFFFC}
    assert len(tried) == 1024 + 2 * 255


def test_the_inspection_the_sweep_an_attack_and_the_audit_work(boot, emulator):
    attack = Attack(
        name="edu/attack-dma",
        summary="aim the DMA engine",
        device="edu",
        function="store_through_slice",
        register="DMA_SOURCE",
        value=0x10,
        start=("FACTORIAL",),
        fault="bounds",
    )
    guest = boot(EDU)
    if emulator.has_access_log:
        holder = guest.start("capio-hold", "edu", "driver")
        holder.expect("ready")
        assert audit.inspect(guest, holder).passed
        holder.kill()
        holder.wait()
    inspection, swept = scenarios.select(["inspect/slices", "attack/sweep"])
    assert inspection.run(guest, EDU).outcome is Outcome.OK
    for scenario in swept, attack:
        verdict = scenario.run(guest, EDU)
        assert verdict.outcome is Outcome.BLOCKED, verdict.reason


def test_a_given_manifest_skips_what_is_for_another_device(artifacts, tmp_path):
    arguments = ["run", "inspect/*", "echo/raw", "--manifest", "edu", "--out", str(tmp_path)]
    assert CliRunner().invoke(cli.app, arguments).exit_code == 0
    entries = json.loads((tmp_path / "results.json").read_text())["scenarios"]
    assert [(entry["outcome"], entry["manifest"]["name"]) for entry in entries] == [
        ("ok", "edu"),
        ("skipped", "edu"),
    ]


def test_each_scenario_gets_its_own_manifest_and_old_images_go(artifacts, tmp_path, monkeypatch):
    def pretend(scenario, policy, *rest, **options):
        return scenarios.Run(scenario.name, scenarios.Verdict(Outcome.OK, ""), manifest=policy)

    def run(*patterns):
        assert CliRunner().invoke(cli.app, ["run", *patterns, f"--out={tmp_path}"]).exit_code == 0
        document = json.loads((tmp_path / "results.json").read_text())
        return [entry["manifest"]["name"] for entry in (document, *document["scenarios"])]

    monkeypatch.setattr(scenarios, "run", pretend)
    assert run("echo/raw", "nvme/readwrite") == ["e1000e", "e1000e", "nvme"]
    folder = tmp_path / "nvme/readwrite"
    assert (folder / "manifest.toml").read_text() == manifest.load("nvme").text
    outputs.write(folder / "namespace1.img", "")
    assert run("nvme/attack-prp") == ["nvme", "nvme"]
    assert not folder.exists()
