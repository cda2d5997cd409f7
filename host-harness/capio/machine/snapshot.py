# SPDX-License-Identifier: BSD-2-Clause
"""A guest as its boot left it. Restoring that is quicker than booting, and rewinding more so."""

import os
import threading
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import msgspec

from capio.machine.config import Config
from capio.machine.instance import Instance
from capio.trace import Event, Layout


def can_save(config: Config) -> bool:
    """Whether a snapshot would hold all of this machine's devices."""
    return all(attached.found.saves_state for attached in config.attachments)


class Stage(msgspec.Struct, frozen=True):
    """What the harness had seen of a guest, at a point of its boot."""

    key: str
    """A digest of all that the guest had been given by then."""
    console: str
    layout: Layout
    events: tuple[Event, ...]


class Snapshot:
    """A stage, and the emulator's state at it, which any number of emulators can read at once."""

    def __init__(self, stage: Stage, descriptor: int) -> None:
        """It takes over `descriptor`, a file that starts with a migration stream."""
        self.stage, self.descriptor = stage, descriptor
        weakref.finalize(self, os.close, descriptor)


@dataclass(frozen=True, eq=False)
class Warm:
    """An idle emulator that has been rewound to the last of its checkpoints."""

    instance: Instance
    checkpoints: Sequence[Stage]


class Snapshots:
    """Lets machines boot once for each configuration. Threads may share it.

    A snapshot is taken before any program has run, so nothing passes from one machine to the next.
    It also keeps up to `warm` idle emulators, until it is closed or collected.
    """

    def __init__(self, kept: int = 8, warm: int = 4) -> None:
        self.warm = warm
        self._kept = kept
        self._saved: list[Snapshot] = []
        self._idle: list[Warm] = []
        self._lock = threading.Lock()
        weakref.finalize(self, _end_all, self._idle)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self.warm = 0
            _end_all(self._idle)

    def take_warm(self, keys: Sequence[str]) -> Warm | None:
        """An idle emulator that is at the last of these stages, or else has been at the first.

        The caller must end it, or put it back.
        """
        with self._lock:
            while idle := [one for one in self._idle if one.checkpoints[0].key == keys[0]]:
                # Of those that must go back, the one that has been idle longest.
                warm = next((one for one in idle if one.checkpoints[-1].key == keys[-1]), idle[-1])
                self._idle.remove(warm)
                if warm.instance.child.poll() is None:
                    return warm
                warm.instance.close()
        return None

    def put_warm(self, warm: Warm) -> None:
        """Keep this one, and end the one that has been idle longest if there are too many."""
        with self._lock:
            self._idle.insert(0, warm)
            surplus = self._idle[self.warm :]
            del self._idle[self.warm :]
        _end_all(surplus)

    def find(self, key: str) -> Snapshot | None:
        """The snapshot of that stage, if a machine has come to it."""
        found = next((saved for saved in self._saved if saved.stage.key == key), None)
        if found:
            self._put_first(found)
        return found

    def add(self, snapshot: Snapshot, lasting: bool = True) -> None:
        """Keep this one, in place of the least recently used if there are too many.

        Unless it is `lasting`, its key says too little for another process to go by.
        """
        self._put_first(snapshot)

    def _put_first(self, snapshot: Snapshot) -> None:
        with self._lock:
            others = (saved for saved in self._saved if saved.stage.key != snapshot.stage.key)
            self._saved = [snapshot, *others][: self._kept]


def _end_all(idle: list[Warm]) -> None:
    while idle:
        idle.pop().instance.close()
