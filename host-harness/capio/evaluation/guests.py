# SPDX-License-Identifier: BSD-2-Clause
"""Several booted servers, of which one runs at a time: a polling guest would starve the others."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from capio import outputs
from capio.build import Artifacts
from capio.errors import TestbedError
from capio.evaluation.model import Server, WrongReplyError
from capio.evaluation.subject import Subject
from capio.machine import Machine, Process, ProgramError
from capio.rounds import rotated
from capio.services import drivers

# Machine.pid may be that of a wrapper script.
_PID_FILE = "emulator.pid"
_IDENTIFY = ("-name", "debug-threads=on", "-pidfile", _PID_FILE)


@dataclass(frozen=True)
class Guest:
    """A server, which is paused between its turns."""

    server: Server
    machine: Machine
    process: Process

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Let it run. A wrong reply gets the server's name, and its last words if it has died."""
        self.machine.qmp("cont")
        try:
            yield
        except WrongReplyError as error:
            reason = drivers.explained(self.machine, f"{self.server}: {error}")
            if self.process.result and str(self.process.result) not in reason:
                reason += f"\n{self.process.result}"
            raise WrongReplyError(reason) from None
        try:
            drivers.check_faults(self.machine)
        except ProgramError as error:
            reason = drivers.explained(self.machine, f"{self.server}: {error}")
            raise WrongReplyError(reason) from None
        self.machine.qmp("stop")


@contextmanager
def boot(
    artifacts: Artifacts,
    directory: Path,
    servers: Sequence[Server],
    service: str,
    subject: Subject,
) -> Iterator[list[Guest]]:
    """Boot the servers, with no log of allowed accesses and no capture, and pause them."""
    with ExitStack() as stack:
        guests = []
        for server in servers:
            folder = directory / f"{service}-{server}"
            stack.enter_context(outputs.filling(folder, [_PID_FILE]))
            machine, process = stack.enter_context(
                subject.serving(
                    artifacts, folder, server, service, offered=True, qemu_args=_IDENTIFY
                )
            )
            guests.append(Guest(server, machine, process))
            machine.qmp("stop")
        yield guests


@contextmanager
def pinned(guests: Sequence[Guest], number: int) -> Iterator[None]:
    """Give the guests' CPUs one host core to themselves: in each round, the next.

    The emulated cards, this thread and whatever it starts get the others, as a real card and a real
    client take nothing from the server's CPU.
    """
    allowed = os.sched_getaffinity(0)
    own = {rotated(sorted(allowed), number)[0]}
    others = allowed - own or allowed
    for guest in guests:
        _pin(guest.machine, own, others)
    os.sched_setaffinity(0, others)
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def _pin(machine: Machine, own: set[int], others: set[int]) -> None:
    pid = int((machine.directory / _PID_FILE).read_text())
    pinned = False
    for task in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # a worker that has just ended
            is_cpu = (task / "comm").read_text().rstrip().endswith("/TCG")
            os.sched_setaffinity(int(task.name), own if is_cpu else others)
            pinned |= is_cpu
    if not pinned:
        raise TestbedError(f"cannot find the thread of the guest's CPU in {machine.emulator.path}")
