# SPDX-License-Identifier: BSD-2-Clause
"""`capio verify`, from its exit status to its SARIF."""

import json

import pytest

from capio import paths

PROPERTIES = "Isolation", "Unforgeability", "Provenance", "Containment"


@pytest.fixture
def verify(capio, tmp_path):
    """Returns the finished command, its outcomes, and its SARIF as rules with their lines' text."""

    def run(*arguments):
        done = capio("verify", *arguments, "--out=out")
        results = json.loads((tmp_path / "out/policy/results.json").read_text())
        [sarif] = json.loads((tmp_path / "out/results.sarif").read_text())["runs"]
        marked = set()
        for result in sarif["results"]:
            place = result["locations"][0]["physicalLocation"]
            lines = (tmp_path / place["artifactLocation"]["uri"]).read_text().splitlines()
            marked.add((result["ruleId"], lines[place["region"]["startLine"]]))
        return done, {one["name"]: one["outcome"] for one in results["scenarios"]}, marked

    return run


def test_the_default_policy_passes_every_part(verify, card, capio, tmp_path):
    done, outcomes, marked = verify(card(), "--base=e1000e")
    assert (done.returncode, marked) == (0, set()), done.stdout
    parts = "policy/check", "policy/diff", "inspect/slices", "audit/driver", "explore/driver"
    assert {outcomes[name] for name in (*parts, "echo/raw")} == {"ok"}
    assert outcomes["attack/sweep"] == outcomes["attack/hazards"] == "blocked"
    controls = json.loads((tmp_path / "out/controls/results.json").read_text())["scenarios"]
    assert sum(control["outcome"] == "breached" for control in controls) > 80
    summary, page = capio("report", "out", "--markdown"), (tmp_path / "out/report.html").read_text()
    for name in PROPERTIES:
        assert f"{name}: held" in done.stdout
        assert f"✅ {name}" in summary.stdout
        assert f"<b>{name}</b>" in page


def test_a_harmless_gain_over_the_base_is_a_finding(verify, card):
    done, outcomes, marked = verify(card("TXD_CSS"), "--base=e1000e", "--quick")
    assert (done.returncode, marked) == (1, {("policy/diff", 'name = "TXD_CSS"')})
    assert "Authority was gained" in done.stdout
    assert {name for name, outcome in outcomes.items() if outcome == "failed"} == {"policy/diff"}
    assert "no control shows that the attack can succeed" in done.stdout


def test_an_unsafe_manifest_gets_its_exploit(verify, card):
    done, outcomes, marked = verify(card("IMS"), "--quick")
    rules = "policy/check", "explore/driver"
    assert (done.returncode, marked) == (1, {(rule, 'name = "IMS"') for rule in rules})
    assert outcomes["attack/ctrl-to-ims"] == "skipped"
    assert "Containment: broken" in done.stdout
    assert "Isolation: not shown" in done.stdout


def test_what_an_address_gains_by_dma_is_blamed_on_its_slice(verify, card):
    _, _, marked = verify(card("TDH"), "--base=e1000e", "--quick")
    assert {line for rule, line in marked if rule == "policy/diff"} == {'name = "TDH"'}


def test_an_accepted_hazard_is_still_a_finding(verify, tmp_path):
    (tmp_path / "policy.toml").write_text((paths.MANIFESTS / "e1000e-paper.toml").read_text())
    done, outcomes, marked = verify("policy.toml", "--quick")
    assert (done.returncode, outcomes["policy/check"]) == (1, "ok")
    assert {("attack/hazards", 'name = "CTRL"'), ("explore/driver", 'name = "CTRL"')} <= marked


def test_a_hole_that_the_map_lacks_is_a_finding(verify, gadget):
    done, outcomes, marked = verify(gadget("ADDRESS"), "--quick")
    assert (done.returncode, outcomes["policy/check"]) == (1, "ok")
    assert ("explore/left", 'name = "ADDRESS"') in marked


def test_a_new_project_passes_with_its_driver_and_a_refusal_leaves_no_pass(verify, capio, tmp_path):
    capio("new", ".")
    done, outcomes, _ = verify("policy.toml", "--driver=driver.c", "--quick")
    assert (done.returncode, outcomes["echo/raw"]) == (0, "ok"), done.stdout
    assert "The driver was driver.c" in done.stdout

    refused = capio("verify", "policy.toml", "--base=nvme", "--out=out")
    assert (refused.returncode, "two manifests of one device" in refused.stderr) == (2, True)
    assert not (tmp_path / "out/results.sarif").exists()
    assert capio("report", "out").returncode != 0
