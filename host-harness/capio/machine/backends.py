# SPDX-License-Identifier: BSD-2-Clause
"""All that differs between emulators: how each is told to log, and how its log is read."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Protocol

from qemu.qmp import ExecuteError

from capio.errors import InputError
from capio.machine.config import LogLevel
from capio.machine.emulator import Emulator
from capio.machine.errors import MachineError
from capio.machine.session import Session
from capio.trace import Event, Layout, TraceError
from capio.trace.access_log import AccessLog
from capio.trace.live import RAW_LOG
from capio.trace.stock_log import TRACE_EVENTS, StockLog

_SYNC = "access-log-sync"
# QEMU-CHERI aborts with more than one vCPU thread.
_ONE_THREAD = ("-accel", "tcg,thread=single")


class Backend(Protocol):
    """One emulator's log."""

    def arguments(self) -> list[str]:
        """What to add to the command line."""

    def watch(self, session: Session) -> None:
        """Keep the log on the disk current while the guest runs, and notice if that fails."""

    def new_events(self, layout: Layout) -> Iterator[Event]:
        """All that has happened since the last call. Iterating needs nothing of the emulator."""

    def unread(self) -> int:
        """The bytes that `new_events` has yet to decode."""

    def last_events(self, layout: Layout) -> list[Event]:
        """Some events from the end of the log, read or not. It needs nothing of the emulator."""


class _Native:
    def __init__(self, log: Path, level: LogLevel, qmp: Callable[[str], Any]) -> None:
        self._log = AccessLog(log)
        self._level = level
        self._qmp = qmp

    def arguments(self) -> list[str]:
        return ["-object", f"access-log,id=log,file={RAW_LOG},level={self._level}"]

    def watch(self, session: Session) -> None:
        # The emulator writes each blocked access at once, and `capio eval` logs no more than that.
        if self._level != "blocked":
            session.repeat(_SYNC, lambda position: self._log.check(position["bytes"]))

    def new_events(self, layout: Layout) -> Iterator[Event]:
        try:
            position = self._qmp(_SYNC)
        except MachineError as error:
            if isinstance(error.__cause__, ExecuteError):  # it runs, but could not write its log
                raise TraceError(str(error)) from error
            raise
        return self._log.read_to(position["records"], position["bytes"])

    def unread(self) -> int:
        return self._log.unread()

    def last_events(self, layout: Layout) -> list[Event]:
        return self._log.last_events()


class _Stock:
    def __init__(self, log: Path) -> None:
        self._log = StockLog(log)

    def arguments(self) -> list[str]:
        items = ",".join(["int", *(f"trace:{event}" for event in TRACE_EVENTS)])
        return [*_ONE_THREAD, "-d", items, "-D", RAW_LOG]

    def watch(self, session: Session) -> None:
        pass  # it writes each line at once, and tells nobody if that fails

    def new_events(self, layout: Layout) -> Iterator[Event]:
        return self._log.read_new(layout)

    def unread(self) -> int:
        return self._log.unread()

    def last_events(self, layout: Layout) -> list[Event]:
        return self._log.last_events(layout)


class _Unlogged:
    def __init__(self, emulator: Emulator) -> None:
        self._emulator = emulator

    def arguments(self) -> list[str]:
        return [] if self._emulator.has_access_log else list(_ONE_THREAD)

    def watch(self, session: Session) -> None:
        pass

    def new_events(self, layout: Layout) -> Iterator[Event]:
        raise InputError('a machine with log_level "none" has no trace')

    def unread(self) -> int:
        return 0

    def last_events(self, layout: Layout) -> list[Event]:
        return []


def backend_for(
    emulator: Emulator, level: LogLevel, directory: Path, qmp: Callable[[str], Any]
) -> Backend:
    """The backend for an emulator that will run in `directory`."""
    if level == "none":
        return _Unlogged(emulator)
    log = directory / RAW_LOG
    return _Native(log, level, qmp) if emulator.has_access_log else _Stock(log)
