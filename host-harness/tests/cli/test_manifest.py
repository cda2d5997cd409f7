# SPDX-License-Identifier: BSD-2-Clause
"""`capio manifest`, and what the other commands make of a user's own manifest."""

import json
import subprocess
import sys
import tomllib

import jsonschema
import pytest
from typer.testing import CliRunner

from capio import manifest, paths, scenarios, trace
from capio.cli import app
from capio.errors import InputError
from capio.manifest import tables
from capio.scenarios.echo import RawEcho

HEAD = 'format = 1\ndevice = "e1000e"\n'
DEFAULT = manifest.load("e1000e")
IMS = '[[slice]]\nname = "IMS"\naccess = "rw"\n'
ACCEPT = '[[accept]]\nhazard = "interrupts"\nreason = "to try \\u001b[2J[red]it"\n'

# Ranges, fields by name, slices under names of their own, and rings four times the usual size.
OWN = f"""{HEAD}
slice = [
    {{ name = "LINK", register = "STATUS", access = "RO" }},
    {{ name = "rdt", access = "RW" }},
    {{ name = "tx", region = "bar0", offset = 0x3814, size = 16, access = "rw", except = ["TIDV", "unknown"] }},
    {{ name = "txd", region = "tx-ring", access = "rw", except = ["TXD_ADDRESS", "dma-format"] }},
    {{ name = "rxd", region = "rx-ring", access = "rw", except = ["RXD_ADDRESS"] }},
    {{ name = "TX_BUFFER", access = "rw" }},
    {{ name = "RX_BUFFER", access = "ro" }},
]
[region]
tx-ring.entries = 256
rx-ring.entries = 256
tx-buffers = {{ entries = 256, padding = 0xF800 }}
rx-buffers.entries = 256
"""  # noqa: E501


def command(*arguments):
    return CliRunner().invoke(app, ["manifest", *map(str, arguments)], catch_exceptions=False)


def capio(*arguments):
    argv = [sys.executable, "-m", "capio", *map(str, arguments)]
    return subprocess.run(argv, capture_output=True, text=True)


def rows(text):
    return [" ".join(line.split()) for line in text.splitlines()]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="mine.toml"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        (OWN, 0, "good"),
        (HEAD + IMS, 1, "mine.toml:3: slice IMS: unsafe: writing IMS changes interrupts"),
        (
            HEAD + IMS + ACCEPT,
            0,
            r"mine.toml:6: warning: accepts interrupts in IMS: to try \x1b[2J[red]it",
        ),
        (HEAD + IMS.replace("IMS", "IMZ"), 2, "mine.toml:4: slice IMZ: unknown register"),
    ],
    ids=["good", "unsafe", "accepted", "invalid"],
)
def test_check_has_a_status_for_each_verdict(saved, text, status, words):
    done = command("check", saved(text))
    assert (done.exit_code, words in done.output) == (status, True), done.output


def test_show_draws_the_pages_and_counts_the_bytes():
    shown = rows(command("show", "e1000e").stdout)
    assert "| 0x03800 !!!.!.W.!.!!....!............... TDT" in shown
    assert "| reset CTRL, CTRL_EXT, MDIC" in shown
    assert "| 0-7 [!!!!!!!! ] TXD_ADDRESS (dma-address)" in shown
    assert "bar0 12 12,288 1,024.0 x" in shown
    assert "tx-ring 256 1,024 4.0 x" in shown


@pytest.mark.parametrize("name", manifest.shipped())
def test_show_fits_80_columns(name):
    assert max(map(len, command("show", name).stdout.splitlines())) <= 80


def test_diff_sees_through_names_aliases_and_order(saved):
    one = HEAD + "slice = [{name='TDT', access='rw'}, {name='RXD_LENGTH', access='ro'}]"
    bytewise = "region='rx-ring', size=1, count=64, stride=16, access='ro'"
    other = f"""{HEAD}slice = [
        {{name='HIGH', offset=9, {bytewise}}}, {{name='LOW', offset=8, {bytewise}}},
        {{name='BELL', region='bar0', offset=0x438, size=4, access='RW'}},
        {{name='CTRL', access='kernel'}}]"""
    done = command("diff", saved(one), saved(other, "other.toml"))
    assert (done.exit_code, done.stdout) == (0, "Both give the same authority.\n")


def test_diff_gives_bytes_roles_and_hazards(saved):
    done = command("diff", "e1000e", "e1000e-paper")
    assert done.exit_code == 1
    assert {
        "+ bar0 CTRL none -> rw 4 bytes",
        "+ rx-ring RXD_LENGTH ro -> rw 128 bytes",
        "+ hazard dma-length: TXD_LENGTH",
    } <= set(rows(done.stdout))
    assert command("diff", "e1000e-paper", "e1000e").exit_code == 0

    moved = saved(DEFAULT.text.replace('"STATUS"', '"STATUS"\nrole = "monitor"'))
    assert rows(command("diff", "e1000e", moved).stdout)[:5] == [
        "Role monitor gained:",
        "+ bar0 STATUS none -> ro 4 bytes",
        "",
        "Role driver lost:",
        "- bar0 STATUS ro -> none 4 bytes",
    ]
    unpadded = command("diff", "e1000e", saved(DEFAULT.text.replace("0xF800", "0")))
    assert (unpadded.exit_code, "+ hazard dma-length" in unpadded.stdout) == (1, True)
    assert "+ bar0 IMS none -> rw 4 bytes" in rows(command("diff", "e1000e", "e1000e-page").stdout)
    with pytest.raises(InputError, match="two manifests of one device"):
        command("diff", "e1000e", "edu")


def test_the_shipped_schema_is_current():
    """To renew it: capio manifest schema > manifests/manifest.schema.json"""
    assert (paths.MANIFESTS / "manifest.schema.json").read_text() == command("schema").stdout


def test_the_schema_takes_manifests_and_finds_mistakes():
    schema = json.loads(tables.schema())
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    good = [OWN, HEAD + IMS + "size = '0x4'\n" + ACCEPT]
    for text in good + [manifest.load(name).text for name in manifest.shipped()]:
        validator.validate(tomllib.loads(text))
    for old, new in [
        ("= 1", "= 2"),
        ('"rw"', '"wo"'),
        ("access", "acess"),
        ("'0x4'", "-4"),
        ("'0x4'", "'four'"),
        ("interrupts", "noise"),
        ("reason", "#"),
    ]:
        assert not validator.is_valid(tomllib.loads(good[1].replace(old, new))), new


def recorded(folder, *events):
    path = folder / "trace.jsonl"
    numbered = [
        kind(seq, "e1000e", *place, **more) for seq, (kind, place, more) in enumerate(events, 1)
    ]
    trace.write(path, trace.Header(emulator="none", events=len(events)), numbered)
    return path


def mmio(offset, access="write", el=0):
    return trace.Mmio, ("bar0", offset, 4, access), {"value": trace.Hex(0), "el": el}


def dma(region, offset, access):
    return trace.Dma, (region, offset, 16, access), {"paddr": trace.Hex(0), "register": "any"}


def blocked(region, offset, size, fault="bounds"):
    return (
        trace.Blocked,
        (region, offset, size, "write"),
        {"fault": fault, "el": 0, "register": "any"},
    )


def test_suggest_takes_the_drivers_accesses_and_flags_hazards(tmp_path, saved):
    path = recorded(
        tmp_path,
        mmio(0x100, el=1),
        dma("rx-ring", 0, "read"),
        mmio(8, "read"),
        mmio(0x438),
        dma("tx-ring", 99 * 16, "read"),
        mmio(0x5208, "read"),
        mmio(0x1F000, "read"),
        blocked("bar0", 0xD0, 4),
        blocked("bar0", 0xD8, 4, "tag"),
        blocked("tx-ring", 0x3F, 1),
    )
    done = command("suggest", path)
    policy = manifest.load(saved(done.stdout))
    assert {(s.name, s.offset, s.size, s.count, s.access) for s in policy.slices} == {
        ("STATUS", 8, 4, 1, "ro"),
        ("IMS", 0xD0, 4, 1, "rw"),
        ("TDT", 0x438, 4, 1, "rw"),
        ("MTA.2", 0x5208, 4, 1, "ro"),
        ("AT_1F000.BAR0", 0x1F000, 4, 1, "ro"),
        ("TXD_LENGTH", 8, 2, 104, "rw"),
        ("TXD_COMMAND", 11, 1, 104, "rw"),
        ("TXD_STATUS", 12, 1, 104, "rw"),
        ("TXD_VLAN", 14, 2, 104, "rw"),
    }
    assert {f.hazard for f in manifest.review(policy).unaccepted} == {"interrupts", "unknown"}
    assert (done.exit_code, "was blocked\n# HAZARD: interrupts" in done.stdout) == (1, True)


def test_suggest_does_not_guess_who_made_an_access(tmp_path):
    path = recorded(tmp_path, mmio(0, el=None), mmio(0x3818, el=None))
    for more in [], ["--manifest", "e1000e-page"]:
        with pytest.raises(InputError, match="whether the kernel or a process"):
            command("suggest", path, *more)
    done = command("suggest", path, "--manifest", "e1000e")
    assert [table["name"] for table in tomllib.loads(done.stdout)["slice"]] == ["TDT"]


def test_suggest_refuses_a_trace_that_is_cut_or_has_no_driver(tmp_path):
    path = recorded(tmp_path, mmio(0, el=1))
    with pytest.raises(InputError, match="no process touched e1000e"):
        command("suggest", path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="cut short"):
        command("suggest", path)


@pytest.mark.access_log
def test_the_echo_works_under_what_its_trace_with_whole_pages_suggests(
    artifacts, snapshots, tmp_path, saved
):
    def echo(policy):
        run = scenarios.run(RawEcho(count=200), policy, artifacts, tmp_path, (), snapshots)
        assert run.verdict.outcome == "ok", run.verdict.reason

    echo(manifest.load("e1000e-page"))
    done = command("suggest", tmp_path / "trace.jsonl")
    assert done.exit_code == 0, done.output
    suggested = manifest.load(saved(done.stdout))
    assert set(suggested.granted()) == {e for e in DEFAULT.granted() if e.name != "STATUS"}
    echo(suggested)


@pytest.mark.access_log
def test_a_suggestion_keeps_two_owners_apart(artifacts, snapshots, tmp_path, saved):
    [scenario], shipped = scenarios.select(["nvme/readwrite"]), manifest.load("nvme")
    verdict = scenarios.run(scenario, shipped, artifacts, tmp_path, (), snapshots).verdict
    assert verdict.outcome == "ok", verdict.reason
    done = command("suggest", tmp_path / "trace.jsonl", "--manifest", "nvme")
    assert command("diff", "nvme", saved(done.stdout)).stdout == "Both give the same authority.\n"
    with_user = saved(shipped.text + "[role.second]\nuser = 70\n")
    done = command("suggest", tmp_path / "trace.jsonl", "--manifest", with_user)
    assert manifest.load(saved(done.stdout)).users == {"second": 70}


def test_an_unsafe_manifest_is_refused_before_anything_is_touched(saved, tmp_path):
    done = capio("run", "echo/raw", "--manifest", saved(HEAD + IMS), "--out", tmp_path / "out")
    assert (done.returncode, "mine.toml:3: slice IMS: unsafe" in done.stderr) == (2, True)
    assert not (tmp_path / "out").exists()


def outcomes(folder):
    entries = json.loads((folder / "results.json").read_text())["scenarios"]
    return {entry["name"]: entry["outcome"] for entry in entries}


def test_an_accepted_hazard_warns_once_and_its_breach_does_not_pass(artifacts, saved, tmp_path):
    policy = saved(
        OWN.replace(
            '{ name = "rdt"', '{ name = "MASK", register = "IMS", access = "rw" },\n{ name = "rdt"'
        )
        + ACCEPT
    )
    expected = {
        "inspect/slices": "ok",
        "attack/ctrl-to-ims": "breached",
        "attack/write-status": "blocked",
        "attack/descriptor-address": "blocked",
        "attack/tx-overread": "contained",
    }
    done = capio("run", *expected, "--manifest", policy, "--out", tmp_path)
    assert (done.returncode, outcomes(tmp_path)) == (1, expected), done.stdout + done.stderr
    assert done.stderr.count("warning") == 1


@pytest.mark.access_log
def test_a_users_manifest_echoes_and_is_audited_as_it_stands(artifacts, saved, tmp_path):
    policy = manifest.load(saved(OWN))
    verdict = scenarios.run(RawEcho(count=600), policy, artifacts, tmp_path / "echo").verdict
    assert verdict.outcome == "ok", verdict.reason
    done = capio("audit", "--manifest", policy.path, "--out", tmp_path)
    assert (done.returncode, "warning" in done.stderr) == (0, False), done.stdout + done.stderr
    size = 3 * 4 + 256 * (7 + 8 + 2 * 2048)
    assert f"it reaches the {size:,} bytes granted, and no others." in done.stdout


@pytest.mark.parametrize(
    ("texts", "status"),
    [([HEAD, HEAD], 0), ([HEAD + IMS, HEAD], 1), (["x", HEAD], 2), (["x", HEAD + IMS], 1)],
)
def test_check_takes_several_files_and_maps(tmp_path, texts, status):
    files = [tmp_path / f"{number}.toml" for number in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_text(text)
    done = CliRunner().invoke(app, ["manifest", "check", *map(str, [*files, DEFAULT.device.path])])
    assert done.exit_code == status
    assert all(f"{file}:" in done.output for file in files)
    assert "device.toml: good: the map names 232 registers" in done.output
