# SPDX-License-Identifier: BSD-2-Clause
"""The state of a user's program in a guest. None of this is for users."""

import math
import signal
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from capio.build.executable import abi_of
from capio.errors import InputError
from capio.machine import DeadlineError, Machine, ProgramError, Result
from capio.trace import Blocked, Event, listing

__tracebackhide__ = True

# A daemon never ends, nor does a child that waits for its held parent to go.
_CHILDREN_SECONDS = 3


class Launch:
    """A program that has been started. It is held at its exit, so that the evidence stays."""

    _ADVICE = "\nIf that is meant, pass follow_forks=False"

    def __init__(
        self,
        machine: Machine,
        executable: Path,
        argv: list[str],
        follow_forks: bool = True,
        **who: Any,
    ) -> None:
        """`who` is the `root`, `role` or `user` of `Machine.start`."""
        self.machine = machine
        self.executable = executable
        self.abi = abi_of(executable.read_bytes())
        self.start = self._now()
        """The number of events before it started."""
        self.mark = self.start
        """Where its trace begins."""
        self.process = machine.start(*argv, hold=True, follow_forks=follow_forks, **who)
        self.judged = False
        """Whether the test has been told how it ended."""
        self.watches_children = follow_forks
        """Until the test has been told of a child's fault."""

    def await_ready(self, text: str | None, timeout: float) -> None:
        """Wait until it prints `text`, or else until it stops in capio_ready()."""
        try:
            if text is None:
                self.process.wait_stopped(timeout)
                self.mark = self._now()
            else:
                self.process.expect(text, timeout)
        except (ProgramError, DeadlineError):
            self.judged, self.watches_children = True, False
            step = "call capio_ready()" if text is None else f"print and flush {text!r}"
            if self.process.result:
                why = f": {self.outcome()}"
            else:
                why = f" within {timeout:g} s{self.machine.polling()}"
            raise ProgramError(f"the program did not {step}{why}") from None

    def await_end(self, timeout: float) -> Result:
        """How it ended, for the caller to judge."""
        process = self.process
        check_timeout(timeout)
        self.machine.wait_for(lambda: not process.running, f"`{process.command}` to end", timeout)
        self.judged = True
        if process.result is None:
            raise ProgramError(f"`{process.command}` has stopped: call capio_ready() only once")
        return process.result

    def check_children(self, timeout: float = 0) -> None:
        """Give what it forked a while to end. Raise ProgramError if a fault has killed any."""
        process = self.process
        if not self.watches_children:
            return
        self.machine.serve(
            lambda: process.alone or process.child_fault,
            f"the children of `{process.command}` to end",
            min(timeout, _CHILDREN_SECONDS),
        )
        if child := process.child_fault:
            self.watches_children = False
            raise ProgramError(f"a child of {child}{self._cause(child)}{self._ADVICE}")

    def fatal_fault(self) -> Blocked | None:
        """The log's record of the access that killed it, if one did."""
        machine, result = self.machine, self.process.result
        quick = fatal_among(machine.last_events(), result) if machine.flooded else None
        return quick or fatal_among(machine.events(self.mark), result)

    def outcome(self) -> str:
        """How it ended, with the access that killed it. This works on a failed machine too."""
        return f"{self.process.result}{self._cause(self.process.result)}"

    def _cause(self, result: Result | None) -> str:
        if not result or not (fault := fatal_among(self.machine.last_events(), result)):
            return ""
        if result.si_addr is None:  # which the kernel gives with every fault
            return (
                f"\nThat signal was sent by the program, after it caught the {fault.fault} fault "
                f"on {listing.tried(fault)}. To die of the fault itself, a handler must restore "
                "SIG_DFL and return, without raise()"
            )
        return cause(fault, with_capability=self.abi == "purecap")

    def _now(self) -> int:
        return 0 if self.machine.config.log_level == "none" else self.machine.mark()


def cause(fault: Blocked | None, *, with_capability: bool = False) -> str:
    """A further line for a failure's message, and perhaps one with the bounds that were broken."""
    if fault is None:
        return ""
    through = f"\n  {listing.attempt(fault)}" if with_capability and fault.capability else ""
    return f"\nThe {fault.fault} fault was on {listing.tried(fault)}{through}"


def fatal_among(events: Iterable[Event], result: Result | None) -> Blocked | None:
    """The last of these events that is the fault of which a program died."""
    found = None
    if result and result.signal == signal.SIGSEGV:
        for event in events:
            if isinstance(event, Blocked) and event.pc == result.pc:
                found = event
    return found


def check_timeout(timeout: float) -> None:
    """Raise InputError for a timeout that could never expire, or be kept."""
    if not isinstance(timeout, int | float) or math.isnan(timeout) or timeout < 0:
        raise InputError(f"a timeout is a number of seconds, not {timeout!r}")
