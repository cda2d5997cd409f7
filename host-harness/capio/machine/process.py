# SPDX-License-Identifier: BSD-2-Clause
"""A guest program, as its supervisor reports it."""

import errno
import os
from collections.abc import Callable
from dataclasses import dataclass
from signal import SIGCONT, SIGKILL, SIGTERM, SIGUSR1, Signals
from typing import Protocol, Self

from capio.build.executable import Abi
from capio.machine import records
from capio.machine.errors import ProgramError
from capio.machine.excerpt import excerpt

TIMEOUT = 30


@dataclass(frozen=True, kw_only=True)
class Result:
    """How a program ended. A hostile one can fake even a fault, so check that in the trace."""

    command: str
    status: int | None = None
    """The exit status, or None if a signal killed it."""
    signal: int | None = None
    si_code: int | None = None
    si_addr: int | None = None
    pc: int | None = None
    lr: int | None = None
    callers: tuple[int, ...] = ()
    """Of a pure-capability program: the return addresses on its stack, the innermost first."""
    abi: Abi = "hybrid"
    """Of the last executable that it ran, as its supervisor saw that. Untraced, it is not seen."""
    stdout: str = ""
    stderr: str = ""

    @property
    def ending(self) -> str:
        """For example "exited with status 0"."""
        if self.signal is None:
            return f"exited with status {self.status}"
        # Linux numbers signals alike on arm64 and x86-64.
        name = next((known.name for known in Signals if known == self.signal), None)
        text = f"was killed by {name or f'signal {self.signal}'}"
        if self.si_addr is not None:
            text += f" (si_code {self.si_code}, address {self.si_addr:#x})"
        return text

    def __str__(self) -> str:
        output = (excerpt(self.stdout) + excerpt(self.stderr)).strip()
        return f"`{self.command}` {self.ending}" + (f":\n{output}" if output else "")

    def check(self) -> Self:
        """Raise ProgramError unless the program exited with status 0."""
        if self.status != 0:
            raise ProgramError(str(self))
        return self


class _Guest(Protocol):
    def wait_for(self, condition: Callable[[], object], what: str, timeout: float) -> None: ...

    def signal(self, pid: int, number: int, with_layout: bool) -> int: ...

    def post_signal(self, pid: int, number: int) -> None: ...


class Process:
    """A program that `Machine.start` has started."""

    def __init__(self, machine: _Guest, command: str) -> None:
        self.machine = machine
        self.command = command
        self.pid = 0
        self.result: Result | None = None
        """How it ended, once the harness has heard of that."""
        self.child_fault: Result | None = None
        """With `follow_forks`: the end of the first descendant that SIGSEGV killed."""
        self.alone = False
        """With `follow_forks`: whether it has ended, and all its descendants too."""
        self._supervisor = 0
        self._output = {"stdout": bytearray(), "stderr": bytearray()}
        self._stopped = False
        self._gone = False

    @property
    def stdout(self) -> str:
        """The standard output so far."""
        return self._output["stdout"].decode(errors="replace")

    @property
    def stderr(self) -> str:
        """The standard error so far."""
        return self._output["stderr"].decode(errors="replace")

    @property
    def output_size(self) -> int:
        """The bytes of both streams so far."""
        return sum(map(len, self._output.values()))

    @property
    def running(self) -> bool:
        """Whether it has neither stopped nor ended, as far as the harness has heard."""
        return not self._stopped and self.result is None

    def wait(self, timeout: float = TIMEOUT) -> Result:
        """Wait for the end."""
        self.machine.wait_for(lambda: self.result, f"`{self.command}` to end", timeout)
        assert self.result is not None
        return self.result

    def wrong_abi(self, abi: Abi) -> str | None:
        """Wait for the end, and say so if the program was not of this ABI."""
        found = self.wait().abi
        return None if found == abi else f"`{self.command}` was a {found} program, not a {abi} one"

    def expect(self, text: str, timeout: float = TIMEOUT) -> None:
        """Wait until the standard output contains `text`."""
        wanted, output, start = text.encode(), self._output["stdout"], 0

        def printed() -> bool:
            nonlocal start
            if output.find(wanted, start) >= 0:
                return True
            start = max(0, len(output) - len(wanted))
            return False

        self._before_end(printed, f"print {text!r}", timeout)

    def wait_stopped(self, timeout: float = TIMEOUT) -> None:
        """Wait until the program stops itself, with `raise(SIGSTOP)`."""
        self._before_end(lambda: self._stopped, "stop", timeout)

    def resume(self, wait: bool = True) -> None:
        """Let a stopped program go on. Without `wait`, the guest need not answer."""
        self._stopped = False
        if wait:
            self.kill(SIGCONT)
        else:
            self.machine.post_signal(self.pid, SIGCONT)

    def kill(self, signal: int = SIGKILL) -> None:
        """Send a signal, unless the program has ended."""
        if self.result is None:
            self._signal(self.pid, signal)

    def terminate(self, timeout: float = TIMEOUT) -> Result:
        """Send SIGTERM, and wait for the end."""
        self.kill(SIGTERM)
        return self.wait(timeout)

    def release(self, timeout: float = TIMEOUT) -> None:
        """Let a program that was started with `hold` finish its exit, and wait for that."""
        self.wait(timeout)
        if not self._gone:
            self._signal(self._supervisor, SIGUSR1)
            self.machine.wait_for(lambda: self._gone, f"`{self.command}` to go", timeout)

    def update(self, record: records.JobRecord) -> None:
        """Take in a record from this program's supervisor."""
        match record:
            case records.Started():
                self.pid, self._supervisor = record.pid, record.supervisor
            case records.Output():
                self._output[record.stream] += records.raw(record.data)
            case records.Stopped():
                self._stopped = True
            case records.Alone():
                self.alone = True
            case records.ChildFaulted():
                self.child_fault = self._result(record)
            case records.Ended():
                self._gone = not isinstance(record, records.Held)
                self.result = self._result(record)

    def _result(self, record: records.Ended) -> Result:
        return Result(
            command=self.command,
            status=record.status,
            signal=record.signal,
            si_code=record.si_code,
            si_addr=record.si_addr,
            pc=record.pc,
            lr=record.lr,
            callers=record.callers,
            abi="purecap" if record.purecap else "hybrid",
            stdout=self.stdout,
            stderr=self.stderr,
        )

    def _signal(self, pid: int, signal: int) -> None:
        # The layout came with the stop or the hold that these end.
        is_waking = signal == SIGCONT or pid == self._supervisor
        error = self.machine.signal(pid, signal, with_layout=not is_waking)
        if error == errno.ESRCH:  # so the news of its end is on its way
            self.wait()
        elif error:
            raise ProgramError(f"cannot signal `{self.command}`: {os.strerror(error)}")

    def _before_end(self, done: Callable[[], bool], action: str, timeout: float) -> None:
        self.machine.wait_for(
            lambda: done() or self.result, f"`{self.command}` to {action}", timeout
        )
        if not done():
            raise ProgramError(f"before it could {action}, {self.result}")
