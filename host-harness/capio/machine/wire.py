# SPDX-License-Identifier: BSD-2-Clause
"""The far end of the guest's Ethernet cable."""

import select
import socket
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from capio.errors import InputError
from capio.machine.errors import EndedError
from capio.machine.reactor import Reactor
from capio.machine.watchdog import Watchdog
from capio.network.cable import Cable, join

# QEMU's stream socket backend hangs up on a longer one.
_MAX_FRAME = 65536 + 4096
# What Python needs to keep a frame, besides its bytes.
_FRAME_OVERHEAD = 64


class Wire:
    """Frames to and from the guest, in order and without loss.

    The console reports the emulator's end, so here it is no error.
    """

    def __init__(self, connection: socket.socket, reactor: Reactor, watchdog: Watchdog) -> None:
        self.cable = Cable(connection)
        self._reactor = reactor
        self._watchdog = watchdog
        self._received: deque[bytes] = deque()
        self._received_bytes = 0
        self.has_ended = self._lent = self._was_lent = False
        self._poller = select.poll()
        self._poller.register(connection, select.POLLIN)
        reactor.on_readable(connection, self._read)

    def waiting(self) -> int:
        """How many frames have arrived, and not been taken."""
        return len(self._received)

    @property
    def is_settled(self) -> bool:
        """Whether the last frame for the guest is known to have been sent whole."""
        return not (self.cable.unsent or self._was_lent)

    def take(self) -> bytes:
        """The oldest of them."""
        frame = self._received.popleft()
        self._received_bytes -= len(frame)
        return frame

    def take_all(self) -> list[bytes]:
        """All of them."""
        frames, self._received_bytes = list(self._received), 0
        self._received.clear()
        return frames

    def send(self, frames: Sequence[bytes]) -> None:
        """Queue frames for the guest."""
        self._check(frames)
        self.cable.unsent += join(frames)
        self._flush()

    def exchange(self, frame: bytes, patience: float) -> tuple[int, int | None]:
        """Send a frame, and sleep on this socket alone until one arrives, or for `patience`.

        Returns the clock's nanoseconds just before sending, and on waking for the answer.
        """
        self._check([frame])
        self.cable.unsent += join([frame])
        started = time.perf_counter_ns()
        try:
            self.cable.send()
            if self._poller.poll(1000 * patience):
                ended = time.perf_counter_ns()
                self._receive()
                return started, ended if self._received else None
        except ConnectionError:
            pass
        finally:
            if self.cable.unsent:
                self._flush()
        return started, None

    @contextmanager
    def lent(self) -> Iterator[socket.socket]:
        """Give the socket to another user, who must leave it between frames too."""
        self._check([])
        connection = self.cable.connection
        self._reactor.on_readable(connection, None)
        self._lent = self._was_lent = True
        try:
            yield connection
        finally:
            self._lent = False
            self._reactor.on_readable(connection, self._read)

    def _check(self, frames: Sequence[bytes]) -> None:
        if self.has_ended:
            raise EndedError
        if self._lent:
            raise InputError("the wire is in use while a service is offered")
        for frame in frames:
            if not 0 < len(frame) <= _MAX_FRAME:
                raise InputError(f"a frame has 1 to {_MAX_FRAME} bytes, not {len(frame)}")

    def _flush(self) -> None:
        try:
            self.cable.send()
        except ConnectionError:
            self.cable.unsent.clear()
        self._reactor.on_writable(self.cable.connection, self._flush if self.cable.unsent else None)

    def _receive(self) -> None:
        frames = self.cable.receive()
        self._received += frames
        self._received_bytes += sum(map(len, frames))
        size = self._received_bytes + _FRAME_OVERHEAD * len(self._received)
        self._watchdog.check("frames", size, "the frames that nothing has received")

    def _read(self) -> None:
        try:
            self._receive()
        except ConnectionError:
            self._reactor.on_readable(self.cable.connection, None)
