# SPDX-License-Identifier: BSD-2-Clause
"""Times a guest's silence, leaving out the time for which a busy host kept it from running."""

import time
from contextlib import suppress
from pathlib import Path


class Silence:
    """Starts at the first reading after a reset, so a guest that talks costs nothing."""

    def __init__(self, pid: int, proc: Path = Path("/proc")) -> None:
        self._threads = proc / str(pid) / "task"
        self._start: tuple[float, dict[str, float]] | None = None

    def reset(self) -> None:
        """The guest has said something."""
        self._start = None

    def seconds(self) -> float:
        """How long it has been silent, less the wait of the emulator's most starved thread."""
        now, waits = time.monotonic(), self._waits()
        since, before = self._start = self._start or (now, waits)
        starved = max((wait - before.get(name, 0) for name, wait in waits.items()), default=0)
        return now - since - starved

    def _waits(self) -> dict[str, float]:
        """Each thread's seconds on a run queue. A kernel without that figure gives none."""
        waits = {}
        with suppress(OSError):  # the emulator has ended, which its console will tell
            for thread in self._threads.iterdir():
                with suppress(OSError):
                    waits[thread.name] = int((thread / "schedstat").read_text().split()[1]) / 1e9
        return waits
