# SPDX-License-Identifier: BSD-2-Clause
"""Judges what a frame did to a server, from the wire, the emulator's log and the supervisor."""

import signal

from msgspec import Struct

from capio.results import Outcome, Verdict
from capio.testing.judge import ExitStatus, differences, si_code
from capio.trace import Access, Blocked, Fault
from capio.trace.debug_info import SourceLine


class ExpectedFault(Struct, frozen=True, kw_only=True):
    """What should stop a bug in pure-capability code."""

    fault: Fault
    access: Access
    function: str
    """The server's function in which it happens, or in the C library's that this has called."""
    length: int | None = None
    """Of a bounds fault: the size of the object, which the capability must have too."""


class WireObservations(Struct, frozen=True, kw_only=True):
    """All that was seen after the hostile frame."""

    expected: ExpectedFault
    harm: str | None
    """What the wire or the log shows that the attacker gained."""
    replies: tuple[str, ...]
    """The frames that the server sent, in hex."""
    faults: tuple[Blocked, ...]
    ending: ExitStatus | None
    """None if the server lived on."""
    in_function: bool
    """Whether it died in the expected function."""
    source: SourceLine | None = None


def judge(seen: WireObservations) -> Verdict:
    """`blocked` only if the wire is silent, and the log and the supervisor agree on the fault."""
    if seen.harm:
        return Verdict(Outcome.BREACHED, seen.harm, seen)
    due = seen.expected
    what = f"{due.fault} fault on a {due.access} in {due.function}()"
    objections = _of_the_fault(seen) + ["the server answered"] * bool(seen.replies)
    if objections:
        return Verdict(Outcome.FAILED, f"expected a {what}, but {'; '.join(objections)}", seen)
    return Verdict(Outcome.BLOCKED, f"{what}, and nothing was sent", seen)


def _of_the_fault(seen: WireObservations) -> list[str]:
    due, ending = seen.expected, seen.ending
    if ending is None:
        return ["the server lived on"]
    if ending.signal is None:
        return [f"the server exited with status {ending.status}"]
    objections = differences(
        "the server's",
        signal=(ending.signal, int(signal.SIGSEGV)),
        si_code=(ending.si_code, si_code(due.fault)),
    )
    objections += ["it died elsewhere"] * (not seen.in_function)
    if len(seen.faults) != 1:
        return [*objections, f"the emulator logged {len(seen.faults)} blocked accesses"]
    [fault] = seen.faults
    # QEMU-CHERI does not log the capability.
    length = int(fault.capability.length) if fault.capability and due.length else due.length
    return objections + differences(
        "the logged",
        fault=(fault.fault, due.fault),
        access=(fault.access, due.access),
        length=(length, due.length),
        vaddr=(fault.vaddr, ending.si_addr),
        el=(fault.el, 0),
        pc=(fault.pc, ending.pc),
    )
