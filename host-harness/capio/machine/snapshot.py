# SPDX-License-Identifier: BSD-2-Clause
"""A guest saved at its first prompt. Restoring it is several times quicker than booting."""

import os
import threading
import weakref
from dataclasses import dataclass
from pathlib import Path

from capio.machine import command
from capio.machine.config import Config
from capio.trace import Event, Layout


def can_save(config: Config) -> bool:
    """Whether a snapshot would hold all of this machine's devices."""
    return all(attached.found.saves_state for attached in config.attachments)


class State:
    """An emulator's migration stream, in a file in memory that any number of emulators can read."""

    def __init__(self, stream: bytes) -> None:
        self.descriptor = os.memfd_create("snapshot")
        weakref.finalize(self, os.close, self.descriptor)
        self.path = Path(command.inherited(self.descriptor))
        self.path.write_bytes(stream)


@dataclass(frozen=True)
class Snapshot:
    """All that a boot leaves behind, in the emulator and in the harness."""

    config: Config
    state: State
    console: str
    layout: Layout
    events: tuple[Event, ...]


class Snapshots:
    """Lets machines of one build boot once for each configuration. Threads may share it.

    A snapshot is taken before any program has run, so nothing passes from one machine to the next.
    """

    def __init__(self, kept: int = 8) -> None:
        self._kept = kept
        self._saved: list[Snapshot] = []
        self._lock = threading.Lock()

    def find(self, config: Config) -> Snapshot | None:
        """The snapshot of a machine with this configuration, if one has booted."""
        found = next((saved for saved in self._saved if saved.config == config), None)
        if found:
            self._put_first(found)
        return found

    def add(self, snapshot: Snapshot) -> None:
        """Keep this one, in place of the least recently used if there are too many."""
        self._put_first(snapshot)

    def _put_first(self, snapshot: Snapshot) -> None:
        with self._lock:
            others = (saved for saved in self._saved if saved.config != snapshot.config)
            self._saved = [snapshot, *others][: self._kept]
