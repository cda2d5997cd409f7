# SPDX-License-Identifier: BSD-2-Clause
"""Frames on the stream socket of QEMU's network backend, which puts the length before each."""

import select
import socket
import struct
from collections.abc import Iterable

_LENGTH = struct.Struct("!I")
_CHUNK = 64 * 1024


def join(frames: Iterable[bytes]) -> bytes:
    """The stream that carries these frames."""
    return b"".join([_LENGTH.pack(len(frame)) + frame for frame in frames])


def split(data: bytearray) -> list[bytes]:
    """Remove the complete frames from `data`."""
    frames = []
    while len(data) >= _LENGTH.size:
        end = _LENGTH.size + _LENGTH.unpack_from(data)[0]
        if len(data) < end:
            break
        frames.append(bytes(data[_LENGTH.size : end]))
        del data[:end]
    return frames


class Cable:
    """One user of the socket. It never blocks, and raises ConnectionError at the emulator's end."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self.connection = connection
        self.unsent = bytearray()
        self._unread = bytearray()

    def send(self, frames: Iterable[bytes] = ()) -> None:
        """Send what fits now, and keep the rest for the next call."""
        self.unsent += join(frames)
        if self.unsent:
            try:
                del self.unsent[: self.connection.send(self.unsent)]
            except BlockingIOError:
                return

    def receive(self) -> list[bytes]:
        """The frames that have arrived."""
        try:
            data = self.connection.recv(_CHUNK)
        except BlockingIOError:
            return []
        if not data:
            raise ConnectionResetError("the emulator hung up")
        self._unread += data
        return split(self._unread)

    def wait(self, timeout: float) -> list[bytes]:
        """Sleep until the socket is of use, then send and receive."""
        poller = select.poll()
        poller.register(self.connection, select.POLLIN | (select.POLLOUT if self.unsent else 0))
        poller.poll(1000 * max(timeout, 0))
        self.send()
        return self.receive()

    @property
    def between_frames(self) -> bool:
        """Whether another user could take over."""
        return not self.unsent and not self._unread
