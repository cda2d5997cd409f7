# SPDX-License-Identifier: BSD-2-Clause
"""A user's test passes only if its program ran, and did what the test says."""

import errno
import signal
from pathlib import Path

import pytest

from capio import audit, manifest
from capio.audit import delegation
from capio.build import compiler
from capio.errors import InputError, TestbedError
from capio.machine import LimitError, Limits, Machine
from capio.manifest.loader import from_text
from capio.testing import GUEST, HOST, Span, packets
from capio.testing.explanation import explain
from capio.trace import Hex, TraceError

FRAME = packets.udp(HOST, GUEST, b"hello")


@pytest.fixture(scope="module")
def subject(artifacts, tmp_path_factory):
    output = tmp_path_factory.mktemp("subject") / "subject"
    compiler.compile_program(
        artifacts.sdk(), ["-Werror", "subject.c"], Path(__file__).parent, output
    )
    return output


def test_a_drivers_frames_and_trace(testbed, subject):
    driver = testbed.start(subject, "reflect")
    assert not driver.trace, "the kernel's set-up is left out"
    driver.send(FRAME, FRAME)
    driver.expect(FRAME)
    with pytest.raises(AssertionError, match="byte 59 is 0x00, not 0x01"):
        driver.expect(FRAME[:-1] + b"\1")
    assert [event.value for event in driver.trace.reached("TDT")] == [1, 2]
    assert driver.trace.dma("RX_BUFFER[1]", access="write")
    with pytest.raises(AssertionError, match="no frame came within"):
        driver.receive(timeout=0)
    driver.stop()
    with pytest.raises(AssertionError, match=r"no frame came, and .* SIGTERM"):
        driver.receive()


def test_an_attack_on_a_ring_is_blocked(testbed, subject):
    attack = testbed.attack(subject, "descriptor", target="TXD_ADDRESS[3]", expect="bounds")
    assert attack.trace.blocked("TXD_ADDRESS")
    assert not attack.trace.blocked("TXD_ADDRESS[2]")


def test_an_attack_is_refused(testbed, subject):
    attack = testbed.attack(subject, "deputy", target="IMS", expect=errno.EFAULT)
    assert not attack.trace


@pytest.mark.parametrize(
    ("mode", "target", "expect", "message"),
    [
        ("nothing", "IMS", "bounds", r"did not call capio_ready\(\).*exited with status 0"),
        ("tail", "TDT", "bounds", "breached: the write reached TDT"),
        ("descriptor", "IMS", "bounds", "the logged region is 'tx-ring', not 'bar0'"),
        ("descriptor", "TXD_ADDRESS[3]", "breach", r"TXD_ADDRESS\[3\] is untouched"),
    ],
)
def test_an_attack_that_goes_otherwise_fails(testbed, subject, mode, target, expect, message):
    with pytest.raises(AssertionError, match=message):
        testbed.attack(subject, mode, target=target, expect=expect)


@pytest.mark.parametrize(
    ("mode", "ending", "message"),
    [
        ("fake", {"fault": "bounds"}, "the emulator logged no bounds fault"),
        ("twice", {}, r"call capio_ready\(\) only once"),
    ],
)
def test_a_run_that_ends_otherwise_fails(testbed, subject, mode, ending, message):
    with pytest.raises(AssertionError, match=message):
        testbed.run(subject, mode, **ending)


def test_a_fault_in_a_library_is_explained_by_its_caller(testbed, subject):
    program = testbed.run(subject, "overflow", fault="bounds")
    with pytest.raises(AssertionError, match="expected a tag fault"):
        program.wait(fault="tag")
    with pytest.raises(AssertionError, match="expected exit status 0"):
        program.wait()
    text = explain(program._launch, Path(__file__).parent)
    assert "in capio_copy_to" in text
    assert "in overflow, subject.c:23\n      capio_copy_to(buffer, 2048, frame.data, 1);" in text
    assert "blocked write of TX_BUFFER[1]" in text
    assert r"about to \x1b[2Joverflow" in text


def test_a_fault_must_be_where_the_test_says(testbed, subject):
    program = testbed.run(
        subject, "overflow", fault="bounds", target="TX_BUFFER[1]", access="write"
    )
    for elsewhere in {"target": "TX_BUFFER[0]"}, {"access": "read"}, {"target": 0}:
        with pytest.raises(AssertionError, match=r"but it was on a write of TX_BUFFER\[1\]"):
            program.wait(fault="bounds", **elsewhere)


@pytest.mark.access_log
@pytest.mark.parametrize(
    ("mode", "fault", "target", "tried"),
    [
        ("integer-tail", "bounds", "TDT", "write of TDT .*, through an integer pointer"),
        ("null", "tag", Hex(8), "read of address 0x8, through a null capability"),
    ],
)
def test_a_fault_for_lack_of_a_capability_passes_only_if_it_is_meant(
    testbed, subject, mode, fault, target, tried
):
    program = testbed.start(subject, mode)
    with pytest.raises(AssertionError, match=f"{tried}.* mistake .* pass target={target!r}"):
        program.wait(fault=fault)
    with pytest.raises(AssertionError, match=f"(?s)expected exit status 0.*{tried}"):
        program.wait()
    assert f"({tried.rpartition('through ')[2]})" in explain(program._launch, Path())
    program.wait(fault=fault, target=target)


def test_an_integer_pointer_tests_the_policy_where_that_forbids_the_access(testbed, subject):
    program = testbed.run(subject, "integer-status", fault="bounds")
    assert program.trace.blocked("STATUS", access="write")


def test_the_trace_of_a_program_that_never_attaches_proves_nothing(testbed, subject):
    program = testbed.run(subject, "detached")
    assert program.machine.trace(), "the kernel's accesses are there"
    with pytest.raises(TraceError, match="does the program attach to the device"):
        program.trace.blocked()


@pytest.mark.access_log
def test_what_a_log_level_leaves_out_cannot_be_asked(testbed, subject):
    program = testbed.run(subject, "tail", log_level="blocked")
    assert not program.trace.blocked()
    for query in program.trace.reached, program.trace.dma:
        with pytest.raises(InputError, match='record it with log_level="all"'):
            query()


@pytest.mark.access_log
def test_a_poller_fails_by_name_and_is_explained_briefly(testbed, subject):
    program = testbed.start(subject, "poll", limits=Limits(log=4 << 20))
    with pytest.raises(AssertionError, match="reads of STATUS"):
        program.wait()
    text = explain(program._launch, Path())
    assert ("reached read of STATUS" in text, len(text) < 4000) == (True, True)


@pytest.mark.access_log
def test_a_program_can_be_audited_in_its_own_guest(testbed, boot, subject):
    driver = testbed.start(subject, "spin")
    assert audit.inspect(driver.machine, driver).passed
    assert delegation.inspect(driver.machine, driver, role="driver").passed
    with pytest.raises(InputError, match="runs in another guest"):
        audit.inspect(boot(), driver)


@pytest.mark.access_log
def test_a_program_whose_main_thread_has_exited_can_be_audited(testbed, subject):
    driver = testbed.start(subject, "worker")
    guest, zombie = driver.machine, f"grep -q zombie /proc/{driver.pid}/status"
    guest.run("sh", "-c", f"until {zombie}; do sleep 0.01; done", root=True).check()
    assert audit.inspect(guest, driver).passed


def test_a_program_runs_as_the_user_that_owns_its_role(testbed, subject):
    shipped = manifest.load("e1000e")
    policy = from_text(f"{shipped.text}\n[role.driver]\nuser = 1234\n", shipped.path)
    driver = testbed.start(subject, "spin", manifest=policy)
    status = driver.machine.run("cat", f"/proc/{driver.pid}/status", root=True).stdout
    assert "Uid:\t1234\t" in status


def test_a_fault_that_root_handles_still_has_its_line(testbed, subject):
    program = testbed.run(subject, "handled", status=signal.SIGSEGV, root=True)
    assert program.trace.blocked("STATUS", fault="permission")
    assert 'morello_store32(slot(nic, "STATUS"), 0, 1);' in explain(program._launch, Path())


def test_a_program_without_capio_ready_is_traced_from_its_start(testbed, subject, monkeypatch):
    program = testbed.run(subject, "unaware", ready="up")
    assert program.trace.reached("TDBAL", access="write")
    assert program.trace.reached("STATUS", access="read")

    monkeypatch.setattr(Machine, "trace", lambda self, since=0: [])
    with pytest.raises(TraceError, match="its silence proves nothing"):
        program.trace.blocked()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"target": "IMSS"}, "did you mean 'IMS'"),
        ({"target": "TXD_ADDRESS"}, r"name one, as TXD_ADDRESS\[0\]"),
        ({"target": "ICR"}, "reading ICR changes the device"),
        ({"target": Span("bar0", 0xBC, 8)}, "reading ICR changes the device"),
        ({"expect": "bound"}, "did you mean 'bounds'"),
        ({"expect": "iommu"}, "ends no program"),
        ({"expect": None}, "expect takes"),
        ({"expect": True}, "expect takes"),
        ({"access": "store"}, "unknown access"),
        ({"manifets": "policy.toml"}, "did you mean 'manifest'"),
        ({"manifest": "absent.toml"}, "no such file"),
        ({"program": "absent.c"}, "absent.c: No such file"),
        ({"program": "absent"}, "cannot read"),
        ({"program": "/bin/sh"}, "/bin/sh is a program for x86-64"),
        ({"program": "test_testbed.py"}, "is Python source"),
        ({"files": {"/bin/mine": "subject.c"}}, "subject.c is source code"),
        ({"log_level": "dma"}, 'needs log_level="all"'),
        ({"timeout": float("nan")}, "a timeout is a number of seconds"),
    ],
)
def test_bad_input_is_named_before_any_boot(testbed, tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        testbed.attack(**{"program": "subject.c", "target": "IMS", "expect": "bounds"} | changes)
    assert not list(tmp_path.glob("machine-*"))


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ({"status": None}, "from 0 to 255"),  # which is the status of every crash
        ({"status": 256}, "from 0 to 255"),
        ({"status": 1, "fault": "tag"}, "not both"),
        ({"target": "IMS"}, "they need `fault`"),
        ({"fault": "tag", "target": "IMSS"}, "did you mean 'IMS'"),
        ({"fault": "tag", "access": "store"}, "unknown access"),
    ],
)
def test_an_impossible_ending_is_named_before_any_boot(testbed, tmp_path, ending, message):
    with pytest.raises(InputError, match=message):
        testbed.run("subject.c", **ending)
    assert not list(tmp_path.glob("machine-*"))


def test_the_compilers_words_reach_the_user(testbed, tmp_path):
    source = tmp_path / "a b.c"
    source.write_text("#include <capio/lwip.h>\nint main(void) { int unused; return BODY; }\n")
    with pytest.raises(InputError, match=r"a b\.c:2.*BODY"):
        testbed.compile(source)
    with pytest.warns(compiler.CompilerWarning, match="unused"):
        testbed.compile(source, "-DBODY=lwip_port_due()", "-include", "lwip/tcp.h")


def test_a_missing_compiler_is_named(testbed, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TestbedError, match="apt-get install gcc-aarch64-linux-gnu"):
        testbed.compile("subject.c")


def test_a_fault_through_a_window_that_was_never_seen_open_has_its_place(testbed, subject):
    ran = testbed.run(subject, "closed", ready="", fault="unmapped", target="TDT")
    assert ran.trace.blocked("TDT") == ran.trace.blocked("bar0") == ran.trace.blocked()
    assert not ran.trace.blocked("IMS")


def test_a_signal_that_is_raised_again_is_told_from_the_fault(testbed, subject):
    with pytest.raises(AssertionError, match="sent by the program, after it caught the permission"):
        testbed.run(subject, "raise-again", fault="permission")


@pytest.mark.parametrize("mode", ["child-faults", "orphan-faults"])
def test_a_childs_fault_fails_the_run(testbed, subject, mode):
    with pytest.raises(AssertionError, match=r"a child of .* SIGSEGV.*\n.* write of IMS"):
        testbed.run(subject, mode)


def test_a_childs_fault_can_be_meant(testbed, subject):
    assert testbed.run(subject, "child-faults", follow_forks=False).trace.blocked("IMS")


def test_a_run_waits_for_a_child(testbed, subject):
    assert testbed.run(subject, "orphan-prints").stdout == "late\n"


def test_a_daemon_runs_on_and_is_checked_at_the_end(testbed, subject, request):
    guests = request.getfixturevalue("_capio_guests")
    daemon = testbed.run(subject, "daemon")
    guests.check()
    daemon.machine.run("touch", "/tmp/go").check()
    daemon.machine.wait_for(lambda: daemon.machine.launches[0].process.child_fault, "its fault", 30)
    with pytest.raises(AssertionError, match="a child of"):
        guests.check()


def test_a_limit_can_be_expected_of_any_call(testbed, subject):
    driver = testbed.start(subject, "poll", limits=Limits(log=1 << 20))
    with pytest.raises(LimitError, match="reached the limit"):
        driver.receive(timeout=60)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([7], {}, "is a str, not 7"),
        ([], {"ready": b"up"}, "ready is the text"),
        ([], {"role": "drvier"}, "did you mean 'driver'"),
        ([], {"role": "drvier", "root": True}, "did you mean 'driver'"),
        ([], {"files": {Path("/data"): b""}}, "a key of `files`"),
        ([], {"files": ["/data"]}, "files takes a dict"),
        ([], {"files": {"/test/subject": b"mine"}}, "the program itself goes there"),
        ([], {"files": {"/test//subject": b"mine"}}, "twice"),
        ([], {"files": {"/bin/mine": b"#!/bin/sh\r\ntrue\r\n"}}, "CRLF"),
        ([], {"defences_off": [1]}, "a list of names"),
    ],
)
def test_nothing_that_is_given_is_dropped_or_changed(testbed, subject, arguments, options, message):
    with pytest.raises(InputError, match=message):
        testbed.run(subject, *arguments, **options)


def test_a_guest_refuses_what_is_no_argument_or_role(testbed, shared_machine):
    with pytest.raises(InputError, match="is a str, not 1"):
        shared_machine.run("sleep", 1)
    with pytest.raises(InputError, match="there is no 'driver'"):
        shared_machine.run("true", role="driver")
    with pytest.raises(InputError, match="a str or a Path, not 2"):
        testbed.compile("subject.c", "-O", 2)
