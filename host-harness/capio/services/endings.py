# SPDX-License-Identifier: BSD-2-Clause
"""Notices that a server may have gone, even while the caller's thread is blocked in a client."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from capio.machine import Machine, Process

_PERIOD = 0.2


@contextmanager
def watching(machine: Machine, notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify`, on a thread, when a program ends that was running already, or is killed."""
    first = set(machine.peek_programs())
    stop = threading.Event()

    def watch() -> None:
        watched = set(first)
        ended: set[Process] = set()
        while not stop.wait(_PERIOD):
            programs = machine.peek_programs()
            ended &= programs.keys()
            watched |= programs.keys() - ended
            for process in list(watched):
                if ending := process.result or programs.get(process):
                    watched.remove(process)
                    ended.add(process)
                    if process in first or ending.signal:
                        notify()

    thread = threading.Thread(target=watch, name="capio-endings", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
