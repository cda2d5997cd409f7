# SPDX-License-Identifier: BSD-2-Clause
"""Ends a guest that reaches one of its limits.

An emulator writes its files whether or not the harness is waiting, and an unmodified one has no
limit of its own. So a thread watches them. Nothing is dropped to stay below a limit, since a
verdict may rest on an event being absent.
"""

import os
import resource
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from capio.errors import TestbedError
from capio.machine.config import Config
from capio.machine.limits import MIB, in_units

_PERIOD_SECONDS = 0.1


class Watchdog:
    """`files` gives each file by the name of its limit."""

    def __init__(self, config: Config, files: Mapping[str, Path]) -> None:
        self.reached: str | None = None
        """What filled up first, in words."""
        self._config = config
        self._files = files
        self._ulimit, self._hard_ulimit = resource.getrlimit(resource.RLIMIT_FSIZE)
        self._group: int | None = None

    @contextmanager
    def watching(self, pid: int) -> Iterator[None]:
        """Watch an emulator, whose process group must outlast the block."""
        self._set_backstop(pid)
        over = threading.Event()

        def watch() -> None:
            while not over.wait(_PERIOD_SECONDS):
                self.check_files()

        self._group = os.getpgid(pid)
        thread = threading.Thread(target=watch, name="capio-watchdog", daemon=True)
        try:
            thread.start()
        except RuntimeError as error:
            raise TestbedError(
                "the host allows no more threads: see `ulimit -u` and `ulimit -v`"
            ) from error
        try:
            yield
        finally:
            over.set()
            thread.join()
            self._group = None

    def check_files(self) -> None:
        """Measure the files now."""
        for name, path in self._files.items():
            with suppress(OSError):  # this machine has none, or its reader will miss it
                size = path.stat().st_size
                self.check(name, size, path.name)
                if 0 <= self._ulimit <= size:  # an emulator may not notice that its writes fail
                    self._end(f"{path.name} reached {in_units(size)}, the host's `ulimit -f`")

    def check(self, name: str, amount: int, what: str) -> None:
        """End the guest if `what`, which has grown to `amount`, is at the limit `name`."""
        limit = getattr(self._config.limits, name)
        if amount >= limit:
            shown = f"{limit:,}" if name == "windows" else in_units(limit)
            self._end(f"{what} reached the limit of {shown} (`Limits.{name}`)")

    def _end(self, why: str) -> None:
        if self.reached is None:
            self.reached = why
            if self._group is not None:
                with suppress(ProcessLookupError):
                    os.killpg(self._group, signal.SIGKILL)

    def _set_backstop(self, pid: int) -> None:
        """Ctrl-Z stops the thread and not the emulator. The host's kernel then has to step in."""
        limits = [getattr(self._config.limits, name) for name in self._files]
        # A snapshot is a file too, and has the tags besides the memory.
        size = max(*limits, 4 * self._config.memory_mib * MIB)
        size = self._ulimit if 0 <= self._ulimit <= size else size
        with suppress(ProcessLookupError, PermissionError):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, self._hard_ulimit))
