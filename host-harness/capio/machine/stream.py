# SPDX-License-Identifier: BSD-2-Clause
"""A byte stream to and from the emulator that never blocks."""

import socket
from collections.abc import Callable

from capio.machine.reactor import Reactor

_CHUNK = 256 * 1024


class Stream:
    """Buffers both ways. The console reports the emulator's end, so here it is no error."""

    def __init__(
        self, connection: socket.socket, reactor: Reactor, consume: Callable[[bytearray], None]
    ) -> None:
        """`consume` is given the unread input, and deletes from it what it has used."""
        connection.setblocking(False)
        self._connection = connection
        self._reactor = reactor
        self._consume = consume
        self._input = bytearray()
        self.unsent = bytearray()
        reactor.on_readable(connection, self._read)

    def send(self, data: bytes = b"") -> None:
        """Send what the socket takes now, and the rest during the coming waits."""
        self.unsent += data
        try:
            del self.unsent[: self._connection.send(self.unsent)]
        except BlockingIOError:
            pass
        except ConnectionError:
            self.unsent.clear()
        self._reactor.on_writable(self._connection, self.send if self.unsent else None)

    def _read(self) -> None:
        try:
            data = self._connection.recv(_CHUNK)
        except BlockingIOError:
            return
        except ConnectionError:
            data = b""
        if not data:
            self._reactor.on_readable(self._connection, None)
        self._input += data
        self._consume(self._input)
