# SPDX-License-Identifier: BSD-2-Clause
"""Serves all of a machine's sockets, on the caller's thread, whenever the caller waits.

QEMU blocks when a socket is full, so no socket may be waited on alone. The loop is asyncio's
because qemu.qmp needs one. It is private: the caller's own loop and policy are never touched.
"""

import asyncio
import socket
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

_T = TypeVar("_T")
Handler = Callable[[], None]


class Reactor:
    """Handlers run outside the event loop, so that their exceptions reach the caller."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._ready: dict[Handler, None] = {}
        self._worker = ThreadPoolExecutor(1, "capio-reactor")  # has no thread until it is used

    def on_readable(self, connection: socket.socket, handler: Handler | None) -> None:
        """Set or remove the handler that reads from a socket."""
        if handler is None:
            self._loop.remove_reader(connection)
        else:
            self._loop.add_reader(connection, self._wake, handler)

    def on_writable(self, connection: socket.socket, handler: Handler | None) -> None:
        """Set or remove the handler that writes to a socket."""
        if handler is None:
            self._loop.remove_writer(connection)
        else:
            self._loop.add_writer(connection, self._wake, handler)

    def spawn(self, coroutine: Coroutine[Any, Any, _T]) -> asyncio.Task[_T]:
        """Run a coroutine during the coming turns."""
        task = self._loop.create_task(coroutine)
        task.add_done_callback(self._finished)
        return task

    def turn(self, timeout: float) -> bool:
        """Wait until something happens, and handle it. Returns whether a handler ran."""
        timer = self._loop.call_later(max(timeout, 0), self._loop.stop)
        try:
            self._run_until_stopped()
        finally:
            timer.cancel()
        ready, self._ready = self._ready, {}
        for handler in ready:
            handler()
        return bool(ready)

    def close(self) -> None:
        """Cancel what still runs, and free the loop."""
        while tasks := asyncio.all_tasks(self._loop):
            for task in tasks:
                task.cancel()
            self._loop.call_soon(self._loop.stop)
            self._run_until_stopped()
        self._worker.shutdown()
        self._loop.close()

    def _run_until_stopped(self) -> None:
        """A thread can run one loop, so for a caller that is inside one, a worker runs ours."""
        if not _in_event_loop():
            self._loop.run_forever()
            return
        running = self._worker.submit(self._loop.run_forever)
        try:
            running.result()
        finally:
            if not running.done():  # a signal's handler has raised
                self._loop.call_soon_threadsafe(self._loop.stop)
                running.result()

    def _wake(self, handler: Handler) -> None:
        self._ready[handler] = None
        self._loop.stop()

    def _finished(self, task: asyncio.Task[Any]) -> None:
        if not task.cancelled():
            task.exception()  # whoever still waits reads it again; asyncio must not log it
        self._loop.stop()


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
