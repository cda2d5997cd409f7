# SPDX-License-Identifier: BSD-2-Clause
"""The part of a machine's interface that is its network."""

import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from capio.errors import InputError
from capio.machine import command
from capio.machine.config import Config
from capio.machine.instance import unread
from capio.machine.session import Session
from capio.machine.wire import Wire

_FRAME = "a frame from the guest"
# How long the other connections go unserved for the sake of a timed answer.
_UNDIVIDED_SECONDS = 0.1


class Link(ABC):
    """Ethernet frames, to and from the guest's card."""

    mac = command.MAC
    config: Config
    _session: Session

    @abstractmethod
    def wait_for(self, condition: Callable[[], object], what: str, timeout: float) -> None:
        """Serve the guest until `condition` holds."""

    def send(self, *frames: bytes) -> None:
        """Put Ethernet frames on the wire."""
        self._wire.send(frames)

    @property
    def unsent(self) -> int:
        """A measure of what has been put on the wire, and the emulator has yet to take."""
        cable = self._session.wire.cable
        return len(cable.unsent) + unread(cable.connection)

    def poll(self, timeout: float = 0) -> bytes | None:
        """The guest's next frame, or None if it sends none in time."""
        wire = self._session.wire
        arrived = wire.waiting() or self._session.wait(wire.waiting, _FRAME, timeout)
        return wire.take() if arrived else None

    def received(self) -> list[bytes]:
        """Take the frames that have arrived already. This never waits."""
        return self._session.wire.take_all()

    def receive(self, timeout: float = 5) -> bytes:
        """The guest's next frame."""
        wire = self._session.wire
        self.wait_for(wire.waiting, _FRAME, timeout)
        return wire.take()

    def exchange(self, frame: bytes, timeout: float = 5) -> tuple[bytes, int]:
        """Send a frame. Returns the guest's next one, and the host's nanoseconds between the two.

        Only the two system calls that send and wait are timed. Frames that arrived before are
        dropped, since they cannot be the answer.
        """
        wire = self._wire
        wire.take_all()
        started, ended = wire.exchange(frame, min(timeout, _UNDIVIDED_SECONDS))
        if ended is None:
            return self.receive(timeout), time.perf_counter_ns() - started
        return wire.take(), ended - started

    @contextmanager
    def lend_wire(self) -> Iterator[socket.socket]:
        """The socket that carries the frames, for another process to use during the block."""
        wire = self._wire
        self.wait_for(lambda: wire.cable.between_frames, "the wire to fall quiet", 30)
        with wire.lent() as connection:
            yield connection

    @property
    def _wire(self) -> Wire:
        if not command.has_network(self.config):
            raise InputError("this machine has no network card")
        return self._session.wire
