# SPDX-License-Identifier: BSD-2-Clause
"""One machine's use of an emulator. Every wait here also watches for their failure."""

import asyncio
import shutil
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

from qemu.qmp import ExecuteError, QMPError

from capio.errors import TestbedError
from capio.machine import command, records
from capio.machine.config import Config
from capio.machine.console import Console
from capio.machine.errors import (
    EmulatorExitError,
    EndedError,
    LimitError,
    MachineError,
    PanicError,
    SilenceError,
)
from capio.machine.excerpt import file_tail
from capio.machine.instance import EMULATOR_FILE, Instance
from capio.machine.silence import Silence
from capio.machine.stream import Stream
from capio.machine.watchdog import Watchdog
from capio.machine.wire import Wire
from capio.tether import ending
from capio.trace.live import RAW_LOG

CONSOLE_FILE = "console.log"

_T = TypeVar("_T")
_TICK = 0.1
_REPEAT_SECONDS = 0.5
_MIGRATION_EVENTS = {"capabilities": [{"capability": "events", "state": True}]}
_UNLIMITED = 1 << 40
_LAST_WORDS_SECONDS = 2
# Of Linux's report, what went wrong and where.
_OOPS = r"Unable to handle kernel|kernel BUG at|Internal error:|^(pc|lr) : "
_PEEK_SIZE = 1 << 20


class Session:
    """Takes over `instance`, and ends it when `stack` is closed, unless told to `hand_on`.

    `activity` gives what to add to the error of a guest that has reached a limit.
    """

    def __init__(
        self,
        stack: ExitStack,
        instance: Instance,
        *,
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
        self._is_frozen = self._has_ended = False
        self._requests = 0
        self._errors: list[int] = []
        self._repeated: tuple[str, Callable[[Any], None]] | None = None
        self._asked: asyncio.Task[Any] | None = None
        self._asked_at = time.monotonic()
        self._instance = instance
        self._child, self._qmp, self._reactor = instance.child, instance.qmp, instance.reactor
        self._dump, self._results = instance.dump, instance.results
        self._heir: Callable[[Instance], None] | None = None
        files = {
            "log": RAW_LOG,
            "capture": command.WIRE_FILE,
            "console": CONSOLE_FILE,
            "messages": EMULATOR_FILE,
        }
        self.watchdog = Watchdog(config, {name: directory / file for name, file in files.items()})

        last = stack.enter_context(ExitStack())
        stack.callback(self._leave)
        self.console = Console(instance.console, self._reactor, directory / CONSOLE_FILE)
        last.callback(self.console.close)  # an emulator's last words belong in the log
        self.wire = Wire(instance.wire, self._reactor, self.watchdog)
        self._stream = Stream(self._results, self._reactor, self._take_records)
        stack.enter_context(self.watchdog.watching(self.pid))

    def connect(self) -> None:
        """Wait for an emulator that has only just been started."""
        self._await(self._instance.connect(), "the emulator to start")

    @property
    def is_settled(self) -> bool:
        """Whether nothing is on its way to the guest, which the next machine would get."""
        is_answered = len(self._errors) == self._requests
        return is_answered and self.wire.is_settled and not self._instance.has_unread_input

    def hand_on(self, heir: Callable[[Instance], None]) -> None:
        """At the end, give the emulator to `heir`."""
        self._heir = heir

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
            self._require_guest()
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
        self._require_guest()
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
            self._require_guest()
            self._is_frozen = True
            self._child.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._thaw()

    def peek_results(self) -> bytes:
        """What the guest has reported and no wait has read yet. Any thread may ask."""
        try:
            return b"" if self._has_ended else self._results.recv(_PEEK_SIZE, socket.MSG_PEEK)
        except OSError:
            return b""

    def request(self, *requests: bytes) -> Callable[[], list[int]]:
        """Send these to init. The result gives an errno for each, or [] until all are done."""
        self._require_guest()
        first, end = self._requests, self._requests + len(requests)
        self._requests = end
        self._stream.send(b"".join(requests))
        return lambda: self._errors[first:end] if len(self._errors) >= end else []

    def qmp(self, name: str, arguments: dict[str, Any]) -> Any:
        """Run a QMP command."""
        self._require_guest()
        return self._await(self._qmp.execute(name, arguments), f"the monitor command {name}")

    def pass_descriptor(self, name: str, descriptor: int) -> None:
        """Give the emulator's monitor an open file."""
        self._qmp.send_fd_scm(descriptor)
        self.qmp("getfd", {"fdname": name})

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

    def save_state(self, descriptor: int) -> None:
        """Write the whole machine, which must be paused, to an empty file."""
        self.qmp("migrate-set-parameters", {"max-bandwidth": _UNLIMITED})
        self._migrate("migrate", self._dump.fileno())
        shutil.copyfile(command.inherited(self._dump.fileno()), command.inherited(descriptor))

    def load_state(self, descriptor: int) -> None:
        """Become a saved machine. The emulator must have been started for that."""
        # Or the emulator would put frames of its own on the wire.
        self.qmp("migrate-set-parameters", {"announce-rounds": 0})
        self._migrate("migrate-incoming", descriptor)

    def fail(self, kind: type[MachineError], message: str) -> NoReturn:
        """Raise an error that this and every later wait ends with."""
        if kind is not LimitError or CONSOLE_FILE in message:
            message += file_tail("The console ends", self._directory / CONSOLE_FILE)
        self.failure = kind(f"{message}\nThe logs are in {self._directory}")
        raise self.failure

    def _require_guest(self) -> None:
        """By now its emulator may be another machine's."""
        if self._has_ended:
            raise EndedError

    def _thaw(self) -> None:
        if self._is_frozen:
            self._is_frozen = False
            self._child.send_signal(signal.SIGCONT)

    def _fail_at_a_limit(self) -> None:
        if (reached := self.watchdog.reached) is not None:
            self.wire.take_all()  # they can be large, and a traceback keeps them alive
            self.fail(LimitError, f"the guest was ended, because {reached}{self._activity()}")

    def _migrate(self, name: str, descriptor: int) -> None:
        async def last_change() -> None:
            async for event in changes:
                if cast("dict[str, str]", event["data"])["status"] in ("completed", "failed"):
                    return

        self.qmp("migrate-set-capabilities", _MIGRATION_EVENTS)
        with self._qmp.listener("MIGRATION") as changes:
            self.qmp(name, {"uri": f"file:{command.inherited(descriptor)}"})
            self._await(last_change(), "a snapshot")
        if (answer := self.qmp("query-migrate", {}))["status"] != "completed":
            reason = answer.get("error-desc", answer["status"])
            self.fail(MachineError, f"the monitor command {name} failed: {reason}")

    def _take_records(self, data: bytearray) -> None:
        for record in records.take(data):
            if isinstance(record, records.Done):
                self._errors.append(record.error)
            else:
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

    def _leave(self) -> None:
        self._has_ended = self.wire.has_ended = True
        if self._heir and self.watchdog.reached is None:
            self._instance.detach()
            self._heir(self._instance)
        else:
            self._instance.close()
