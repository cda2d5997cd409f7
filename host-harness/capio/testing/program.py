# SPDX-License-Identifier: BSD-2-Clause
"""A user's program in a guest of its own."""

import signal
import time
from collections.abc import Sequence
from typing import SupportsBytes

from capio.errors import InputError
from capio.machine import ProgramError, Result
from capio.machine.process import TIMEOUT
from capio.network import packets
from capio.testing.ending import ExpectedEnding
from capio.testing.errors import public
from capio.testing.launch import Launch, check_timeout
from capio.trace import Access, Event, Fault, Mmio, Span, Trace, TraceError

__tracebackhide__ = True

_POLL_SECONDS = 0.1
_SHOWN_BYTES = 64


class Program:
    """What `Testbed.run`, `start` and `attack` give. It lasts until the end of the test."""

    def __init__(self, launch: Launch, *, witnessed: bool = False) -> None:
        """`witnessed` says that the judge of attacks has found an attempt on the device."""
        self.machine = launch.machine
        """The guest, for all that this class does not offer."""
        self.executable = launch.executable
        """On the host, with its debug information."""
        self.pid = launch.process.pid
        """In the guest."""
        self.command = launch.process.command
        self._launch = launch
        self._witnessed = witnessed

    @property
    def stdout(self) -> str:
        """The standard output so far."""
        return self._launch.process.stdout

    @property
    def result(self) -> Result | None:
        """How it ended, or None while it runs."""
        return self._launch.process.result

    @property
    @public
    def trace(self) -> Trace:
        """All events from `capio_ready()` until now."""
        machine = self.machine
        everything = machine.trace()
        if not (self._witnessed or self._has_used_device(everything)):
            raise TraceError(
                f"the emulator's log records no device access at all since `{self.command}` "
                "started, so its silence proves nothing: does the program attach to the device?"
            )
        events, config = everything[self._launch.mark :], machine.config
        stock = not machine.emulator.has_access_log
        return Trace(events, config.manifest, stock=stock, log_level=config.log_level)

    @public
    def send(self, *frames: SupportsBytes) -> None:
        """Put Ethernet frames on the wire. Scapy's packets will do."""
        self.machine.send(*map(_frame, frames))

    @public
    def receive(self, timeout: float = 10) -> bytes:
        """The guest's next frame. Fails if none comes in time, or the program ends first."""
        check_timeout(timeout)
        deadline = time.monotonic() + timeout
        while True:
            ended = self.result
            if (frame := self.machine.poll(_POLL_SECONDS)) is not None:
                return frame
            if ended:
                raise ProgramError(f"no frame came, and {ended}")
            if time.monotonic() > deadline:
                self.machine.run("true")  # a hung guest is the testbed's failure
                raise self.machine.overdue(f"no frame came within {timeout:g} s")

    @public
    def expect(self, frame: SupportsBytes, timeout: float = 10) -> None:
        """Fail unless the guest's next frame is this one. Both are padded to 60 bytes."""
        wanted, got = (
            data.ljust(packets.MIN_FRAME, b"\0") for data in (_frame(frame), self.receive(timeout))
        )
        if problem := packets.mismatch(got, wanted):
            raise ProgramError(
                f"the frame is wrong: {problem}\nexpected {_dump(wanted)}\nreceived {_dump(got)}"
            )

    @public
    def wait(
        self,
        *,
        status: int = 0,
        fault: Fault | None = None,
        target: str | Span | int | None = None,
        access: Access | None = None,
        timeout: float = TIMEOUT,
    ) -> None:
        """Wait for the end, and judge it as `Testbed.run` does."""
        expected = ExpectedEnding(status, fault, target, access)
        expected.validate(self.machine.config.manifest)
        expected.check(self._launch, self._launch.await_end(timeout))
        self._launch.check_children(timeout)

    @public
    def stop(self, timeout: float = TIMEOUT) -> None:
        """Send SIGTERM. Fail unless it dies of that, or exits with status 0."""
        self._launch.process.kill(signal.SIGTERM)
        result = self._launch.await_end(timeout)
        if result.signal != signal.SIGTERM and result.status != 0:
            raise ProgramError(self._launch.outcome())

    def __repr__(self) -> str:
        return f"<Program {self.executable.name}>"

    def _has_used_device(self, events: Sequence[Event]) -> bool:
        """The kernel's accesses at boot show that the log works, and nothing of the program."""
        if len(events) > self._launch.start:
            return True
        # Some devices need no set-up. Running a program brings the list of windows up to date.
        self.machine.run("true")
        works = self.machine.config.log_level != "all" or any(isinstance(e, Mmio) for e in events)
        return works and bool(self.machine.layout.windows)


def _frame(frame: SupportsBytes) -> bytes:
    if isinstance(frame, int | str):  # bytes(60) would be 60 zeros
        raise InputError(f"a frame is bytes or a packet, not {type(frame).__name__}")
    return bytes(frame)


def _dump(frame: bytes) -> str:
    return frame[:_SHOWN_BYTES].hex(" ", -4) + " ..." * (len(frame) > _SHOWN_BYTES)
