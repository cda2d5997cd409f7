# SPDX-License-Identifier: BSD-2-Clause
"""--driver, in every command that takes it."""

import json
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from capio import cli, manifest, paths
from capio.build import compiler, toolchain
from capio.build.driver import Driver
from capio.errors import CapioError
from capio.evaluation import counts, model, requests
from capio.evaluation.plan import Plan
from capio.evaluation.subject import Subject
from capio.machine import Machine
from capio.scenarios import echo, role_audit
from capio.services import drivers
from capio.stress import replies

HERE = Path(__file__).parent
REFLECTOR, MINIMAL = HERE / "reflector.c", HERE / "minimal.c"
COMMANDS = {
    "run": ["run", "echo/raw"],
    "audit": ["audit"],
    "eval": ["eval", "--quick", "--only", "counts"],
    "soak": ["soak", "--packets", "200"],
    "stress": ["stress", "--steps", "0", "--cycles", "4"],
}
HANDLER = """
#include <capio/interrupt.h>
CAPIO_EMBED_HANDLER(ack, "ack.o");
struct capio_handler *capio_nic_install_handler(struct capio_nic *nic)
{
    return capio_install_handler(capio_nic_capio(nic), &ack, "ICR", NULL);
}
"""
TRAFFIC = [name for name in COMMANDS if name != "audit"]


@pytest.fixture
def capio(artifacts, tmp_path, capsys):
    """In this process, so that a test can shorten the waits."""

    def run(*words, driver, out="out"):
        own = ["--driver", driver] if driver else []
        arguments = list(map(str, [*words, *own, "--out", tmp_path / out]))
        try:
            cli.app(arguments, prog_name="capio")
        except SystemExit as end:
            status, error = end.code, ""
        except CapioError as failure:
            status, error = failure.exit_status, str(failure)
        return status, " ".join(" ".join([*capsys.readouterr(), error]).split())

    return run


@pytest.fixture
def variant(tmp_path):
    def write(*macros, source=REFLECTOR, name="mine.c"):
        path = tmp_path / name
        path.write_text("".join(f"#define {macro}\n" for macro in macros) + source.read_text())
        return path

    return write


@pytest.fixture(autouse=True)
def raw_first(monkeypatch):
    """Linux's counts come first, take long, and are not what is tested here."""
    survey = counts.survey

    def only_ours(artifacts, folder, server, wanted, subject):
        if server != "kernel":
            return survey(artifacts, folder, server, wanted, subject)
        return {request.name: counts.Counts(9999, 2, 2, 3) for request in wanted}

    monkeypatch.setattr(counts, "survey", only_ours)
    monkeypatch.setattr(requests, "PAYLOADS", (64, 1472))
    monkeypatch.setattr(requests, "_TCP_PAYLOADS", (64,))
    monkeypatch.setattr(requests, "_VALUES", (16,))


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new") / "project"
    subprocess.run([sys.executable, "-m", "capio", "new", folder], check=True)
    return folder / "driver.c"


def read(path):
    return json.loads(path.read_text())


@pytest.mark.parametrize("command", COMMANDS)
def test_the_driver_of_capio_new_passes(capio, template, tmp_path, command):
    status, said = capio(*COMMANDS[command], driver=template)
    assert status == 0, said
    name = {"audit": "audit.json", "eval": "evaluation.json"}.get(command, "results.json")
    found = read(tmp_path / "out" / name)
    assert found["driver"]["name"] == "driver.c"
    assert re.fullmatch("[0-9a-f]{20}", found["driver"]["digest"])
    if command == "audit":
        assert [role["command"] for role in found["roles"]] == ["/test/driver"]
    elif command == "soak":
        assert [one["outcome"] for one in found["scenarios"]] == ["ok", "skipped"]
    elif command == "eval":
        assert set(found["counts"]) == {"kernel/64", "kernel/1472", "raw/64", "raw/1472"}
        assert found["targets"] == []
        assert "Skipped lwip: it needs a driver that fills in <capio/net.h>" in said
    else:
        assert found["scenarios"][0]["outcome"] == "ok"


@pytest.mark.parametrize("command", COMMANDS)
def test_a_driver_of_the_interface_passes(capio, tmp_path, command):
    status, said = capio(*COMMANDS[command], driver=MINIMAL)
    assert status == 0, said
    assert "skipped" not in said.lower()
    if command == "eval":
        counted = read(tmp_path / "out/evaluation.json")["counts"]
        assert len(counted) == 16
        assert {"raw/64", "lwip/1472", "lwip/tcp-64", "lwip/get-tcp-16"} < set(counted)


def test_an_executable_that_ignores_sigterm_passes_and_is_replayed(capio, artifacts, tmp_path):
    compiler.compile_program(artifacts.sdk(), [str(REFLECTOR)], HERE, built := tmp_path / "a b")
    status, said = capio("run", driver=built)
    assert status == 0, said
    outcomes = {e["name"]: e["outcome"] for e in read(tmp_path / "out/results.json")["scenarios"]}
    assert outcomes.pop("echo/raw") == "ok"
    assert set(outcomes.values()) == {"skipped"}
    assert "is an executable: give its source" in said
    assert (tmp_path / "out/echo/raw/driver.elf").read_bytes() == built.read_bytes()


def test_a_driver_with_both_gets_its_main_and_lwip(capio, variant, tmp_path):
    both = variant(source=MINIMAL)
    both.write_text(both.read_text() + "int answer = 7;\nint main(void) { return answer; }\n")
    status, said = capio("run", "echo/*", driver=both)
    outcomes = {e["name"]: e["outcome"] for e in read(tmp_path / "out/results.json")["scenarios"]}
    assert (status, outcomes["echo/raw"]) == (1, "failed")
    assert "did not call capio_ready(): `/test/mine` exited with status 7" in said
    assert outcomes["echo/lwip-udp"] == outcomes["echo/lwip-tcp"] == "ok"
    assert outcomes["echo/kernel-udp"] == outcomes["echo/interrupt"] == "skipped"


def test_a_driver_with_a_handler_sleeps(capio, artifacts, tmp_path):
    handler = paths.DEVICES / "e1000e/driver/acknowledge.bpf.c"
    command = compiler.handler_command(artifacts.sdk(), [str(handler), "-o", "ack.o"])
    subprocess.run(command, cwd=tmp_path, check=True)
    (driver := tmp_path / "mine.c").write_text(MINIMAL.read_text() + HANDLER)
    status, said = capio("run", "echo/interrupt", driver=driver)
    assert (status, "packets as by polling" in said) == (0, True), said
    assert f"--driver {driver} " in (tmp_path / "out/echo/interrupt/replay.sh").read_text()


@pytest.mark.parametrize("command", TRAFFIC)
def test_a_wrong_byte_is_shown(capio, variant, command):
    status, said = capio(*COMMANDS[command], driver=variant("WRONG_BYTE"))
    assert status == 1, said
    got, due = re.search(r"packet 21 .* byte 42 is 0x(..), not 0x(..) \(payload\)", said).groups()
    assert int(got, 16) ^ int(due, 16) == 1
    assert "expected: 0 52 55 0a" in said
    assert "received: 0 52 55 0a" in said
    assert ("the 2,000 that warm up" in said) == (command == "soak")


@pytest.mark.parametrize(
    ("macros", "words"),
    [
        (["LOSES"], "packet 21 .* this is the reply to packet 22,"),
        (["REPEATS"], "packet 22 .* this is the reply to packet 21 again"),
        (["REPEATS", "GOOD_FRAMES 9999"], "asked for: .* packet 10000 again Its .* 52 55 0a"),
        (["CHILD_CRASHES"], r"fault was on .*caps, 4, 2\);.* A child of"),
    ],
)
def test_a_failure_is_called_what_it_is(capio, variant, macros, words):
    status, said = capio(*COMMANDS["run"], driver=variant(*macros))
    assert (status, bool(re.search(words, said))) == (1, True), said
    assert "follow_forks" not in said


@pytest.mark.parametrize(
    ("command", "macros"),
    [
        *((command, ["CATCHES_BEFORE_READY"]) for command in COMMANDS),
        ("eval", ["CATCHES", "GOOD_FRAMES 250", "NEVER_RELAXES"]),
        ("stress", ["CATCHES", "GOOD_FRAMES 0", "BAD_STARTS"]),
    ],
)
def test_a_caught_fault_fails(capio, variant, monkeypatch, command, macros):
    monkeypatch.setattr(counts, "_PATIENCE_SECONDS", 3)
    status, said = capio(*COMMANDS[command], driver=variant(*macros))
    assert status == 1, said
    assert re.search(r"The bounds fault was on a write of .*bar0\+0x381c", said), said
    assert "morello_store32(tail->caps, 4, 1);" in said


@pytest.mark.parametrize(("macro", "words"), [("HANG", "no reply"), ("WRONG_BYTE", "byte 42 is")])
def test_a_driver_must_reply_rightly_after_a_restart(capio, variant, monkeypatch, macro, words):
    if macro == "HANG":
        monkeypatch.setattr(replies, "REPLY_SECONDS", 1)
    driver = variant(macro, "GOOD_FRAMES 0", "BAD_STARTS")
    status, said = capio(*COMMANDS["stress"], driver=driver)
    assert (status, "started again" in said, words in said) == (1, True, True), said


@pytest.mark.parametrize("scenario", ["echo/raw", "echo/lwip-udp"])
def test_an_older_frame_in_the_padding_is_a_wrong_byte(capio, variant, scenario):
    status, said = capio("run", scenario, driver=variant("LEAKS_PADDING", source=MINIMAL))
    assert (status, "(padding)" in said) == (1, True), said


@pytest.mark.parametrize("command", COMMANDS)
def test_a_crash_is_shown_with_its_fault_and_line(capio, variant, command):
    driver = variant("CRASH_AT_ONCE" if command == "audit" else "CRASH")
    status, said = capio(*COMMANDS[command], driver=driver)
    assert status == 1, said
    assert "The bounds fault was on" in said
    assert "morello_store32(tail->caps, 4, 0);" in said


@pytest.mark.parametrize("command", TRAFFIC)
def test_a_hang_fails(capio, variant, monkeypatch, command):
    """The wait is cut short only for the reply that will never come."""
    reply = echo.Client._reply

    def impatient(client, what):
        monkeypatch.setattr(echo, "_REPLY_SECONDS", 1 if "packet 21 " in what else 10)
        return reply(client, what)

    monkeypatch.setattr(echo.Client, "_reply", impatient)
    status, said = capio(*COMMANDS[command], driver=variant("HANG"))
    assert status == 1, said
    assert "no reply to packet 21" in said


@pytest.mark.parametrize("command", COMMANDS)
def test_a_driver_that_is_never_ready_fails(capio, variant, monkeypatch, command):
    monkeypatch.setattr(drivers, "TIMEOUT", 1)
    status, said = capio(*COMMANDS[command], driver=variant("NEVER_READY"))
    assert status == 1, said
    assert "did not call capio_ready() within 1 s" in said


@pytest.mark.parametrize("command", COMMANDS)
def test_a_bad_file_is_refused_before_any_boot(capio, variant, monkeypatch, tmp_path, command):
    monkeypatch.delattr(Machine, "__enter__")
    (tmp_path / "broken.c").write_text("int main(void) { return missing; }\n")
    for driver, words in [
        (tmp_path / "broken.c", "undeclared"),
        (tmp_path / "absent.c", "cannot read"),
        (tmp_path, "is not a file"),
        (shutil.which("true"), "needs a static AArch64 executable"),
        (variant("LACKS_PENDING", source=MINIMAL), "does not define capio_nic_pending()"),
    ]:
        status, said = capio(*COMMANDS[command], driver=driver)
        assert (status, words in said) == (2, True), said


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["run", "echo/raw", "echo/kernel-udp"], "echo/kernel-udp cannot run on a --driver"),
        (["run", "iommu/ech?"], "nothing was tested"),
        (["soak", "--stack", "lwip"], "fills in <capio/net.h>"),
        (["soak", "--manifest", "edu"], 'lacks backend = "network"'),
        (["eval", "--manifest", "edu"], 'lacks backend = "network"'),
        (["eval", "--only", "memcached", "safety"], "no part is left"),
        (["serve", "echo", "--port", "0"], "fills in <capio/net.h>"),
    ],
)
def test_the_shipped_driver_never_stands_in(capio, words, complaint):
    status, said = capio(*words, driver=REFLECTOR)
    assert (status, complaint in said) == (2, True), said


def test_the_audit_finds_the_role_that_it_claims(capio, variant, tmp_path):
    policy = manifest.load("e1000e-two-owners")
    first, second = policy.roles
    driver = variant(f'ROLE "{second}"', "ONLY_SENDS")
    status, said = capio("audit", "--manifest", policy.name, driver=driver)
    assert status == 0, said
    commands = {
        role["role"]: role["command"] for role in read(tmp_path / "out/audit.json")["roles"]
    }
    assert commands == {first: f"capio-hold e1000e {first}", second: "/test/mine"}


def test_the_audit_fails_a_child_that_holds_a_role(capio, variant, tmp_path):
    monitor = '[[slice]]\nname = "link"\nregister = "STATUS"\naccess = "ro"\nrole = "monitor"\n'
    (policy := tmp_path / "two.toml").write_text(manifest.load("e1000e").path.read_text() + monitor)
    status, said = capio("audit", "--manifest", policy, driver=variant('CHILD_ROLE "monitor"'))
    assert (status, "holds role monitor and is not audited" in said) == (1, True), said


def test_the_audit_blames_a_thread_that_sleeps(capio, variant, monkeypatch):
    monkeypatch.setattr(role_audit, "_CATCH_SECONDS", 1)
    status, said = capio("audit", driver=variant("THREAD_SLEEPS"))
    assert status == 1, said
    assert re.search(r"mine.c must poll .* Thread \d+ \(started by .*\) is sleeping", said), said


def test_the_audit_finds_its_excess(capio):
    status, said = capio("audit", "--manifest", "e1000e-page", driver=REFLECTOR)
    assert (status, "beyond its grant" in said) == (1, True), said


def test_the_script_repeats_the_run_with_the_driver_as_it_was(capio, variant, tmp_path):
    assert capio("run", "echo/raw", driver=variant("WRONG_BYTE"))[0] == 1
    variant()
    again = subprocess.run(["sh", tmp_path / "out/echo/raw/replay.sh", tmp_path / "again"])
    first, second = (read(tmp_path / name / "results.json") for name in ("out", "again"))
    assert again.returncode == 1
    assert second["driver"]["digest"] == first["driver"]["digest"]


def test_shards_of_different_drivers_are_not_merged(capio, tmp_path):
    (tmp_path / "mine.c").write_text('#include "a header.h"\n')
    for share in 1, 2:
        (tmp_path / "a header.h").write_text(f"{MINIMAL.read_text()}/* {share} */\n")
        words = "soak", "--packets", "1", "--shard", f"{share}/2"
        assert capio(*words, driver=tmp_path / "mine.c", out=f"all/{share}")[0] == 0
    command = [sys.executable, "-m", "capio", "report", tmp_path / "all"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "they differ in the driver" in " ".join((done.stdout + done.stderr).split())


def test_eval_times_a_reflector_and_compares_only_like_with_like(capio, monkeypatch, tmp_path):
    tiny = replace(model.QUICK, rounds=2, payloads=(64,), packets_by_delay_us={0: 5})
    monkeypatch.setattr(model, "QUICK", tiny)
    status, said = capio("eval", "--quick", driver=REFLECTOR, out="old")
    assert status == 0, said
    found = read(tmp_path / "old/evaluation.json")
    assert set(found["echo"][0]["servers"]) == {"kernel", "kernel-again", "raw"}
    assert set(found["skipped"]) == {"safety", "memcached", "lwip"}
    assert [path.name for path in (tmp_path / "old").glob("*.png")] == ["echo-raw.png"]

    compare = *COMMANDS["eval"], "--compare", tmp_path / "old"
    assert capio(*compare, driver=REFLECTOR)[0] == 0
    for words, driver in [([], None), ([], MINIMAL), (["--manifest", "e1000e-iommu"], REFLECTOR)]:
        status, said = capio(*compare, *words, driver=driver)
        assert (status, "it is of reflector.c under e1000e," in said) == (2, True), said


def test_eval_follows_the_drivers_abi(capio, artifacts, tmp_path):
    if lack := toolchain.absence():
        pytest.skip(lack)
    status, said = capio(*COMMANDS["eval"], "--abi", "purecap", driver=MINIMAL, out="old")
    assert status == 0, said
    servers = {name.split("/")[0] for name in read(tmp_path / "old/evaluation.json")["counts"]}
    assert servers == {"kernel", "raw-purecap", "lwip-purecap"}
    status, said = capio(*COMMANDS["eval"], "--compare", tmp_path / "old", driver=MINIMAL)
    assert (status, "it is of minimal.c as pure-capability code under" in said) == (2, True), said


def test_eval_skips_the_counts_of_a_driver_that_never_relaxes(capio, variant, monkeypatch):
    idle = counts._idle

    def impatient(machine):
        monkeypatch.setattr(counts, "_PATIENCE_SECONDS", 1)
        return idle(machine)

    monkeypatch.setattr(counts, "_idle", impatient)
    status, said = capio(*COMMANDS["eval"], driver=variant("NEVER_RELAXES"))
    assert (status, "Skipped counts of raw: the guest was not idle" in said) == (0, True), said


def test_a_journal_is_of_one_driver_and_one_manifest(artifacts, variant):
    subjects = [
        Subject(lack_of_purecap="is left out"),
        Subject(manifest.load("e1000e-iommu"), lack_of_purecap="is left out"),
        Subject(driver=Driver(variant(), artifacts.sdk)),
        Subject(driver=Driver(variant("HANG"), artifacts.sdk)),
    ]
    common = {"command": "", "parts": [], "skipped": {}, "settings": model.QUICK, "program": None}
    assert len({Plan(**common, artifacts=artifacts, subject=one).key() for one in subjects}) == 4


def test_memcached_is_served_on_it(artifacts):
    command = [sys.executable, "-m", "capio", "serve", "memcached", "--port", "0", "--driver"]
    with subprocess.Popen([*command, MINIMAL], stdout=subprocess.PIPE, text=True) as server:
        try:
            ready = next(line for line in server.stdout if "is ready on" in line)
            port = int(re.search(r"127\.0\.0\.1:(\d+)", ready)[1])
            with socket.create_connection(("127.0.0.1", port), 20) as client:
                client.sendall(b"set key 0 0 5\r\nvalue\r\n")
                assert client.recv(99) == b"STORED\r\n"
        finally:
            server.terminate()
    assert server.returncode == 0
