# SPDX-License-Identifier: BSD-2-Clause
"""`capio audit`, as a user runs it."""

import json
import os
import subprocess
import sys

import pytest

from capio import manifest

# Answers as an emulator with a Morello CPU and none of our additions does.
STOCK_EMULATOR = "#!/bin/sh\necho 'QEMU emulator version 7.0.0'; echo morello\n"


def audit(out, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "capio", "audit", "--out", out, *arguments],
        capture_output=True,
        text=True,
        env=os.environ | {"COLUMNS": "100"},
    )


def roles(out, passed):
    document = json.loads((out / "audit.json").read_text())
    assert (document["format"], document["passed"]) == (1, passed)
    return {role["role"]: role for role in document["roles"]}


@pytest.mark.access_log
def test_the_sliced_manifests_pass_and_no_other_file_is_touched(tmp_path):
    mine = [tmp_path / name for name in ("results.json", "console.log", "notes.txt")]
    for path in mine:
        path.write_text("mine")
    for name in "e1000e", "e1000e-paper":
        done = audit(tmp_path, "--manifest", name)
        assert done.returncode == 0, done.stdout + done.stderr
        driver = roles(tmp_path, passed=True)["driver"]
        assert driver["command"] == "echo-raw --role driver"
        found = sum(r["size"] for row in driver["rows"] if row["found"] for r in row["ranges"])
        assert found == sum(extent.size for extent in manifest.load(name).granted())
    assert (
        "covers the CPU, and not DMA. DMA hazards that remain: dma-length in TXD_L" in done.stdout
    )
    document = json.loads((tmp_path / "audit.json").read_text())
    assert {one["register"] for one in document["dma_hazards"]} == {"TXD_LENGTH", "TXD_CSO"}
    assert [path.read_text() for path in mine] == ["mine"] * 3


@pytest.mark.access_log
def test_whole_pages_fail(tmp_path):
    done = audit(tmp_path, "--manifest", "e1000e-page")
    assert done.returncode == 1, done.stdout + done.stderr
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert "bar0 IMS interrupt mask set 4 - rw EXCESS" in lines
    rows = roles(tmp_path, passed=False)["driver"]["rows"]
    writable = (row for row in rows if row["region"] == "bar0" and "write" in row["found"])
    assert sum(span["size"] for row in writable for span in row["ranges"]) == 0x20000


@pytest.mark.access_log
def test_every_role_is_audited(tmp_path):
    table = '[[slice]]\nname = "{}"\nregion = "bar0"\noffset = {}\nsize = 4\n'
    policy = tmp_path / "roles.toml"
    policy.write_text(
        manifest.load("e1000e").text
        + (table.format("STATUS", 8) + 'access = "ro"\nrole = "monitor"\n')
        + (table.format("ICR", 0xC0) + 'access = "kernel"\nrole = "idle"\n')
        + "[role.monitor]\nuser = 1234\n"
    )
    done = audit(tmp_path, "--manifest", policy)
    assert done.returncode == 0, done.stdout + done.stderr
    found = roles(tmp_path, passed=True)
    assert list(found) == ["driver", "monitor", "idle"]
    assert found["monitor"]["command"] == "capio-hold e1000e monitor"
    assert [(row["register"], row["found"]) for row in found["monitor"]["rows"]] == [
        ("STATUS", ["read"])
    ]


@pytest.mark.access_log
def test_what_a_role_can_write_by_dma_counts_as_granted(tmp_path):
    done = audit(tmp_path, "--manifest", "e1000e-iommu")
    assert done.returncode == 0, done.stdout + done.stderr
    rows = {row["register"]: row for row in roles(tmp_path, passed=True)["driver"]["rows"]}
    assert [rows["TXD_CSO"][key] for key in ("granted", "found", "by_dma")] == [["write"]] * 3
    assert (rows["TXD_LENGTH"]["by_dma"], rows["STATUS"]["granted"]) == ([], ["read"])


@pytest.mark.access_log
def test_a_roles_name_is_no_path(tmp_path):
    policy, out = tmp_path / "names.toml", tmp_path / "out"
    table = '[[slice]]\nname = "STATUS"\naccess = "ro"\nrole = ".."\n'
    policy.write_text(f'format = 1\ndevice = "e1000e"\n{table}')
    out.mkdir()
    (out / "console.log").write_text("mine")
    done = audit(out, "--manifest", policy)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (out / "console.log").read_text() == "mine"
    [log] = out.glob("audit-logs/*/trace.jsonl")
    assert log.parent == out / roles(out, passed=True)[".."]["folder"]


def test_an_audit_of_no_role_is_no_pass(tmp_path):
    (tmp_path / "none.toml").write_text('format = 1\ndevice = "nvme"\n')
    done = audit(tmp_path, "--manifest", tmp_path / "none.toml")
    assert (done.returncode, "no role to audit" in done.stderr) == (2, True)
    assert (roles(tmp_path, passed=False), "passed" in done.stdout) == ({}, False)


def test_bad_input_changes_nothing(tmp_path):
    stock, out = tmp_path / "qemu", tmp_path / "out"
    stock.write_text(STOCK_EMULATOR)
    stock.chmod(0o755)
    for arguments, why in [
        (("--qemu", stock), "needs capio's own emulator"),
        (("--manifest", "nonesuch"), "nonesuch"),
    ]:
        done = audit(out, *arguments)
        assert (done.returncode, why in done.stderr) == (2, True), done.stderr
    assert not out.exists()


@pytest.mark.access_log
def test_another_tools_audit_json_is_kept(tmp_path):
    (tmp_path / "audit.json").write_text('{"advisories": []}')
    done = audit(tmp_path)
    assert (done.returncode, "audit.json is not capio's" in done.stderr) == (2, True)
    assert (tmp_path / "audit.json").read_text() == '{"advisories": []}'
