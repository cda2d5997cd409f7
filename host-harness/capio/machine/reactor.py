# SPDX-License-Identifier: BSD-2-Clause
"""Serves all of a machine's sockets, on the caller's thread, whenever the caller waits.

QEMU blocks when a socket is full, so no socket may be waited on alone. The loop is asyncio's
because qemu.qmp needs one.
"""

import asyncio
import socket
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

_T = TypeVar("_T")
Handler = Callable[[], None]


class Reactor:
    """Handlers run outside the event loop, so that their exceptions reach the caller."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._ready: dict[Handler, None] = {}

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
            self._loop.run_forever()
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
            self._loop.run_forever()
        self._loop.close()

    def _wake(self, handler: Handler) -> None:
        self._ready[handler] = None
        self._loop.stop()

    def _finished(self, task: asyncio.Task[Any]) -> None:
        if not task.cancelled():
            task.exception()  # whoever still waits reads it again; asyncio must not log it
        self._loop.stop()
