# SPDX-License-Identifier: BSD-2-Clause
"""A running emulator and its connections. Every wait here also watches for their failure."""

import asyncio
import logging
import os
import socket
import subprocess
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any, NoReturn, TypeVar

from qemu.qmp import ExecuteError, QMPClient, QMPError

from capio.errors import TestbedError
from capio.machine import command, records
from capio.machine.config import Config
from capio.machine.console import Console
from capio.machine.errors import EmulatorExitError, MachineError, PanicError, SilenceError
from capio.machine.lifeline import tethered
from capio.machine.reactor import Reactor
from capio.machine.silence import Silence
from capio.machine.snapshot import State
from capio.machine.stream import Stream
from capio.machine.wire import Wire

CONSOLE_FILE = "console.log"
EMULATOR_FILE = "emulator.log"

_T = TypeVar("_T")
_TICK = 0.1
_REPEAT_SECONDS = 0.5
_MIGRATION_TICK = 0.005
_UNLIMITED = 1 << 40
_LAST_WORDS_SECONDS = 2
_TAIL_LINES = 8

# qemu.qmp logs what it also raises.
logging.getLogger("qemu.qmp").addHandler(logging.NullHandler())


def _tail(title: str, text: str) -> str:
    lines = [line for line in text.splitlines() if line.strip()][-_TAIL_LINES:]
    return "".join([f"\n{title}:", *(f"\n  {line}" for line in lines)]) if lines else ""


class Session:
    """Starts the emulator paused, as `state` if given. All that it opens is closed with `stack`."""

    def __init__(
        self,
        stack: ExitStack,
        *,
        program: Sequence[str],
        kernel: Path,
        initramfs: Sequence[bytes],
        state: State | None,
        config: Config,
        directory: Path,
        on_record: Callable[[records.Record], None],
    ) -> None:
        self.failure: MachineError | None = None
        self._directory = directory
        self._silence = config.silence
        self._on_record = on_record
        self._repeated: tuple[str, Callable[[Any], None]] | None = None
        self._asked: asyncio.Task[Any] | None = None
        self._asked_at = time.monotonic()
        self._dump = stack.enter_context(_memory_file("dump"))

        with ExitStack() as theirs:
            pairs = [socket.socketpair() for _ in range(4)]
            monitor, console, results, wire = (stack.enter_context(pair[0]) for pair in pairs)
            image = theirs.enter_context(_memory_file("initramfs"))
            image.writelines(initramfs)
            numbers = [theirs.enter_context(pair[1]).fileno() for pair in pairs]
            numbers += [image.fileno(), self._dump.fileno()]
            fds = command.Descriptors(*numbers)
            incoming, saved = (["-incoming", "defer"], [state.descriptor]) if state else ([], [])

            self._reactor = Reactor()
            stack.callback(self._reactor.close)
            self.console = Console(console, self._reactor, directory / CONSOLE_FILE)
            stack.callback(self.console.close)
            self.wire = Wire(wire, self._reactor)
            Stream(results, self._reactor, self._take_records)

            self._qmp = QMPClient()
            stack.callback(self._disconnect)
            self._child = stack.enter_context(
                tethered(
                    [*program, *incoming, *command.arguments(config, kernel, fds)],
                    output=theirs.enter_context((directory / EMULATOR_FILE).open("wb")),
                    cwd=directory,
                    pass_fds=[*fds.all(), *saved],
                )
            )
        self._await(self._qmp.connect(monitor), "the emulator to start")
        if state:
            # Or the emulator would put frames of its own on the wire.
            self.qmp("migrate-set-parameters", {"announce-rounds": 0})
            self._migrate("migrate-incoming", state.descriptor)

    @property
    def pid(self) -> int:
        """The emulator's process."""
        return self._child.pid

    def wait(
        self,
        condition: Callable[[], object],
        what: str,
        timeout: float,
        quiet: Silence | None = None,
    ) -> bool:
        """Serve the connections until `condition` holds (True) or the time is up (False).

        Waits that are each too short to notice a hang can share one `quiet`.
        """
        if self.failure is not None:
            raise self.failure
        quiet = quiet or Silence(self.pid)
        deadline = time.monotonic() + timeout
        expired = False
        while not condition():
            self._check_alive(what)
            self._keep_asking(what)
            if expired:
                return False
            if self._reactor.turn(min(deadline - time.monotonic(), _TICK)):
                quiet.reset()
            elif condition():
                break
            elif self.console.at_prompt and quiet.seconds() > self._silence / 5:
                # A guest with nothing to say still answers an empty line. A hung one does not.
                self.console.nudge()
                quiet.reset()
            elif quiet.seconds() > self._silence:
                self.fail(
                    SilenceError,
                    f"the guest was silent for {self._silence:g} s while waiting for {what}",
                )
            expired = time.monotonic() >= deadline
        return True

    def qmp(self, name: str, arguments: dict[str, Any]) -> Any:
        """Run a QMP command."""
        return self._await(self._qmp.execute(name, arguments), f"the monitor command {name}")

    def repeat(self, name: str, take: Callable[[Any], None]) -> None:
        """During every wait, run a QMP command twice a second, and give its answer to `take`."""
        self._repeated = name, take

    def read_physical(self, paddr: int, size: int) -> bytes:
        """Read guest memory, or a device, as a bus master would."""
        path = command.inherited(self._dump.fileno())
        self.qmp("pmemsave", {"val": paddr, "size": size, "filename": path})
        self._dump.seek(0)
        return self._dump.read()

    def save_state(self) -> State:
        """The whole machine, which must be paused."""
        self.qmp("migrate-set-parameters", {"max-bandwidth": _UNLIMITED})
        self._migrate("migrate", self._dump.fileno())
        self._dump.seek(0)
        return State(self._dump.read())

    def fail(self, kind: type[MachineError], message: str) -> NoReturn:
        """Raise an error that this and every later wait ends with."""
        console = _tail("The console ends", self.console.text)
        self.failure = kind(f"{message}{console}\nThe logs are in {self._directory}")
        raise self.failure

    def _migrate(self, name: str, descriptor: int) -> None:
        self.qmp(name, {"uri": f"file:{command.inherited(descriptor)}"})
        deadline = time.monotonic() + self._silence
        while (answer := self.qmp("query-migrate", {})).get("status") != "completed":
            if answer.get("status") == "failed" or time.monotonic() > deadline:
                reason = answer.get("error-desc", "it does not finish")
                self.fail(MachineError, f"the monitor command {name} failed: {reason}")
            self.wait(lambda: False, "a snapshot", _MIGRATION_TICK)

    def _take_records(self, data: bytearray) -> None:
        for record in records.take(data):
            self._on_record(record)

    def _await(self, coroutine: Coroutine[Any, Any, _T], what: str) -> _T:
        task = self._reactor.spawn(coroutine)
        if not self.wait(task.done, what, self._silence):
            self.fail(SilenceError, f"the emulator went silent while waiting for {what}")
        try:
            return task.result()
        except ExecuteError as error:
            raise MachineError(f"{what} failed: {error}") from error
        except (QMPError, OSError, EOFError) as error:
            self.wait(lambda: False, what, _LAST_WORDS_SECONDS)  # most likely it is exiting
            self.fail(MachineError, f"the monitor failed while waiting for {what}: {error}")

    def _keep_asking(self, what: str) -> None:
        if self._repeated is None:
            return
        name, take = repeated = self._repeated
        if self._asked is None:
            if time.monotonic() - self._asked_at > _REPEAT_SECONDS:
                self._asked = self._reactor.spawn(self._qmp.execute(name))
        elif self._asked.done():
            task, self._asked, self._asked_at = self._asked, None, time.monotonic()
            self._repeated = None  # an error is raised once
            try:
                take(task.result())
            except ExecuteError as error:
                raise TestbedError(f"{name} failed while waiting for {what}: {error}") from error
            except (QMPError, OSError, EOFError):
                return  # it is exiting, which its console will tell
            self._repeated = repeated

    def _check_alive(self, what: str) -> None:
        if self.console.panic is not None:
            deadline = time.monotonic() + _LAST_WORDS_SECONDS
            while not self.console.ended and time.monotonic() < deadline:
                self._reactor.turn(_TICK)  # the backtrace belongs in the log
            self.fail(
                PanicError,
                f"the guest's kernel panicked while waiting for {what}: {self.console.panic}",
            )
        if self.console.ended:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(_LAST_WORDS_SECONDS)
            status = self._child.returncode
            if status is None:
                how = "closed the console"
            else:
                how = f"exited with status {status}" if status >= 0 else f"died of signal {-status}"
            said = (self._directory / EMULATOR_FILE).read_text(errors="replace")
            self.fail(
                EmulatorExitError,
                f"the emulator {how} while waiting for {what}{_tail('It said', said)}",
            )

    def _disconnect(self) -> None:
        task = self._reactor.spawn(asyncio.wait_for(self._qmp.disconnect(), _LAST_WORDS_SECONDS))
        while not task.done():
            with suppress(TestbedError):
                self._reactor.turn(_TICK)


def _memory_file(name: str) -> IO[bytes]:
    return os.fdopen(os.memfd_create(name), "r+b", buffering=0)
