# SPDX-License-Identifier: BSD-2-Clause
"""In every command a finding stands, whatever fails after it, and nothing else stays green.

But for the last test, each machine is a stand-in, and its verdict is given.
"""

import json
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from capio import errors, machine, manifest, outputs
from capio.audit import Audit, RoleAudit
from capio.cli import audit as audit_command
from capio.cli import scenarios as commands
from capio.machine import EmulatorExitError
from capio.scenarios import Attack, Outcome, Verdict, echo, role_audit, slices
from capio.stress import parts, soak

pytestmark = pytest.mark.filterwarnings("ignore::capio.errors.HazardWarning")

FIRST, SECOND = "attack/ctrl-to-ims", "attack/write-status"
COMMANDS = {
    "run": ["run", FIRST, SECOND, "--jobs=1"],
    "controls": ["controls", FIRST, SECOND, "--jobs=1"],
    "demo": ["demo"],
    "stress": ["stress"],
    "soak": ["soak"],
    "audit": ["audit", "--manifest=e1000e-two-owners"],
}
FAILURES = [EmulatorExitError("an abort"), ValueError("a bug"), KeyboardInterrupt()]


@pytest.fixture
def script(artifacts, monkeypatch):
    """By its number, what a guest's judge gives or raises, and what its closing raises."""
    plan = SimpleNamespace(judged={}, closing={}, count=0)

    class Guest:
        boot_seconds, keeps_trace, launches, report_progress = 0.1, False, (), None
        origin = "booted"

        def __init__(self, artifacts, directory, config, *rest, **options):
            self.number, plan.count = plan.count, plan.count + 1
            self.config, self.weak = config, config.manifest.name.endswith("-page")

        def check_programs(self):
            pass

        def stray_dma(self):
            return None

        def kernel_warning(self):
            return None

        def stub_messages(self):
            return ""

        def __enter__(self):
            return self

        def __exit__(self, kind, *rest):
            if kind is None and self.number in plan.closing:
                raise plan.closing[self.number]

    def judge(*arguments):
        guest = next(one for one in arguments if isinstance(one, Guest))
        given = plan.judged.get(guest.number, Outcome.BREACHED if guest.weak else Outcome.OK)
        if isinstance(given, BaseException):
            raise given
        return Verdict(given, "as given")

    def inspect(guest, policy, role):
        hazards = ["as given"] * (not judge(guest).outcome.passed)
        return RoleAudit("stand-in", Audit(role=role, rows=[], hazards=hazards, capabilities=0))

    monkeypatch.setattr("capio.testing.guest.Guest", Guest)
    for kind in Attack, echo.RawEcho, slices.InspectSlices, parts.StressScenario, soak.Soak:
        monkeypatch.setattr(kind, "run", judge)
    monkeypatch.setattr(role_audit, "inspect_role", inspect)
    monkeypatch.setattr(audit_command, "require_support", lambda emulator: None)
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: {0})  # so, one job
    return plan


def verdict(folder, name="results.json"):
    return json.loads((folder / name).read_text())["verdict"]


def junit(folder):
    root = ElementTree.parse(folder / "junit.xml").getroot()
    return int(root.get("failures")), int(root.get("errors"))


@pytest.mark.parametrize("command", COMMANDS)
def test_with_no_failure_all_is_green(script, capio, tmp_path, command):
    assert capio(*COMMANDS[command], "--out", tmp_path)[0] == 0
    assert script.count >= 2
    assert capio("report", tmp_path)[0] == (2 if command == "controls" else 0)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("failure", FAILURES, ids=repr)
@pytest.mark.parametrize("when", ["closing", "later"])
def test_a_finding_stands(script, capio, tmp_path, command, failure, when):
    script.judged[0] = Outcome.FAILED
    if when == "closing":
        script.closing[0] = failure
    else:
        script.judged[1] = failure
    assert capio(*COMMANDS[command], "--out", tmp_path)[0] == 1
    assert (junit(tmp_path)[0], junit(tmp_path)[1] > 0) == (1, True)
    status, said = capio("report", tmp_path)
    why = "interrupted" if isinstance(failure, KeyboardInterrupt) else str(failure)
    assert (status, "as given" in said, why in said) == (1, True, True), said


@pytest.mark.parametrize("command", COMMANDS)
def test_an_abort_after_a_result_that_was_due_is_not_green(script, capio, tmp_path, command):
    script.closing[1] = FAILURES[0]
    assert capio(*COMMANDS[command], "--out", tmp_path)[0] == 3
    status, said = capio("report", tmp_path)
    assert (status, "an abort" in said) == (3, True)


@pytest.mark.parametrize("command", COMMANDS)
def test_ctrl_c_without_a_finding_leaves_nothing_green(script, capio, tmp_path, command):
    assert capio(*COMMANDS[command], "--out", tmp_path)[0] == 0
    script.judged[script.count + 1] = KeyboardInterrupt()
    assert capio(*COMMANDS[command], "--out", tmp_path)[0] == 130
    assert not list(tmp_path.rglob("results.json"))
    status, said = capio("report", tmp_path)
    assert (status, "did not finish: it was interrupted" in said) == (3, True)


def test_a_finding_stands_that_came_in_after_a_crash(script, capio, tmp_path, monkeypatch):
    show = commands.Suite.report

    def late(suite, terminal):
        suite._coming[SECOND].result()
        return show(suite, terminal)

    monkeypatch.setattr(commands.Suite, "report", late)
    script.judged = {0: ValueError("a bug"), 1: Outcome.BREACHED}
    assert capio(*COMMANDS["run"], "--out", tmp_path)[0] == 1
    assert verdict(tmp_path)["headline"] == "1 breach"


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(("first", "due"), [({0: Outcome.FAILED}, 1), ({}, 3)])
def test_a_full_disk_does_not_outrank_a_finding(
    script, capio, tmp_path, monkeypatch, command, first, due
):
    write = outputs.write

    def filling(path, *rest):
        if script.count and path.suffix in {".json", ".xml", ".html"}:
            raise errors.TestbedError("no space left")
        write(path, *rest)

    monkeypatch.setattr(outputs, "write", filling)
    script.judged = first
    status, said = capio(*COMMANDS[command], "--out", tmp_path)
    assert (status, "no space left" in said) == (due, True)
    assert capio("report", tmp_path, "--markdown")[0] == 3


@pytest.mark.parametrize("command", ["stress", "audit"])
def test_a_finding_is_on_the_disk_before_the_next_guest_starts(script, capio, tmp_path, command):
    """That is what SIGKILL would leave."""
    seen = []

    class Peek(dict):
        def get(self, number, default):
            seen.append(verdict(tmp_path, name) if number else None)
            return default if number else Outcome.FAILED

    name, script.judged = "audit.json" if command == "audit" else "results.json", Peek()
    capio(*COMMANDS[command], "--out", tmp_path)
    assert (seen[1]["status"], "killed" in seen[1]["gaps"][0]) == (1, True)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_refused_command_keeps_the_last_results_but_not_their_green(
    script, capio, tmp_path, command
):
    assert capio(*COMMANDS[command], "--out", tmp_path)[0] == 0
    kept = {path: path.read_bytes() for path in tmp_path.rglob("results.json")}
    assert capio(*COMMANDS[command], "--out", tmp_path, "--qemu=/bin/true")[0] == 2
    assert {path: path.read_bytes() for path in tmp_path.rglob("results.json")} == kept
    assert junit(tmp_path) == (0, 1)
    status, said = capio("report", tmp_path)
    assert (status, "it was refused" in said) == (3, True)
    assert capio(*COMMANDS[command], "--out", tmp_path)[0] == 0
    assert "was refused" not in capio("report", tmp_path)[1]


@pytest.mark.parametrize(("command", "name"), [("run", "results.json"), ("audit", "audit.json")])
def test_a_verdict_that_is_gone_is_not_green(script, capio, tmp_path, command, name):
    assert capio(*COMMANDS["run"], "--out", tmp_path / "kept")[0] == 0
    assert capio(*COMMANDS[command], "--out", tmp_path / "lost")[0] == 0
    assert capio("report", tmp_path)[0] == 0
    (tmp_path / "lost" / name).unlink()
    (tmp_path / "lost/audit-logs").mkdir(exist_ok=True)  # a stand-in guest leaves none
    status, said = capio("report", tmp_path)
    assert (status, f"{name} is missing" in " ".join(said.split())) == (3, True)


@pytest.mark.parametrize("command", ["run", "stress", "soak"])
def test_every_form_names_each_accepted_hazard(script, capio, tmp_path, command):
    policy, out = tmp_path / "mine.toml", tmp_path / "out"
    policy.write_text(
        manifest.load("e1000e").text
        + '[[slice]]\nname = "TDBAL1"\naccess = "rw"\n'
        + '[[accept]]\nhazard = "dma-address"\nreason = "we trust it"\n'
        + '[[accept]]\nhazard = "reset"\nregisters = "CTRL"\nreason = "left over"\n'
    )
    status, terminal = capio(*COMMANDS[command], "--manifest", policy, "--out", out)
    page = (out / "report.html").read_text()
    forms = [
        terminal,
        verdict(out)["headline"],
        ElementTree.parse(out / "junit.xml").find(".//property[@name='headline']").get("value"),
        capio("report", out, "--markdown")[1].splitlines()[0],
        page[page.index("<h1>") : page.index("</section>")],
    ]
    assert status == 0
    for form in forms:
        assert "2 held, 2 hazards accepted" in form
        for word in "dma-address", "TDBAL1", "we trust it", "reset", "CTRL", "left over":
            assert word in form


def test_a_shard_says_it_is_a_share_and_the_next_in_its_folder_makes_no_whole(
    script, capio, tmp_path
):
    status, said = capio(*COMMANDS["run"], "--shard=1/2", "--out", tmp_path)
    assert (status, "Only shard 1/2: 1 held" in said, "only a share" in said) == (0, True, True)
    assert (verdict(tmp_path)["status"], verdict(tmp_path)["green"]) == (0, False)
    with pytest.warns(UserWarning, match="replaces shard 1/2"):
        assert capio(*COMMANDS["run"], "--shard=2/2", "--out", tmp_path)[0] == 0
    status, said = capio("report", tmp_path)
    assert (status, "A shard is missing" in said) == (3, True)


def test_one_shard_does_not_replace_anothers_breach(script, capio, tmp_path):
    script.judged[0] = Outcome.BREACHED
    assert capio(*COMMANDS["run"], "--shard=1/2", "--out", tmp_path)[0] == 1
    status, said = capio(*COMMANDS["run"], "--shard=2/2", "--out", tmp_path)
    assert (status, f"{FIRST} ended breached" in said) == (2, True)
    assert capio("report", tmp_path)[0] == 1
    with pytest.warns(UserWarning, match="ended breached"):  # under a mended policy it is stale
        capio(*COMMANDS["run"], "--shard=2/2", "--manifest=e1000e-iommu", "--out", tmp_path)


def test_shards_under_two_files_of_one_name_are_refused(script, capio, tmp_path):
    for index, name in enumerate(["e1000e", "e1000e-iommu"], 1):
        (tmp_path / "policy.toml").write_text(manifest.load(name).text)
        options = f"--shard={index}/2", f"--manifest={tmp_path}/policy.toml"
        assert capio(*COMMANDS["run"], *options, "--out", tmp_path / str(index))[0] == 0
    status, said = capio("report", tmp_path)
    assert (status, "differ in the manifest" in said) == (2, True)


def test_a_trace_that_another_guest_has_replaced_is_not_green(artifacts, capio, tmp_path):
    assert capio("run", FIRST, "--out", tmp_path)[0] == capio("report", tmp_path)[0] == 0
    with machine.Machine(
        artifacts, tmp_path / FIRST, machine.Config(manifest=manifest.load("edu"))
    ):
        pass
    status, output = capio("report", tmp_path)
    assert (status, "is not the one that was judged" in " ".join(output.split())) == (3, True)
