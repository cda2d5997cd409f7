# SPDX-License-Identifier: BSD-2-Clause
"""A user's program in a guest of its own."""

import signal
import time
from typing import SupportsBytes

from capio.errors import InputError
from capio.machine import DeadlineError, ProgramError, Result
from capio.machine.process import TIMEOUT
from capio.network import packets
from capio.scenarios.verdict import si_code
from capio.testing.errors import public
from capio.testing.launch import Launch
from capio.trace import Fault, Trace, TraceError
from capio.trace.query import check_choice

__tracebackhide__ = True

_POLL_SECONDS = 0.1
_SHOWN_BYTES = 64


class Program:
    """What `Testbed.run`, `start` and `attack` give. It lasts until the end of the test."""

    def __init__(self, launch: Launch) -> None:
        self.machine = launch.machine
        """The guest, for all that this class does not offer."""
        self.executable = launch.executable
        """On the host, with its debug information."""
        self._launch = launch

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
        if not Trace(everything).reached():
            raise TraceError(
                "the emulator's log records no device access at all, so its silence proves "
                "nothing: does the program attach to the device?"
            )
        stock = not machine.emulator.has_access_log
        return Trace(everything[self._launch.mark :], machine.config.manifest, stock=stock)

    @public
    def send(self, *frames: SupportsBytes) -> None:
        """Put Ethernet frames on the wire. Scapy's packets will do."""
        self.machine.send(*map(bytes, frames))

    @public
    def receive(self, timeout: float = 10) -> bytes:
        """The guest's next frame. Fails if none comes in time, or the program ends first."""
        deadline = time.monotonic() + timeout
        while True:
            ended = self.result
            if (frame := self.machine.poll(_POLL_SECONDS)) is not None:
                return frame
            if ended:
                raise ProgramError(f"no frame came, and {ended}")
            if time.monotonic() > deadline:
                self.machine.run("true")  # a hung guest is the testbed's failure
                raise DeadlineError(f"no frame came within {timeout:g} s")

    @public
    def expect(self, frame: SupportsBytes, timeout: float = 10) -> None:
        """Fail unless the guest's next frame is this one. Both are padded to 60 bytes."""
        wanted, got = (
            data.ljust(packets.MIN_FRAME, b"\0") for data in (bytes(frame), self.receive(timeout))
        )
        if problem := packets.mismatch(got, wanted):
            raise ProgramError(
                f"the frame is wrong: {problem}\nexpected {_dump(wanted)}\nreceived {_dump(got)}"
            )

    @public
    def wait(
        self, *, status: int = 0, fault: Fault | None = None, timeout: float = TIMEOUT
    ) -> None:
        """Fail unless it exits with `status`, or dies of a `fault` that the log confirms."""
        check_ending(status, fault)
        result = self._launch.await_end(timeout)
        if fault is None:
            if result.status != status:
                raise ProgramError(f"expected exit status {status}, but {result}")
        elif (result.signal, result.si_code) != (signal.SIGSEGV, si_code(fault)):
            raise ProgramError(f"expected a {fault} fault, but {result}")
        # A process can send itself any signal with any code.
        elif all(event.pc != result.pc for event in self.trace.blocked(fault=fault)):
            raise ProgramError(f"the emulator logged no {fault} fault, though {result}")

    @public
    def stop(self, timeout: float = TIMEOUT) -> None:
        """Send SIGTERM. Fail unless it dies of that, or exits with status 0."""
        self._launch.process.kill(signal.SIGTERM)
        if (result := self._launch.await_end(timeout)).signal != signal.SIGTERM:
            result.check()

    def __repr__(self) -> str:
        return f"<Program {self.executable.name}>"


def check_ending(status: int, fault: Fault | None) -> None:
    """Raise InputError unless a program could end like this."""
    check_choice("fault", fault, Fault)
    if fault == "iommu":
        raise InputError("an iommu fault ends no program: ask trace.blocked(fault='iommu')")
    if fault and status:
        raise InputError("a program ends with a status or a fault, not both")


def _dump(frame: bytes) -> str:
    return frame[:_SHOWN_BYTES].hex(" ", -4) + " ..." * (len(frame) > _SHOWN_BYTES)
