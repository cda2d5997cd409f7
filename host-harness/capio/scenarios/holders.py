# SPDX-License-Identifier: BSD-2-Clause
"""Programs that hold grants, and act on a signal, so that each step's events can be told apart."""

from dataclasses import dataclass
from signal import SIGUSR1, Signals

from capio.machine import Machine, Process, ProgramError
from capio.machine.process import TIMEOUT
from capio.trace import Event


class StepError(Exception):
    """A step did not go as it should have."""


@dataclass(frozen=True)
class Holder:
    machine: Machine
    name: str
    process: Process

    @classmethod
    def start(cls, machine: Machine, name: str, *argv: str, role: str | None = None) -> "Holder":
        """Start a program, and wait until it is ready."""
        process = machine.start(*argv, role=role)
        process.expect(": ready\n")
        return cls(machine, name, process)

    def prod(self, signal: Signals = SIGUSR1, lines: int = 1) -> tuple[list[str], list[Event]]:
        """The lines that it prints in answer, and the events meanwhile."""
        start, mark = len(self.process.stdout), self.machine.mark()

        def answered() -> bool:
            return self.process.stdout.count("\n", start) >= lines

        self.process.kill(signal)
        self.machine.wait_for(
            lambda: answered() or self.process.result, f"{self.name} to answer", TIMEOUT
        )
        if not answered():
            raise ProgramError(f"before it could answer, {self.process.result}")
        return self.process.stdout[start:].splitlines(), self.machine.trace(since=mark)
