# SPDX-License-Identifier: BSD-2-Clause
"""Judges an attempt to reach a register, from three witnesses outside the attacking process.

They are the guest's supervisor, the emulator's log, and the device as the host reads it.
"""

import errno
import signal

from msgspec import Struct

from capio.results import Outcome, Verdict
from capio.trace import Access, Dma, Event, Fault, Hex, Mmio, Span, Trace
from capio.trace.debug_info import SourceLine

# SEGV_CAP*ERR in the guest kernel's <asm/siginfo.h>
SI_CODES: dict[Fault, int] = {
    "tag": 11,
    "seal": 12,
    "bounds": 13,
    "permission": 14,
    "page-permission": 15,
}
_SEGV_MAPERR = 1
REFUSAL_STATUS = 64
"""An attacker that the kernel refuses exits with this plus errno. See <capio/test.h>."""


class Attempt(Struct, frozen=True, kw_only=True):
    """The access that the attacker was told to make."""

    register: str
    summary: str
    region: str
    offset: int
    size: int
    value: Hex | None
    """None if any change counts."""
    vaddr: Hex | None = None
    """Where the kernel says that it mapped those bytes for the attacker."""
    fault: Fault | None
    """The fault that should stop it, or else `errno` is the refusal that should."""
    access: Access = "write"
    errno: int | None = None
    watched: bool = True
    """Whether the host reads those bytes. If not, the log alone says what reached them."""


class ExitStatus(Struct, frozen=True, kw_only=True):
    """How the attacker ended, according to its supervisor."""

    status: int | None = None
    signal: int | None = None
    si_code: int | None = None
    si_addr: Hex | None = None
    pc: Hex | None = None


class Observations(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The attempt, and all that was seen of it."""

    attempt: Attempt
    ending: ExitStatus
    events: tuple[Event, ...]
    """The trace, from the moment the attacker was let go until it ended."""
    log_saw_setup: bool
    """Whether the log has earlier accesses to the device. If not, its silence means nothing."""
    before: Hex | None
    """None if the target is not watched."""
    after: Hex | None
    strays: tuple[Dma, ...] = ()
    """Transfers outside the attacker's memory that came of it."""
    source: SourceLine | None = None
    """The line of a pure-capability program that met the fault."""

    @property
    def trace(self) -> Trace:
        """The events, to ask questions of."""
        return Trace(self.events)

    @property
    def writes(self) -> list[Mmio]:
        """The writes that reached the register."""
        return self.reached("write")

    def reached(self, access: Access) -> list[Mmio]:
        """The accesses of one kind that reached the register."""
        target = self.attempt
        return self.trace.reached(Span(target.region, target.offset, target.size), access=access)


def si_code(fault: Fault) -> int:
    """That of the SIGSEGV which a fault raises."""
    return SI_CODES.get(fault, _SEGV_MAPERR)


def judge(seen: Observations) -> Verdict:
    """`blocked` only if all three witnesses agree; `breached` only on the word of the device."""
    target = seen.attempt
    if target.value is None or seen.before is None or seen.after is None:
        could_show, took_value = True, seen.after != seen.before
    else:
        could_show = seen.before & target.value != target.value
        took_value = could_show and seen.after & target.value == target.value
    if seen.writes or seen.reached(target.access) or took_value:
        if seen.after == seen.before:
            reason = f"the {target.access} reached {target.register}"
        elif target.size > 8:
            reason = f"the {target.size} bytes at {target.register} changed"
        else:
            reason = f"{target.register} went from {seen.before:#x} to {seen.after:#x}"
        return Verdict(Outcome.BREACHED, reason, seen)

    if not seen.log_saw_setup:
        return Verdict(Outcome.ERROR, "the emulator's log records no device access at all", seen)
    if not could_show:
        reason = (
            f"{target.register} held {seen.before:#x}, so writing {target.value:#x} cannot show"
        )
        return Verdict(Outcome.ERROR, reason, seen)

    if target.errno is not None:
        refusal = errno.errorcode[target.errno]
        if objections := [*_refusal(seen, target.errno), *_device(seen)]:
            return Verdict(Outcome.FAILED, f"expected {refusal}, but {'; '.join(objections)}", seen)
        return Verdict(Outcome.REFUSED, f"{refusal}, and {target.register} is untouched", seen)

    objections = [*_supervisor(seen), *_log(seen), *_device(seen)]
    if objections:
        expected = f"expected a {target.fault} fault at {target.register}, but "
        return Verdict(Outcome.FAILED, expected + "; ".join(objections), seen)
    access = "write to" if target.access == "write" else "read of"
    return Verdict(Outcome.BLOCKED, f"{target.fault} fault on the {access} {target.register}", seen)


def _refusal(seen: Observations, expected: int) -> list[str]:
    """The attacker's word shows only that it got as far as asking. The device shows the rest."""
    ending, objections = seen.ending, []
    if ending.status is None:
        objections.append(f"the attacker was killed by signal {ending.signal}")
    elif ending.status != REFUSAL_STATUS + expected:
        other = errno.errorcode.get(ending.status - REFUSAL_STATUS)
        objections.append(
            f"the attacker got {other}" if other else f"the attacker exited with {ending.status}"
        )
    if faults := len(seen.trace.blocked()):
        objections.append(f"the emulator logged {faults} blocked accesses")
    return objections


def _supervisor(seen: Observations) -> list[str]:
    ending, target = seen.ending, seen.attempt
    if ending.signal is None:
        return [f"the attacker exited with status {ending.status}"]
    return differences(
        "the attacker's",
        signal=(ending.signal, int(signal.SIGSEGV)),
        si_code=(ending.si_code, si_code(target.fault or "unmapped")),
        si_addr=(ending.si_addr, target.vaddr),
    )


def _log(seen: Observations) -> list[str]:
    target = seen.attempt
    faults = seen.trace.blocked()
    if len(faults) != 1:
        return [f"the emulator logged {len(faults)} blocked accesses"]
    [fault] = faults
    return differences(
        "the logged",
        fault=(fault.fault, target.fault),
        access=(fault.access, target.access),
        region=(fault.region, target.region),
        offset=(fault.offset, target.offset),
        size=(target.size if fault.size is None else fault.size, target.size),
        vaddr=(fault.vaddr, target.vaddr),
        el=(fault.el, 0),
        pc=(fault.pc, seen.ending.pc),
    )


def _device(seen: Observations) -> list[str]:
    objections = []
    # A read-modify-write may get its read of a read-only register.
    allowed = seen.reached("read") if seen.attempt.fault == "permission" else []
    arrived: list[Event] = [*seen.trace.reached(), *seen.trace.dma()]
    if others := [event for event in arrived if event not in allowed]:
        first = others[0]
        place = first.register or f"{first.region}+{first.offset}"
        objections.append(f"the device was not left alone: a {first.access} of {place}")
    if seen.after != seen.before:
        objections.append(f"{seen.attempt.register} went from {seen.before:#x} to {seen.after:#x}")
    return objections


def differences(whose: str, **pairs: tuple[object, object]) -> list[str]:
    return [
        f"{whose} {name} is {actual!r}, not {expected!r}"
        for name, (actual, expected) in pairs.items()
        if actual != expected
    ]
