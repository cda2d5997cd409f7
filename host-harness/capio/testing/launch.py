# SPDX-License-Identifier: BSD-2-Clause
"""The guests of one test, and the state of the program in each. None of this is for users."""

import itertools
from contextlib import ExitStack
from pathlib import Path

from capio.build import Artifacts
from capio.machine import Config, DeadlineError, Machine, ProgramError, Result, Snapshots
from capio.testing.errors import public

__tracebackhide__ = True


class Launch:
    """A program that has been started. It is held at its exit, so that the evidence stays."""

    def __init__(self, machine: Machine, executable: Path, argv: list[str], root: bool) -> None:
        self.machine = machine
        self.executable = executable
        self.mark = machine.mark()
        """Where its trace begins."""
        self.process = machine.start(*argv, root=root, hold=True)
        self.judged = False
        """Whether the test has been told how it ended."""

    def await_ready(self, text: str | None, timeout: float) -> None:
        """Wait until it prints `text`, or else until it stops in capio_ready()."""
        try:
            if text is None:
                self.process.wait_stopped(timeout)
                self.mark = self.machine.mark()
            else:
                self.process.expect(text, timeout)
        except (ProgramError, DeadlineError):
            self.judged = True
            step = "call capio_ready()" if text is None else f"print and flush {text!r}"
            why = f": {self.process.result}" if self.process.result else f" within {timeout:g} s"
            raise ProgramError(f"the program did not {step}{why}") from None

    def await_end(self, timeout: float) -> Result:
        """How it ended, for the caller to judge."""
        process = self.process
        self.machine.wait_for(lambda: not process.running, f"`{process.command}` to end", timeout)
        self.judged = True
        if process.result is None:
            raise ProgramError(f"`{process.command}` has stopped: call capio_ready() only once")
        return process.result


class Guests(ExitStack):
    """Boots guests that last until it is closed."""

    def __init__(self, artifacts: Artifacts, logs: Path, snapshots: Snapshots | None) -> None:
        super().__init__()
        self.artifacts = artifacts
        self.logs = logs
        self.machines: list[Machine] = []
        self.launches: list[Launch] = []
        self._snapshots = snapshots
        self._numbers = itertools.count(1)

    def boot(self, config: Config) -> Machine:
        """Its logs go to a folder of its own."""
        directory = self.logs / f"machine-{next(self._numbers)}"
        machine = self.enter_context(Machine(self.artifacts, directory, config, self._snapshots))
        self.machines.append(machine)
        return machine

    @public
    def check(self) -> None:
        """Fail if a program has crashed behind the test's back."""
        for launch in self.launches:
            if not launch.judged:
                launch.machine.run("true")  # lets the news arrive
                if not launch.process.running and (result := launch.await_end(0)).status != 0:
                    raise ProgramError(f"unnoticed by the test, {result}")
