# SPDX-License-Identifier: BSD-2-Clause
"""Joins the clients of a local port to one port of the guest, in a process of its own.

It opens no socket and connects to nothing: it is given its listeners, and answers only those who
called them. That is what confines the guest. QEMU's slirp cannot do this job: restricted, it
drops the guest's UDP replies, and otherwise it lets the guest out.
"""

import fcntl
import itertools
import math
import resource
import select
import socket
import struct
import sys
import termios
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from capio.network import packets, tcp
from capio.network.cable import Cable
from capio.network.host import GUEST, HOST, PORTS, Host

LAST_DELIVERY_SECONDS = 2
"""How long a gateway that is ending waits for clients to take what it has acknowledged."""

_MAX_DATAGRAM = 65535
_MAX_CONNECTIONS = 4096
_MAX_UDP_CLIENTS = 4096
_MAX_UNSENT = 256 * 1024
_RESET_ON_CLOSE, _FINISH_ON_CLOSE = struct.pack("ii", 1, 0), struct.pack("ii", 0, 0)
_TCP_CLOSE = 7  # in <netinet/tcp.h>
# No event says that a socket's data has all been acknowledged.
_DELIVERY_TICK = 0.02
_PROBES, _PROBE_SECONDS = 6, 0.5


class _Client:
    """An accepted socket, and its connection to the guest."""

    def __init__(self, accepted: socket.socket, connection: tcp.Connection) -> None:
        accepted.setblocking(False)
        accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # However the gateway ends, a stream that it cuts must not look whole.
        accepted.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
        self.socket = accepted
        self.connection = connection
        self._reading = self._writing = True

    @property
    def events(self) -> int:
        """What to wait for. A full outbox leaves the client's data with the client."""
        wanted = self._reading and len(self.connection.outbox) < 2 * tcp.WINDOW
        return select.EPOLLIN * wanted | select.EPOLLOUT * bool(self.connection.inbox)

    @property
    def delivered(self) -> bool:
        """Whether a reset would now lose nothing that the client could still take."""
        if self.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1)[0] == _TCP_CLOSE:
            return True
        return not any(fcntl.ioctl(self.socket, termios.TIOCOUTQ, bytes(4)))

    def read(self) -> None:
        """From the client to the guest."""
        if self.events & select.EPOLLIN:
            data = self.socket.recv(tcp.WINDOW)
            self.connection.outbox += data
            if not data:
                self._reading = False
                self.connection.close()

    def write(self) -> None:
        """From the guest to the client."""
        inbox = self.connection.inbox
        if inbox:
            del inbox[: self.socket.send(inbox)]
        if self.connection.ended and self._writing and not inbox:
            self._writing = False
            self.socket.shutdown(socket.SHUT_WR)


class Gateway:
    """One loop that serves the cable, the listeners and every client."""

    def __init__(
        self, cable: Cable, listener: socket.socket, datagrams: socket.socket, port: int
    ) -> None:
        listener.setblocking(False)
        datagrams.setblocking(False)
        self._cable, self._listener, self._datagrams = cable, listener, datagrams
        self._host = Host(port, self._answer)
        self._clients: dict[tcp.Connection, _Client] = {}
        self._port_of: dict[Any, int] = {}
        self._address_of: dict[int, Any] = {}
        self._udp_ports = itertools.cycle(PORTS)
        self._poller = select.epoll()
        self._watched: dict[int, tuple[int, Callable[[int], None]]] = {}
        self._stopping = False
        self._resetting: set[_Client] = set()
        self._next_delivery_check = 0.0
        self._suspect = False
        self._probes, self._next_probe = 0, math.inf
        # Leave some descriptors for the interpreter, so that accept() never runs out.
        self._limit = min(_MAX_CONNECTIONS, resource.getrlimit(resource.RLIMIT_NOFILE)[0] - 16)

    def run(self, control: socket.socket) -> None:
        """Say on `control` that we listen, and serve until it is closed.

        A byte on `control` says that the server may have gone.
        """
        self._watch(control, select.EPOLLIN, lambda events: self._take_order(control))
        self._watch(self._datagrams, select.EPOLLIN, self._take_datagram)
        self._watch(self._listener, select.EPOLLIN, self._accept)
        try:
            self._flush()
            control.send(b"\n")
            while not self._stopping:
                self._turn(min(self._host.deadline, self._next_probe))
                if time.monotonic() >= self._next_probe:
                    self._probe()
                self._flush()
        finally:
            self._stopping = True
            for source in control, self._datagrams, self._listener, self._cable.connection:
                self._unwatch(source)
            self._end_clients()
        self._flush()
        while not self._cable.between_frames:
            self._cable.wait(1)

    def _turn(self, deadline: float) -> None:
        if self._resetting:
            deadline = min(deadline, self._next_delivery_check)
        timeout = None if deadline == math.inf else max(deadline - time.monotonic(), 0)
        for number, events in self._poller.poll(timeout):
            if watched := self._watched.get(number):
                watched[1](events)
        if self._resetting and time.monotonic() >= self._next_delivery_check:
            self._next_delivery_check = time.monotonic() + _DELIVERY_TICK
            for client in [client for client in self._resetting if client.delivered]:
                self._drop(client)

    def _abort_clients(self) -> None:
        for client in list(self._clients.values()):
            if not client.connection.closed:
                self._host.abort(client.connection)
            self._serve(client, 0)

    def _end_clients(self) -> None:
        self._abort_clients()
        deadline = time.monotonic() + LAST_DELIVERY_SECONDS
        while self._clients and time.monotonic() < deadline:
            self._turn(deadline)
        for client in list(self._clients.values()):
            self._drop(client)

    def _take_order(self, control: socket.socket) -> None:
        if not control.recv(1):
            self._stopping = True
            return
        self._suspect = True
        self._start_probing()

    def _start_probing(self) -> None:
        if self._next_probe == math.inf:
            self._probes, self._next_probe = 0, time.monotonic()
        else:  # a server may have started since the last probe
            self._cable.send([packets.arp_request(HOST, GUEST)])

    def _probe(self) -> None:
        """lwIP dies with its program, and then nothing in the guest is left to send a reset."""
        if self._probes == _PROBES:
            self._next_probe = math.inf
            self._abort_clients()
        else:
            self._probes, self._next_probe = self._probes + 1, time.monotonic() + _PROBE_SECONDS
            self._cable.send([packets.arp_request(HOST, GUEST)])

    def _take_proof_of_life(self) -> None:
        """The stack that answers may be a new one."""
        self._suspect, self._next_probe = False, math.inf
        for connection in self._clients:
            connection.probe()
            self._host.touch(connection)

    def _watch(self, source: socket.socket, events: int, handler: Callable[[int], None]) -> None:
        """With no events it is not watched at all, since epoll would still report a hang-up."""
        number = source.fileno()
        before = self._watched.pop(number, (0, None))[0]
        if events:
            self._watched[number] = events, handler
        if events == before:
            return
        if not events:
            self._poller.unregister(number)
        elif before:
            self._poller.modify(number, events)
        else:
            self._poller.register(number, events)

    def _unwatch(self, source: socket.socket) -> None:
        self._watch(source, 0, lambda events: None)

    def _flush(self) -> None:
        frames, closed = self._host.flush(time.monotonic())
        self._cable.send(frames)
        events = select.EPOLLIN | select.EPOLLOUT * bool(self._cable.unsent)
        self._watch(self._cable.connection, events, self._take_frames)
        for connection in closed:
            if client := self._clients.get(connection):
                self._serve(client, 0)

    def _take_frames(self, events: int) -> None:
        now, frames = time.monotonic(), self._cable.receive()
        if self._suspect and any(packets.answers(frame, HOST, GUEST) for frame in frames):
            self._take_proof_of_life()
        for connection in {self._host.take(frame, now) for frame in frames}:
            if connection and (client := self._clients.get(connection)):
                self._serve(client, 0)

    def _accept(self, events: int) -> None:
        with suppress(BlockingIOError, ConnectionError):
            accepted, _ = self._listener.accept()
            client = _Client(accepted, self._host.connect(time.monotonic()))
            self._clients[client.connection] = client
            self._serve(client, 0)
            if self._suspect:
                self._start_probing()
        if len(self._clients) >= self._limit:
            self._unwatch(self._listener)

    def _serve(self, client: _Client, events: int) -> None:
        connection = client.connection
        self._host.touch(connection)
        try:
            with suppress(BlockingIOError):
                client.write()
            if events & ~select.EPOLLOUT:
                with suppress(BlockingIOError):
                    client.read()
        except OSError:
            self._drop(client)
            return
        if connection.broken:
            connection.outbox.clear()  # the client may read only when it has written all
        if connection.closed and not connection.inbox:
            if not connection.broken:
                client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _FINISH_ON_CLOSE)
            # The guest has been told that its data arrived, and a reset drops what is unsent.
            if not connection.broken or client.delivered:
                self._drop(client)
                return
            self._resetting.add(client)
        self._watch(client.socket, client.events, lambda events: self._serve(client, events))

    def _drop(self, client: _Client) -> None:
        """Close a client. Unless both sides have finished, both get a reset."""
        connection = client.connection
        if not connection.closed:
            self._host.abort(connection)
        self._unwatch(client.socket)
        client.socket.close()
        del self._clients[connection]
        self._resetting.discard(client)
        if not self._stopping:
            self._watch(self._listener, select.EPOLLIN, self._accept)

    def _take_datagram(self, events: int) -> None:
        try:
            payload, address = self._datagrams.recvfrom(_MAX_DATAGRAM)
        except BlockingIOError:
            return
        if len(self._cable.unsent) > _MAX_UNSENT:
            return
        # The clients are kept in the order of their last use, and the oldest is forgotten. Its port
        # is not passed straight on, or the newcomer would get an answer that is still on its way.
        port = self._port_of.pop(address, None)
        if port is None:
            port = next(port for port in self._udp_ports if port not in self._address_of)
            if len(self._port_of) == _MAX_UDP_CLIENTS:
                del self._address_of[self._port_of.pop(next(iter(self._port_of)))]
        self._port_of[address], self._address_of[port] = port, address
        self._host.send_datagram(port, payload)

    def _answer(self, port: int, payload: bytes) -> None:
        if address := self._address_of.get(port):
            with suppress(OSError):  # UDP may lose it
                self._datagrams.sendto(payload, address)


def main() -> None:
    """The arguments are the guest's port and four inherited sockets."""
    port, *numbers = map(int, sys.argv[1:])
    control, wire, listener, datagrams = (socket.socket(fileno=number) for number in numbers)
    with suppress(ConnectionError):  # the emulator has gone, which the harness reports
        Gateway(Cable(wire), listener, datagrams, port).run(control)


if __name__ == "__main__":
    main()
