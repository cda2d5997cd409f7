# SPDX-License-Identifier: BSD-2-Clause
"""One end of gdb's remote serial protocol."""

import re
import socket
from typing import Self

INTERRUPT = "\x03"

_MESSAGE = re.compile(r"[+-]*(?:\$([^#]*)#..|(\x03))", re.DOTALL)
_CHUNK = 1 << 16


class Link:
    """A packet is text with one character for each byte. The socket never damages one."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self._received = ""

    @classmethod
    def connect(cls, path: str) -> Self:
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(path)
        return cls(connection)

    def send(self, packet: str) -> None:
        data = packet.encode("latin-1")
        framed = data if packet == INTERRUPT else b"$%s#%02x" % (data, sum(data) % 256)
        self.socket.sendall(framed)

    def fill(self) -> None:
        """Wait for more bytes. Raises ConnectionError once the other end has gone."""
        if not (data := self.socket.recv(_CHUNK)):
            raise ConnectionResetError
        self._received += data.decode("latin-1")

    def take(self) -> str | None:
        """The next packet, or INTERRUPT, if it has arrived."""
        if not (found := _MESSAGE.match(self._received)):
            return None
        self._received = self._received[found.end() :]
        if found[2]:
            return INTERRUPT
        self.socket.sendall(b"+")
        return found[1]

    def receive(self) -> str:
        while (packet := self.take()) is None:
            self.fill()
        return packet

    def ask(self, packet: str) -> str:
        self.send(packet)
        return self.receive()
