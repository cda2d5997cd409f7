# SPDX-License-Identifier: BSD-2-Clause
"""Show a build's progress: bars on a terminal, and a line now and then in a log."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console
from rich.text import Text

from capio.build.progress import Progress, Status

_SECONDS_BETWEEN_COUNTS = 20
_NAME_WIDTH = 16


@contextmanager
def display(console: Console | None = None) -> Iterator[Progress]:
    """Give a Progress that draws on `console` (standard error), once there is anything to show."""
    console = console or Console(stderr=True)
    if not console.is_interactive:
        yield Lines(console)
        return
    bars = Bars(console)
    try:
        yield bars
    finally:
        bars.close()


class Lines:
    """Prints each new step, and enough of a long one to show that the build is alive."""

    def __init__(self, console: Console, clock: Callable[[], float] = time.monotonic) -> None:
        self._console = console
        self._clock = clock
        self._started = clock()
        self._printed: dict[str, tuple[str, float]] = {}

    def __call__(self, status: Status) -> None:
        now = self._clock()
        step, when = self._printed.get(status.component, (None, now))
        if status.step == step and now - when < _SECONDS_BETWEEN_COUNTS:
            return
        self._printed[status.component] = (status.step, now)
        minutes, seconds = divmod(int(now - self._started), 60)
        line = f"[{minutes:2}:{seconds:02}] {status.component:{_NAME_WIDTH}} {_describe(status)}"
        self._console.print(Text(line), soft_wrap=True)


class Bars:
    """Keeps one live row for each component."""

    def __init__(self, console: Console) -> None:
        self._rows = rich.progress.Progress(
            rich.progress.TextColumn("{task.description}", style="bold", markup=False),
            rich.progress.BarColumn(bar_width=20),
            rich.progress.TimeElapsedColumn(),
            rich.progress.TextColumn("{task.fields[news]}", markup=False),
            console=console,
            refresh_per_second=4,
        )
        self._tasks: dict[str, rich.progress.Task] = {}
        self._lock = threading.Lock()

    def __call__(self, status: Status) -> None:
        with self._lock:
            if status.component not in self._tasks:
                self._rows.start()
                self._rows.add_task(status.component, total=None, news="")
                self._tasks[status.component] = self._rows.tasks[-1]
            # Set directly, as update() cannot take a bar back to having no total.
            task = self._tasks[status.component]
            task.fields["news"] = _describe(status)
            task.completed, task.total = status.completed, status.total
            if status.state in ("done", "failed"):
                task.completed, task.total = int(status.state == "done"), 1
                self._rows.stop_task(task.id)

    def close(self) -> None:
        if self._tasks:
            self._rows.stop()


def _describe(status: Status) -> str:
    if status.total:
        return f"{status.step} ({status.completed}/{status.total})"
    return f"{status.step} (step {status.completed})" if status.completed else status.step
