# SPDX-License-Identifier: BSD-2-Clause
"""A client on the guest's own cable, where a test can lose or reorder any frame."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import TypeAlias

from capio.machine import Machine, Process, ProgramError
from capio.network import tcp
from capio.network.host import Host
from capio.services.servers import PORTS

Filter: TypeAlias = Callable[[bytes], Iterable[bytes]]
"""Is given each frame, and returns those that pass in its place."""

_TICK = 0.1


def _intact(frame: bytes) -> Iterable[bytes]:
    return (frame,)


class Peer:
    """Speaks TCP and UDP to a server. Nothing moves unless one of its methods is waiting."""

    def __init__(self, machine: Machine, server: Process, service: str = "echo") -> None:
        self.datagrams: deque[tuple[int, bytes]] = deque()
        """Our port and the payload, for each datagram that has arrived."""
        self.host = Host(PORTS[service], lambda *datagram: self.datagrams.append(datagram))
        self.to_guest: Filter = _intact
        self.from_guest: Filter = _intact
        self._machine = machine
        self._server = server

    def wait(self, done: Callable[[], object], what: str, timeout: float = 20) -> None:
        """Serve the wire until `done` holds. Raises ProgramError if the server ends or stalls."""
        machine, deadline = self._machine, time.monotonic() + timeout
        while True:
            finished, now = done(), time.monotonic()
            if frames := self.host.flush(now)[0]:
                machine.send(*(passed for frame in frames for passed in self.to_guest(frame)))
            if finished:
                return
            if self._server.result is not None:
                raise ProgramError(f"while waiting for {what}, {self._server.result}")
            if now > deadline:
                machine.run("true")  # a hung guest is the testbed's failure, not the server's
                raise ProgramError(f"gave up waiting for {what} after {timeout:g} s")
            if first := machine.poll(min(self.host.deadline - now, _TICK)):
                for frame in first, *machine.received():
                    for passed in self.from_guest(frame):
                        self.host.take(passed, time.monotonic())

    def connect(self) -> tcp.Connection:
        """Open a connection."""
        connection = self.host.connect(time.monotonic())
        self._wait_on(connection, lambda: connection.established, "a connection")
        return connection

    def ask(self, connection: tcp.Connection, request: bytes, size: int) -> bytes:
        """Send a request, and return the next `size` bytes that come back."""
        connection.outbox += request
        answer = bytearray()

        def collect() -> bool:
            wanted = size - len(answer)
            answer.extend(connection.inbox[:wanted])
            del connection.inbox[:wanted]
            self.host.touch(connection)
            return len(answer) == size or connection.ended

        self._wait_on(connection, collect, f"{size:,} bytes over TCP", 60)
        return bytes(answer)

    def close(self, connection: tcp.Connection) -> None:
        """Close our side, and wait for the server to close its own."""
        connection.close()
        self.host.touch(connection)
        self._wait_on(connection, lambda: connection.closed, "the server to close")

    def _wait_on(
        self, connection: tcp.Connection, done: Callable[[], object], what: str, timeout: float = 20
    ) -> None:
        self.wait(lambda: connection.broken or done(), what, timeout)
        if connection.broken:
            raise ProgramError(f"the connection was reset while waiting for {what}")
