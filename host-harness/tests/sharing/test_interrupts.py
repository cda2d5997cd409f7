# SPDX-License-Identifier: BSD-2-Clause
"""Interrupt handlers in a guest. The catalogue's tests run the attacks and their controls."""

import errno
import json
import re
import signal
import subprocess
import sys

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from capio import manifest, paths, scenarios
from capio.audit import Right
from capio.audit.handlers import inspect_handler
from capio.bench.sharing import interrupts as bench
from capio.build import compiler
from capio.cli import app
from capio.evaluation import counts
from capio.machine import Config, Machine
from capio.manifest import rules
from capio.network import packets
from capio.scenarios import Outcome, Verdict, import_from
from capio.scenarios.echo import GUEST, HOST
from capio.scenarios.echo_trace import EchoError
from capio.scenarios.irq_echo import HANDLER_LENGTH, HANDLER_RUNS, MANIFEST, check_waking
from capio.testing.judge import REFUSAL_STATUS, Attempt, ExitStatus, Observations
from capio.trace import Blocked, Hex, Mmio, Trace

judge = import_from("e1000e", "attacks.interrupts").judge

POLICY = manifest.load(MANIFEST)
CASES = paths.GUEST / "tests/interrupts/cases.c"
PACK, GOOD = paths.DEVICES / "e1000e", "driver/acknowledge.bpf.c"
FRAME = packets.udp(HOST, GUEST, b"wake up")
MORE_ROLES = """
[[slice]]
name = "STATUS"
access = "ro"
role = "monitor"

[[slice]]
name = "LEDCTL"
access = "kernel"
handler = "ro"
role = "lamp"
"""
BODIES = {
    "deaf": "return 0;",
    "ims": "return icr[4];",
    "cause": "*icr = 1; return 1;",
    "null": "return *(volatile uint32_t *)(uint64_t)(*icr & 0x80);",
    "global": "static uint64_t count; return count += *icr;",
    "helper": "return ((uint64_t (*)(void))5)();",
}


@pytest.fixture(scope="module")
def files(artifacts, abi, tmp_path_factory):
    """The test program and its handlers, built as a user would build them."""
    folder = tmp_path_factory.mktemp("handlers")
    for name, body in BODIES.items():
        head = "#include <stdint.h>\nuint64_t handler(volatile uint32_t *icr)"
        (folder / f"{name}.c").write_text(f"{head} {{ (void)icr; {body} }}\n")
    (folder / "good.c").write_text(good := (PACK / GOOD).read_text())
    (folder / "large.c").write_text(good + "const char ballast[100001] = { 1 };\n")
    sources = [path.name for path in folder.glob("*.c")]
    subprocess.run(compiler.handler_command(artifacts.sdk(), sources), cwd=folder, check=True)
    arguments = ["-Werror", str(CASES), str(paths.GUEST / "tests/check.c")]
    compiler.compile_program(artifacts.sdk(abi=abi), arguments, folder, folder / "test")
    return {"/bin/interrupt-test": folder / "test"} | {
        f"/{path.stem}": path for path in folder.glob("*.o")
    }


@pytest.fixture(scope="module")
def guest(artifacts, files, abi, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    (folder / "roles.toml").write_text(POLICY.text + MORE_ROLES)
    config = Config(manifest=manifest.load(folder / "roles.toml"), abi=abi, files=files, cpus=2)
    with Machine(artifacts, folder, config) as machine:
        yield machine
        assert "WARNING" not in machine.console


def interrupts_taken(guest):
    lines = guest.run("cat", "/proc/interrupts").check().stdout.splitlines()
    [line] = [line for line in lines if line.endswith(" capio")]
    return sum(map(int, line.split()[1 : 1 + guest.config.cpus]))


def start_and_interrupt(guest, handler):
    """The driver stays stopped. By the end of the next program, the frame has arrived."""
    driver = guest.start("interrupt-test", "report", f"/{handler}")
    driver.wait_stopped()
    before, mark = interrupts_taken(guest), guest.mark()
    guest.send(FRAME)
    guest.run("true")
    return driver, before, mark


def reports(driver):
    driver.resume()
    return driver.wait().check().stdout.splitlines()


@pytest.mark.parametrize("case", re.findall(r"^TEST\((\w+)\)", CASES.read_text(), re.MULTILINE))
def test_case(guest, case):
    guest.run("interrupt-test", case).check()


def test_an_interrupt_before_the_wait_is_reported_once(guest):
    driver, _, _ = start_and_interrupt(guest, "good")
    first, second = reports(driver)
    assert first.startswith("0x80 in ")
    assert second.endswith("Resource temporarily unavailable")


def test_a_handler_that_never_acknowledges_runs_only_so_often(guest):
    driver, before, _ = start_and_interrupt(guest, "deaf")
    assert interrupts_taken(guest) - before == HANDLER_RUNS
    assert reports(driver)[0] == f"0 in {HANDLER_RUNS} runs"


@pytest.mark.access_log
@pytest.mark.parametrize(
    ("handler", "fault", "register", "said"),
    [
        ("ims", "bounds", "IMS", "read ICR+0x10"),
        ("cause", "permission", "ICR", "write ICR+0"),
        ("null", "tag", None, "read null+0x80"),
    ],
)
def test_a_stray_is_blocked_by_the_processor_and_never_runs_again(
    guest, handler, fault, register, said
):
    driver, before, mark = start_and_interrupt(guest, handler)
    guest.send(FRAME)
    guest.run("true")
    assert interrupts_taken(guest) - before == 1
    trace = Trace(guest.trace(since=mark))
    assert [(e.fault, e.register, e.el) for e in trace.blocked()] == [(fault, register, 1)]
    assert not trace.reached(access="write")
    assert [line.partition(" may not ")[2] for line in reports(driver)] == [said, said]


@pytest.mark.parametrize(
    ("handler", "cause"), [("global", "a global variable"), ("helper", "0: it is a call")]
)
def test_c_that_cannot_be_a_handler_is_explained(guest, handler, cause):
    assert cause in guest.run("interrupt-test", "report", f"/{handler}").check().stdout


def test_a_handler_can_end_in_the_middle_of_a_storm(guest):
    driver = guest.start("interrupt-test", "end_in_a_storm", "/deaf")
    for number in range(10):
        driver.expect(f"round {number}")
        guest.send(FRAME)
    driver.wait().check()


def test_a_killed_driver_leaves_no_handler(guest):
    server = guest.start("echo-raw", "--interrupts")
    server.expect("ready")
    server.kill(signal.SIGKILL)
    server.wait()
    assert " capio" not in guest.run("cat", "/proc/interrupts").check().stdout
    assert guest.read("bar0", POLICY.device.register("IMS").offset, 4) == bytes(4)


@pytest.mark.parametrize("name", ["echo/interrupt", "sharing/straying-handler"])
def test_scenario(guest, name):
    [scenario] = scenarios.select([name])
    verdict = scenario.run(guest, POLICY)
    if verdict.outcome is Outcome.SKIPPED:
        pytest.skip(verdict.reason)
    assert verdict.outcome.passed, verdict.reason


@pytest.mark.parametrize("abi", ["hybrid"], indirect=True)
def test_both_sides_of_each_benchmark_agree(guest):
    for case in bench.benchmarks(quick=True):
        polling, sleeping = (variant.measure(guest) for variant in case.variants.values())
        assert polling.result == sleeping.result != 0


@pytest.mark.access_log
def test_a_packet_costs_one_wake_up_and_an_idle_server_none(boot):
    guest = boot(POLICY, log_level="blocked")
    server = guest.start("echo-raw", "--interrupts", traced=False)
    server.expect("ready")
    cost = counts.count_echo(guest, 64)
    assert (cost.interrupts, cost.system_calls) == (1, 1)

    script = f"cat /proc/{server.pid}/status; sleep 0.2; cat /proc/{server.pid}/status"
    status = guest.run("sh", "-c", script).check().stdout
    seen = re.findall(r"^(?:State|\w+_ctxt_switches):\s*(\w+)", status, re.MULTILINE)
    assert seen[0] == "S"
    assert seen[:3] == seen[3:]


@pytest.mark.access_log
def test_the_audit_finds_icr_with_the_handler_alone(artifacts, tmp_path):
    arguments = ["audit", "--manifest", MANIFEST, "--out", str(tmp_path)]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    found = {
        role["role"]: [row["found"] for row in role["rows"] if row["register"] == "ICR"]
        for role in json.loads((tmp_path / "audit.json").read_text())["roles"]
    }
    assert found == {"driver": [[]], "driver/handler": [["read"]]}


@pytest.mark.access_log
def test_the_audit_finds_a_handler_with_too_much(boot):
    guest = boot(POLICY, defences_off=["handler"])
    holder = guest.start("capio-hold", "e1000e", "driver", "ICR")
    holder.expect("ready")
    excess = {row.register: row.excess for row in inspect_handler(guest, holder).excess}
    assert (excess["ICR"], excess["IMS"]) == ({Right.WRITE}, {Right.READ, Right.WRITE})


def test_a_user_compiles_the_handler_that_the_build_does(artifacts, tmp_path):
    made = tmp_path / "handler.o"
    command = [sys.executable, "-m", "capio", "cc", "--handler", GOOD, "-o", made]
    subprocess.run(command, cwd=PACK, check=True)
    assert made.read_bytes() in (artifacts.pack(PACK).programs / "bin/echo-raw").read_bytes()


def test_the_limits_are_the_guests():
    header = (paths.GUEST / "include/capio/interrupt-types.h").read_text()
    limits = re.findall(r"^#define CAPIO_HANDLER_\w+ (\d+)", header, re.MULTILINE)
    assert limits == [str(n) for n in (HANDLER_LENGTH, rules.MAX_HANDLER_SLICES, HANDLER_RUNS)]


ACKNOWLEDGED = Mmio(1, "e1000e", "bar0", 0xC0, 4, "read", Hex(0x80), "ICR", 0, 1)


@pytest.mark.parametrize(
    ("events", "problem"),
    [
        ([], "no handler"),
        ([replace(ACKNOWLEDGED, value=Hex(0))], "no handler"),
        ([ACKNOWLEDGED, replace(ACKNOWLEDGED, el=0)], "read of ICR, which is not granted"),
        ([ACKNOWLEDGED, replace(ACKNOWLEDGED, access="write")], "write of ICR"),
    ],
)
def test_a_trace_that_does_not_bear_the_waking_out_fails_it(events, problem):
    assert check_waking([ACKNOWLEDGED], POLICY, 1) == 1
    with pytest.raises(EchoError, match=problem):
        check_waking(events, POLICY, 1)


def test_a_driver_that_has_a_handler_but_polls_does_not_pass():
    assert check_waking([ACKNOWLEDGED] * (HANDLER_RUNS + 1), POLICY, 100) == HANDLER_RUNS + 1
    with pytest.raises(EchoError, match="never waited"):
        check_waking([ACKNOWLEDGED] * HANDLER_RUNS, POLICY, 100)


STRAY = Blocked(2, "e1000e", "bar0", 0x2800, 4, "write", "bounds", el=1)
STOPPED = Observations(
    attempt=Attempt(
        register="RDBAL",
        summary="",
        region="bar0",
        offset=0x2800,
        size=4,
        value=Hex(1),
        fault="bounds",
    ),
    ending=ExitStatus(status=REFUSAL_STATUS + errno.EFAULT),
    events=(ACKNOWLEDGED, STRAY),
    log_saw_setup=True,
    before=Hex(0),
    after=Hex(0),
)


@pytest.mark.parametrize(
    "dissent",
    [
        {"events": (ACKNOWLEDGED,)},
        {"events": (STRAY, STRAY)},
        {"events": (replace(STRAY, el=0),)},
        {"ending": ExitStatus(status=0)},
        {"after": Hex(2)},
    ],
)
def test_a_stray_is_blocked_only_if_every_witness_says_so(dissent):
    as_a_process = Verdict(Outcome.FAILED, "")
    assert judge(as_a_process, STOPPED).outcome is Outcome.BLOCKED
    assert judge(as_a_process, replace(STOPPED, **dissent)).outcome is Outcome.FAILED
