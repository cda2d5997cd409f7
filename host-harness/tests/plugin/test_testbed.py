# SPDX-License-Identifier: BSD-2-Clause
"""A user's test passes only if its program ran, and did what the test says."""

import errno
import signal
from pathlib import Path

import pytest

from capio.build import compiler
from capio.errors import InputError, TestbedError
from capio.machine import Machine
from capio.testing import GUEST, HOST, Span, packets
from capio.testing.explanation import explain
from capio.testing.testbed import CompilerWarning
from capio.trace import TraceError

FRAME = packets.udp(HOST, GUEST, b"hello")


@pytest.fixture(scope="module")
def subject(artifacts, tmp_path_factory):
    output = tmp_path_factory.mktemp("subject") / "subject"
    compiler.compile_program(artifacts.sdk, ["-Werror", "subject.c"], Path(__file__).parent, output)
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
    assert "in overflow, subject.c:21\n      capio_copy_to(buffer, 2048, frame.data, 1);" in text
    assert "blocked write of TX_BUFFER[1]" in text
    assert r"about to \x1b[2Joverflow" in text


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
        ({"program": "/bin/sh"}, "nor an AArch64 executable"),
    ],
)
def test_bad_input_is_named_before_any_boot(testbed, tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        testbed.attack(**{"program": "subject.c", "target": "IMS", "expect": "bounds"} | changes)
    assert not list(tmp_path.glob("machine-*"))


def test_the_compilers_words_reach_the_user(testbed, tmp_path):
    source = tmp_path / "a b.c"
    source.write_text("#include <capio/lwip.h>\nint main(void) { int unused; return BODY; }\n")
    with pytest.raises(InputError, match=r"a b\.c:2.*BODY"):
        testbed.compile(source)
    with pytest.warns(CompilerWarning, match="unused"):
        testbed.compile(source, "-DBODY=lwip_port_due()", "-include", "lwip/tcp.h")


def test_a_missing_compiler_is_named(testbed, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TestbedError, match="apt-get install gcc-aarch64-linux-gnu"):
        testbed.compile("subject.c")
