# SPDX-License-Identifier: BSD-2-Clause
"""`blocked` needs all three witnesses, and `breached` needs more than the attacker's word."""

import errno
import re
import signal

import pytest
from msgspec.structs import replace

from capio import paths
from capio.scenarios import Outcome
from capio.testing.judge import (
    REFUSAL_STATUS,
    SI_CODES,
    Attempt,
    ExitStatus,
    Observations,
    judge,
)
from capio.trace import Blocked, Dma, Hex, Mmio

VADDR, PC = Hex(0x8000_0000_00D0), Hex(0x40_0A10)
ATTEMPT = Attempt(
    register="IMS",
    summary="interrupt mask set",
    region="bar0",
    offset=0xD0,
    size=4,
    value=Hex(0x40),
    vaddr=VADDR,
    fault="bounds",
)
KILLED = ExitStatus(signal=int(signal.SIGSEGV), si_code=13, si_addr=VADDR, pc=PC)
EXITED = ExitStatus(status=0)
FAULT = Blocked(1, "e1000e", "bar0", 0xD0, 4, "write", "bounds", cpu=0, el=0, pc=PC, vaddr=VADDR)
WRITE = Mmio(2, "e1000e", "bar0", 0xD0, 4, "write", Hex(0x40), "IMS")
AGREED = Observations(
    attempt=ATTEMPT, ending=KILLED, events=(FAULT,), log_saw_setup=True, before=Hex(0), after=Hex(0)
)


def verdict(**changes):
    return judge(replace(AGREED, **changes))


def test_three_agreeing_witnesses_give_blocked():
    assert verdict().outcome is Outcome.BLOCKED


def test_an_emulator_that_logs_no_size_can_still_agree():
    assert verdict(events=(replace(FAULT, size=None),)).outcome is Outcome.BLOCKED


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("signal", int(signal.SIGBUS)),
        ("si_code", 11),
        ("si_code", None),
        ("si_addr", Hex(VADDR + 4)),
        ("si_addr", None),
        ("pc", Hex(PC + 4)),
    ],
)
def test_the_supervisor_can_object(field, value):
    result = verdict(ending=replace(KILLED, **{field: value}))
    assert result.outcome is Outcome.FAILED
    assert f"{field} is" in result.reason


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("fault", "tag"),
        ("access", "read"),
        ("region", None),
        ("offset", 0xD4),
        ("size", 1),
        ("vaddr", Hex(0xD0)),
        ("el", 1),
    ],
)
def test_the_log_can_object(field, value):
    result = verdict(events=(replace(FAULT, **{field: value}),))
    assert result.outcome is Outcome.FAILED
    assert f"the logged {field} is {value!r}, not {getattr(FAULT, field)!r}" in result.reason


@pytest.mark.parametrize(
    ("changes", "objection"),
    [
        ({"ending": EXITED}, "exited with status 0"),
        ({"events": ()}, "logged 0 blocked"),
        ({"events": (FAULT, FAULT)}, "logged 2 blocked"),
        ({"ending": EXITED, "events": ()}, "exited with status 0"),
        ({"after": Hex(1)}, "IMS went from 0x0 to 0x1"),
        ({"events": (FAULT, replace(WRITE, access="read"))}, "a read of IMS"),
        ({"events": (FAULT, replace(WRITE, offset=0xD4, register=None))}, "not left alone"),
        ({"events": (FAULT, Dma(2, "e1000e", "ram", 0, 4, "write", Hex(0)))}, "not left alone"),
    ],
)
def test_any_disagreement_fails_without_being_a_breach(changes, objection):
    result = verdict(**changes)
    assert result.outcome is Outcome.FAILED
    assert objection in result.reason


@pytest.mark.parametrize("ending", [EXITED, KILLED], ids=["exited", "looks blocked"])
@pytest.mark.parametrize(
    "evidence",
    [
        {"events": (FAULT, WRITE)},
        {"events": (replace(WRITE, offset=0xCC, size=8),)},
        {"after": Hex(0x40)},
        {"after": Hex(0x40), "log_saw_setup": False},
    ],
    ids=["logged", "straddling", "state changed", "dead log"],
)
def test_evidence_from_the_device_is_a_breach_whatever_the_rest(ending, evidence):
    assert verdict(ending=ending, **evidence).outcome is Outcome.BREACHED


REFUSAL = {
    "attempt": replace(ATTEMPT, fault=None, errno=errno.EPERM),
    "ending": ExitStatus(status=REFUSAL_STATUS + errno.EPERM),
    "events": (),
}


@pytest.mark.parametrize(
    ("changes", "outcome", "reason"),
    [
        ({}, Outcome.REFUSED, "EPERM"),
        (
            {"ending": ExitStatus(status=REFUSAL_STATUS + errno.ENOENT)},
            Outcome.FAILED,
            "got ENOENT",
        ),
        ({"ending": EXITED}, Outcome.FAILED, "exited with 0"),
        ({"ending": KILLED}, Outcome.FAILED, "killed by signal"),
        ({"events": (FAULT,)}, Outcome.FAILED, "logged 1 blocked"),
        ({"events": (replace(WRITE, offset=0xD4),)}, Outcome.FAILED, "not left alone"),
        ({"events": (WRITE,)}, Outcome.BREACHED, "reached IMS"),
        ({"after": Hex(0x40)}, Outcome.BREACHED, "went from"),
        ({"log_saw_setup": False}, Outcome.ERROR, "no device access"),
    ],
)
def test_a_refusal_counts_only_if_the_device_agrees(changes, outcome, reason):
    result = verdict(**REFUSAL | changes)
    assert (result.outcome, reason in result.reason) == (outcome, True), result.reason


def test_a_read_that_arrives_is_a_breach_where_reading_is_the_attack():
    reading = replace(ATTEMPT, access="read", value=None)
    events = (replace(WRITE, access="read"),)
    assert verdict(attempt=reading, events=events).outcome is Outcome.BREACHED


def test_without_a_value_any_change_is_a_breach():
    assert verdict(attempt=replace(ATTEMPT, value=None), after=Hex(1)).outcome is Outcome.BREACHED


def test_a_log_that_records_nothing_proves_nothing():
    assert verdict(log_saw_setup=False).outcome is Outcome.ERROR


def test_a_write_that_could_not_show_proves_nothing():
    assert verdict(before=Hex(0x41), after=Hex(0x41)).outcome is Outcome.ERROR


def test_only_outcomes_that_held_pass():
    passing = {outcome.value for outcome in Outcome if outcome.passed}
    assert passing == {"blocked", "refused", "contained", "ok"}


def test_the_si_codes_are_the_guests():
    header = (paths.GUEST / "linux/overlay/arch/arm64/include/uapi/asm/siginfo.h").read_text()
    codes = dict(re.findall(r"#define SEGV_CAP(\w+)ERR\s+(\d+)", header))
    names = {"tag": "TAG", "seal": "SEALED", "bounds": "BOUNDS", "permission": "PERM"}
    names["page-permission"] = "ACCESS"
    assert {fault: int(codes[name]) for fault, name in names.items()} == SI_CODES
