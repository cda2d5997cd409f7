# SPDX-License-Identifier: BSD-2-Clause
"""The far end of the guest's Ethernet cable."""

import socket
import struct
from collections import deque
from collections.abc import Iterable

from capio.errors import InputError
from capio.machine.reactor import Reactor
from capio.machine.stream import Stream

# QEMU's stream socket backend puts the length before each frame, and hangs up on a longer one.
_LENGTH = struct.Struct("!I")
_MAX_FRAME = 65536 + 4096


class Wire:
    """Frames to and from the guest, in order and without loss."""

    def __init__(self, connection: socket.socket, reactor: Reactor) -> None:
        self.received: deque[bytes] = deque()
        self._stream = Stream(connection, reactor, self._split)

    def send(self, frames: Iterable[bytes]) -> None:
        """Queue frames for the guest."""
        parts = []
        for frame in frames:
            if not 0 < len(frame) <= _MAX_FRAME:
                raise InputError(f"a frame has 1 to {_MAX_FRAME} bytes, not {len(frame)}")
            parts += [_LENGTH.pack(len(frame)), frame]
        self._stream.write(b"".join(parts))

    def _split(self, data: bytearray) -> None:
        while len(data) >= _LENGTH.size:
            end = _LENGTH.size + _LENGTH.unpack_from(data)[0]
            if len(data) < end:
                return
            self.received.append(bytes(data[_LENGTH.size : end]))
            del data[:end]
