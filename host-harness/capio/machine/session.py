# SPDX-License-Identifier: BSD-2-Clause
"""A running emulator and its connections. Every wait here also watches for their failure."""

import asyncio
import logging
import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NoReturn, TypeVar

from qemu.qmp import ExecuteError, QMPClient, QMPError

from capio.errors import TestbedError
from capio.machine import command, records
from capio.machine.config import Config
from capio.machine.console import Console
from capio.machine.errors import (
    EmulatorExitError,
    LimitError,
    MachineError,
    PanicError,
    SilenceError,
)
from capio.machine.excerpt import file_tail
from capio.machine.reactor import Reactor
from capio.machine.silence import Silence
from capio.machine.snapshot import State
from capio.machine.stream import Stream
from capio.machine.watchdog import Watchdog
from capio.machine.wire import Wire
from capio.tether import ending, tethered
from capio.trace.live import RAW_LOG

CONSOLE_FILE = "console.log"
EMULATOR_FILE = "emulator.log"

_T = TypeVar("_T")
_TICK = 0.1
_REPEAT_SECONDS = 0.5
_MIGRATION_TICK = 0.005
_UNLIMITED = 1 << 40
_LAST_WORDS_SECONDS = 2
# Of Linux's report, what went wrong and where.
_OOPS = r"Unable to handle kernel|kernel BUG at|Internal error:|^(pc|lr) : "
_PEEK_SIZE = 1 << 20

# qemu.qmp logs what it also raises.
logging.getLogger("qemu.qmp").addHandler(logging.NullHandler())


class Session:
    """Starts the emulator paused, as `state` if given. All that it opens is closed with `stack`.

    `activity` gives what to add to the error of a guest that has reached a limit.
    """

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
        activity: Callable[[], str],
        interrupt: threading.Event | None,
    ) -> None:
        self.failure: MachineError | None = None
        self._directory = directory
        self._silence = config.silence
        self._on_record = on_record
        self._activity = activity
        self._interrupt = interrupt
        self._is_frozen = False
        self._repeated: tuple[str, Callable[[Any], None]] | None = None
        self._asked: asyncio.Task[Any] | None = None
        self._asked_at = time.monotonic()
        self._dump = stack.enter_context(_memory_file("dump"))
        files = {
            "log": RAW_LOG,
            "capture": command.WIRE_FILE,
            "console": CONSOLE_FILE,
            "messages": EMULATOR_FILE,
        }
        self.watchdog = Watchdog(config, {name: directory / file for name, file in files.items()})

        with ExitStack() as theirs:
            pairs = [_socket_pair(stack, theirs) for _ in range(4)]
            monitor, console, self._results, wire = (pair[0] for pair in pairs)
            image = theirs.enter_context(_memory_file("initramfs"))
            # Only a buffered file tells of a write that was cut short.
            with open(image.fileno(), "wb", closefd=False) as buffered:
                buffered.writelines(initramfs)
            numbers = [pair[1].fileno() for pair in pairs]
            numbers += [image.fileno(), self._dump.fileno()]
            fds = command.Descriptors(*numbers)
            incoming, saved = (["-incoming", "defer"], [state.descriptor]) if state else ([], [])

            self._reactor = Reactor()
            stack.callback(self._reactor.close)
            self.console = Console(console, self._reactor, directory / CONSOLE_FILE)
            stack.callback(self.console.close)
            self.wire = Wire(wire, self._reactor, self.watchdog)
            Stream(self._results, self._reactor, self._take_records)
            their_wire = stack.enter_context(pairs[-1][1].dup())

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
        stack.enter_context(self.watchdog.watching(self.pid))
        self._await(self._qmp.connect(monitor), "the emulator to start")
        # QEMU has made its end non-blocking. It would queue 10,000 frames while nothing reads the
        # wire, and drop the rest in silence. This way the guest waits instead.
        with their_wire:
            os.set_blocking(their_wire.fileno(), True)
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
        self._thaw()
        quiet = quiet or Silence(self.pid)
        deadline = time.monotonic() + timeout
        expired = False
        while not condition():
            if self._interrupt and self._interrupt.is_set():
                raise KeyboardInterrupt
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
        self._fail_at_a_limit()
        return True

    def check(self) -> None:
        """Raise a failure that came about while nothing was waiting."""
        what, deadline = "the emulator to answer", time.monotonic() + _LAST_WORDS_SECONDS
        shown = self.console.size
        self._await(self._qmp.execute("query-status"), what)
        # The kernel may be part of the way through an oops.
        while shown != self.console.size and time.monotonic() < deadline:
            shown = self.console.size
            self.wait(lambda: False, what, _TICK)
        self.watchdog.check_files()
        self._check_alive(what)

    def check_limits(self) -> None:
        """Raise LimitError if one is reached by now, which the watchdog may not have seen yet."""
        self.watchdog.check_files()
        self._fail_at_a_limit()

    @contextmanager
    def frozen(self, wanted: bool) -> Iterator[None]:
        """Keep the emulator off the host's CPUs, until the end of the block or the next wait.

        QMP's `stop` would drop the frames that are queued in the emulator.
        """
        if wanted:
            self._is_frozen = True
            self._child.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._thaw()

    def peek_results(self) -> bytes:
        """What the guest has reported and no wait has read yet. Any thread may ask."""
        try:
            return self._results.recv(_PEEK_SIZE, socket.MSG_PEEK)
        except OSError:
            return b""

    def send_date(self) -> None:
        """Have the guest's init set its clock."""
        with suppress(ConnectionError):  # the console will tell
            self._results.sendall(records.clock_message())

    def qmp(self, name: str, arguments: dict[str, Any]) -> Any:
        """Run a QMP command."""
        return self._await(self._qmp.execute(name, arguments), f"the monitor command {name}")

    def repeat(self, name: str, take: Callable[[Any], None]) -> None:
        """During every wait, run a QMP command twice a second, and give its answer to `take`."""
        self._repeated = name, take

    def stop_repeating(self) -> None:
        """Undo `repeat`. An answer that is on its way is dropped."""
        self._repeated = None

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
        if kind is not LimitError or CONSOLE_FILE in message:
            message += file_tail("The console ends", self._directory / CONSOLE_FILE)
        self.failure = kind(f"{message}\nThe logs are in {self._directory}")
        raise self.failure

    def _thaw(self) -> None:
        if self._is_frozen:
            self._is_frozen = False
            self._child.send_signal(signal.SIGCONT)

    def _fail_at_a_limit(self) -> None:
        if (reached := self.watchdog.reached) is not None:
            self.wire.take_all()  # they can be large, and a traceback keeps them alive
            self.fail(LimitError, f"the guest was ended, because {reached}{self._activity()}")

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
            self.check_limits()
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
                self.check_limits()
                raise TestbedError(f"{name} failed while waiting for {what}: {error}") from error
            except (QMPError, OSError, EOFError):
                return  # it is exiting, which its console will tell
            self._repeated = repeated

    def _check_alive(self, what: str) -> None:
        self._fail_at_a_limit()
        if self.console.panic is not None:
            deadline = time.monotonic() + _LAST_WORDS_SECONDS
            while not self.console.ended and time.monotonic() < deadline:
                self._reactor.turn(_TICK)  # the backtrace belongs in the log
            self.fail(
                PanicError,
                f"the guest's kernel panicked while waiting for {what}: {self.console.panic}"
                + file_tail("The cause", self._directory / CONSOLE_FILE, _OOPS),
            )
        if self.console.ended:
            self.check_limits()  # a write past `ulimit -f` is fatal
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(_LAST_WORDS_SECONDS)
            status = self._child.returncode
            how = "closed the console" if status is None else ending(status)
            said = file_tail("It said", self._directory / EMULATOR_FILE)
            self.fail(EmulatorExitError, f"the emulator {how} while waiting for {what}{said}")

    def _disconnect(self) -> None:
        task = self._reactor.spawn(asyncio.wait_for(self._qmp.disconnect(), _LAST_WORDS_SECONDS))
        while not task.done():
            with suppress(TestbedError):
                self._reactor.turn(_TICK)


def _socket_pair(ours: ExitStack, theirs: ExitStack) -> tuple[socket.socket, socket.socket]:
    near, far = socket.socketpair()
    return ours.enter_context(near), theirs.enter_context(far)


def _memory_file(name: str) -> IO[bytes]:
    return os.fdopen(os.memfd_create(name), "r+b", buffering=0)
