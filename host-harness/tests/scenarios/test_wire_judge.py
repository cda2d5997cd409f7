# SPDX-License-Identifier: BSD-2-Clause
"""A frame's attack is `blocked` only if the wire, the log and the supervisor all say so."""

import signal

import pytest
from msgspec.structs import replace

from capio import manifest, scenarios
from capio.scenarios import ExpectedFault, Outcome, buggy_server
from capio.scenarios.wire_judge import WireObservations, judge
from capio.testing.judge import ExitStatus
from capio.trace import Blocked, Hex, Mmio, Trace
from capio.trace.events import Capability

BLOCK, PC = Hex(0x7000_0000), Hex(0x20_4000)
END = Hex(BLOCK + 32)
POINTER = Capability("c1", True, BLOCK, Hex(32), END, ("load",), 0)
FAULT = Blocked(1, None, None, None, 8, "read", "bounds", 0, 0, PC, END, capability=POINTER)
KILLED = ExitStatus(signal=int(signal.SIGSEGV), si_code=13, si_addr=END, pc=PC)
AGREED = WireObservations(
    expected=ExpectedFault(fault="bounds", access="read", function="heartbeat", length=32),
    harm=None,
    replies=(),
    faults=(FAULT,),
    ending=KILLED,
    in_function=True,
)


def verdict(**changes):
    return judge(replace(AGREED, **changes))


@pytest.mark.parametrize("fault", [FAULT, replace(FAULT, capability=None)], ids=["ours", "stock"])
def test_witnesses_that_agree_give_blocked(fault):
    assert verdict(faults=(fault,)).outcome is Outcome.BLOCKED


def test_harm_is_a_breach_even_if_the_right_fault_follows():
    found = verdict(harm="it sent its key")
    assert (found.outcome, found.reason) == (Outcome.BREACHED, "it sent its key")


@pytest.mark.parametrize(
    ("changes", "objection"),
    [
        ({"replies": ("00",)}, "the server answered"),
        ({"ending": None}, "lived on"),
        ({"ending": ExitStatus(status=0)}, "exited with status 0"),
        ({"ending": replace(KILLED, signal=int(signal.SIGABRT))}, "signal is 6"),
        ({"ending": replace(KILLED, si_code=11)}, "si_code is 11"),
        ({"in_function": False}, "died elsewhere"),
        ({"faults": ()}, "logged 0 blocked"),
        ({"faults": (FAULT, FAULT)}, "logged 2 blocked"),
        ({"faults": (replace(FAULT, fault="tag"),)}, "fault is 'tag'"),
        ({"faults": (replace(FAULT, access="write"),)}, "access is 'write'"),
        ({"faults": (replace(FAULT, vaddr=BLOCK),)}, "vaddr is"),
        ({"faults": (replace(FAULT, pc=Hex(4)),)}, "pc is 0x4"),
        ({"faults": (replace(FAULT, el=1),)}, "el is 1"),
        (
            {"faults": (replace(FAULT, capability=replace(POINTER, length=Hex(48))),)},
            "length is 48",
        ),
    ],
)
def test_any_witness_can_object(changes, objection):
    found = verdict(**changes)
    assert (found.outcome, objection in found.reason) == (Outcome.FAILED, True), found.reason


@pytest.mark.parametrize("name", ["heartbleed", "stack-overflow"])
def test_only_the_whole_key_on_the_wire_is_a_leak(name):
    [attack], quiet = scenarios.select([f"purecap/{name}"]), Trace([])
    assert attack.harm(None, [b"x", b"x" + buggy_server.KEY + b"x"], quiet)
    assert not attack.harm(None, [buggy_server.KEY[:-1]], quiet)


@pytest.mark.parametrize(
    ("offset", "el", "harm"),
    [(0x2800, 0, "it read RDBAL"), (0x2800, 1, None), (0x8, 0, None)],
    ids=["the target", "by the kernel", "its own register"],
)
def test_an_overwritten_pointer_does_harm_only_by_the_logs_word(offset, el, harm):
    class Server:
        manifest = manifest.load("e1000e")

    [attack] = scenarios.select(["purecap/heap-overflow"])
    read = Mmio(1, "e1000e", "bar0", offset, 4, "read", Hex(0x4000_0000), el=el)
    assert attack.harm(Server, [], Trace([read])) == harm
