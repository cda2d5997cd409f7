# SPDX-License-Identifier: BSD-2-Clause
"""The guest's one neighbour. It only ever calls: it accepts no connection and routes nothing."""

import itertools
import math
from collections.abc import Callable, Iterator

from capio.network import packets, tcp
from capio.network.packets import Endpoint, Packet

GUEST_MAC, GUEST_ADDRESS = "52:54:00:12:34:56", "10.0.2.15"
HOST_MAC, HOST_ADDRESS = "52:55:0a:00:02:02", "10.0.2.2"
GUEST = Endpoint.parse(GUEST_MAC, GUEST_ADDRESS, 7)
HOST = Endpoint.parse(HOST_MAC, HOST_ADDRESS, 40000)
PORTS = range(1024, 65536)

_SEQUENCE_HZ = 250_000  # RFC 9293, 3.4.1
# A port on which the guest still has a connection costs a reset and a second SYN. So a host's first
# port comes from the clock: past those of a host before it, and not round to them within TIME-WAIT.
_PORTS_HZ = 500


class Host:
    """Talks to one port of the guest. Give it each frame with `take`, and send what `flush` has."""

    def __init__(self, port: int, on_datagram: Callable[[int, bytes], None]) -> None:
        """`on_datagram` gets our port and the payload of each datagram from that port."""
        self.connections: dict[int, tcp.Connection] = {}
        """By our port. One is removed when it has closed."""
        self.damaged = 0
        """Datagrams and segments with a wrong length or checksum."""
        self._guest = GUEST.at(port)
        self._on_datagram = on_datagram
        self._frames: list[bytes] = []
        self._changed: set[tcp.Connection] = set()
        self._timed: set[tcp.Connection] = set()
        self._ports: Iterator[int] | None = None
        self._ident = 0
        self._partial: Packet | None = None

    def connect(self, now: float) -> tcp.Connection:
        """Open a connection."""
        if self._ports is None:
            first = int(now * _PORTS_HZ) % len(PORTS)
            self._ports = itertools.cycle(itertools.chain(PORTS[first:], PORTS[:first]))
        port = next(port for port in self._ports if port not in self.connections)
        connection = tcp.Connection(HOST.at(port), self._guest, int(now * _SEQUENCE_HZ))
        self.connections[port] = connection
        self.touch(connection)
        return connection

    def touch(self, connection: tcp.Connection) -> None:
        """Note that a connection was written to, read from or closed."""
        self._changed.add(connection)

    def abort(self, connection: tcp.Connection) -> None:
        """Reset a connection."""
        self._frames += connection.abort()
        self.touch(connection)

    def send_datagram(self, port: int, payload: bytes) -> None:
        """Send from one of our ports."""
        self._ident = (self._ident + 1) & 0xFFFF
        self._frames += packets.udp_fragments(HOST.at(port), self._guest, payload, self._ident)

    def take(self, frame: bytes, now: float) -> tcp.Connection | None:
        """Take in a frame from the guest. Returns the connection that it was for."""
        packet = packets.parse_ip(frame)
        if packet is None:
            if packets.asks_for(frame, HOST):
                self._frames.append(packets.arp_reply(HOST, GUEST))
        elif (packet.source, packet.target) == (GUEST.ip, HOST.ip):
            whole = self._reassemble(packet)
            if whole and whole.protocol == packets.TCP:
                return self._take_segment(whole, now)
            if whole and whole.protocol == packets.UDP:
                self._take_datagram(whole)
        return None

    @property
    def deadline(self) -> float:
        """When `flush` is due even if nothing happens."""
        return min([connection.deadline for connection in self._timed], default=math.inf)

    def flush(self, now: float) -> tuple[list[bytes], list[tcp.Connection]]:
        """The frames to send now, and the connections that have closed."""
        due = self._changed.union([each for each in self._timed if each.deadline <= now])
        frames, closed = self._frames, []
        self._frames, self._changed = [], set()
        for connection in due:
            frames += connection.flush(now)
            if connection.closed or connection.deadline == math.inf:
                self._timed.discard(connection)
            else:
                self._timed.add(connection)
            if connection.closed and self.connections.get(connection.local.port) is connection:
                closed.append(self.connections.pop(connection.local.port))
        return frames, closed

    def _take_segment(self, packet: Packet, now: float) -> tcp.Connection | None:
        segment = tcp.parse(packet)
        if segment is None:
            self.damaged += 1
            return None
        connection = self.connections.get(segment.target)
        if connection and segment.source == self._guest.port:
            connection.take(segment, now)
            self.touch(connection)
            return connection
        if not segment.flags & tcp.RST:
            self._frames.append(tcp.refusal(segment).frame(HOST, GUEST))
        return None

    def _reassemble(self, packet: Packet) -> Packet | None:
        """Fragments come in order and one packet at a time, since nothing lies between us.

        TCP comes in fragments too: that is how QEMU 7.0's card does segmentation offload.
        """
        if packet.offset:
            start, self._partial = self._partial, None
            if start is None or (start.ident, len(start.body)) != (packet.ident, packet.offset):
                return None
            packet = start._replace(body=start.body + packet.body, more=packet.more)
        if packet.more:
            self._partial = packet
            return None
        return packet

    def _take_datagram(self, packet: Packet) -> None:
        if (datagram := packets.parse_udp(packet)) is None:
            self.damaged += 1
        elif datagram[0] == self._guest.port:
            self._on_datagram(*datagram[1:])
