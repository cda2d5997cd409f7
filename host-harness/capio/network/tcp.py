# SPDX-License-Identifier: BSD-2-Clause
"""The client's side of TCP (RFC 9293), with no I/O and no clock of its own.

The cable is short and has no other user, so there is no congestion control, window scaling or
SACK. Sequence numbers are counted from each side's SYN and do not wrap: only the wire's do.
"""

import math
import struct
from typing import NamedTuple

from capio.network import packets
from capio.network.packets import Endpoint, Packet

FIN, SYN, RST, PSH, ACK = 1, 2, 4, 8, 16
WINDOW = 0xFFFF

_HEADER = struct.Struct("!HHIIBBHHH")
MSS = packets.MTU - 20 - _HEADER.size
_DEFAULT_MSS = 536
_END, _NOP, _MSS_KIND = 0, 1, 2
_MSS_OPTION = struct.pack("!BBH", _MSS_KIND, 4, MSS)
_MODULUS = 1 << 32
# Long enough for the next request to carry the acknowledgement, as a real client's would.
_ACK_DELAY = 0.02
_FIRST_TIMEOUT, _LONGEST_TIMEOUT = 0.3, 2.0
_ATTEMPTS = 60
_DUPLICATES = 3


class Segment(NamedTuple):
    """A segment as the wire has it."""

    source: int
    target: int
    seq: int
    ack: int
    flags: int
    window: int
    options: bytes = b""
    data: bytes = b""

    def frame(self, sender: Endpoint, receiver: Endpoint) -> bytes:
        """Its frame. The ports are the segment's own."""
        source, target, seq, ack, flags, window, options, data = self
        offset = (_HEADER.size + len(options)) << 2
        body = _HEADER.pack(source, target, seq, ack, offset, flags, window, 0, 0) + options + data
        summed = packets.body_checksum(sender.ip, receiver.ip, packets.TCP, body)
        return packets.ip(sender, receiver, packets.TCP, packets.with_checksum(body, 16, summed))


def parse(packet: Packet) -> Segment | None:
    """The segment in a packet, if there is a sound one."""
    body = packet.body
    if packet.protocol != packets.TCP or len(body) < _HEADER.size:
        return None
    source, target, seq, ack, offset, flags, window, _, _ = _HEADER.unpack_from(body)
    start = 4 * (offset >> 4)
    if not _HEADER.size <= start <= len(body):
        return None
    if packets.body_checksum(packet.source, packet.target, packets.TCP, body):
        return None
    options = body[_HEADER.size : start]
    return Segment(source, target, seq, ack, flags, window, options, body[start:])


def refusal(segment: Segment) -> Segment:
    """The reset that answers a segment for which there is no connection."""
    if segment.flags & ACK:
        return Segment(segment.target, segment.source, segment.ack, 0, RST, 0)
    length = len(segment.data) + (segment.flags & (SYN | FIN)).bit_count()
    ack = (segment.seq + length) % _MODULUS
    return Segment(segment.target, segment.source, 0, ack, RST | ACK, 0)


class Connection:
    """Call `take` with each segment that arrives, and `flush` after anything has changed."""

    def __init__(self, local: Endpoint, remote: Endpoint, initial: int) -> None:
        self.local, self.remote = local, remote
        self.outbox = bytearray()
        """Append what is to be sent. It stays until it is acknowledged."""
        self.inbox = bytearray()
        """What has arrived, in order. Deleting from it opens the window."""
        self.established = False
        self.ended = False
        """Whether the server has closed its side. `inbox` may still hold data."""
        self.broken = False
        """Whether it was reset, or given up."""
        self.deadline = math.inf
        """When `flush` is due even if nothing happens."""

        self._initial, self._their_initial = initial, 0
        self._acked = self._sent = 0
        self._fin: int | None = None
        self._room, self._mss = 0, _DEFAULT_MSS
        self._resend_at = math.inf
        self._attempts = self._duplicates = self._recovered = 0
        self._hole = False

        self._expected = self._announced = 0
        self._edge = 0
        self._early: dict[int, Segment] = {}
        self._ack_at = math.inf
        self._acks_owed = 0
        self._refusal: Segment | None = None

    @property
    def closed(self) -> bool:
        """Whether nothing more will pass either way."""
        return self.broken or (self.ended and self._fin is not None and self._acked > self._fin)

    def close(self) -> None:
        """End our side, after what is in `outbox`."""
        if self._fin is None:
            self._fin = max(self._acked, 1) + len(self.outbox)

    def probe(self) -> None:
        """Send an acknowledgement, which a server that has forgotten us answers with a reset."""
        self._acks_owed += self.established

    def abort(self) -> list[bytes]:
        """Give up. Returns the frame that says so."""
        frames = [] if self.closed else [self._frame(self._sent, RST | ACK)]
        self.broken = True
        return frames

    def take(self, segment: Segment, now: float) -> None:
        """Take in a segment from the server."""
        ack = _unwrap(segment.ack - self._initial, self._acked)
        if not self.established:
            if segment.flags & ACK and ack == 1 and segment.flags & (SYN | RST):
                self._synchronise(segment)
            elif segment.flags & (ACK | RST) == ACK and ack != 1:
                # The server remembers an older connection from this port. RFC 9293, 3.5.1.
                self._refusal = refusal(segment)
            return
        seq = _unwrap(segment.seq - self._their_initial, self._expected)
        if segment.flags & RST:
            self.broken |= self._announced <= seq <= self._edge
        elif segment.flags & SYN:
            self._acks_owed += 1
        elif segment.flags & ACK and ack <= self._sent:
            self._take_ack(ack, segment)
            self._take_data(seq, segment, now)

    def flush(self, now: float) -> list[bytes]:
        """The frames to send now."""
        if self.broken:
            return []
        frames = []
        if self._refusal:
            frames.append(self._refusal.frame(self.local, self.remote))
            self._refusal = None
        if now >= self._resend_at:
            self._attempts += 1
            if self._attempts > _ATTEMPTS:
                return self.abort()
            self._resend_at = math.inf
            self._hole, self._recovered = True, self._sent
        if self._hole:
            self._hole = False
            frames += self._again()
        frames += self._fresh()

        if not frames and (now >= self._ack_at or self._window_opened()):
            self._acks_owed = max(self._acks_owed, 1)
        frames += [self._frame(self._sent, ACK) for _ in range(self._acks_owed - len(frames))]
        self._acks_owed = 0
        if self._resend_at == math.inf and (self._sent > self._acked or self.outbox):
            self._resend_at = now + min(_FIRST_TIMEOUT * 2**self._attempts, _LONGEST_TIMEOUT)
        self.deadline = min(self._resend_at, self._ack_at)
        return frames

    def _synchronise(self, segment: Segment) -> None:
        if segment.flags & RST:
            self.broken = True
            return
        self.established = True
        self._their_initial, self._room = segment.seq, segment.window
        self._acked = self._expected = self._acks_owed = 1
        self._mss = min(_announced_mss(segment.options) or _DEFAULT_MSS, MSS)
        self._resend_at, self._attempts = math.inf, 0

    def _take_ack(self, ack: int, segment: Segment) -> None:
        if ack < self._acked:
            return
        self._attempts = 0
        if ack > self._acked:
            del self.outbox[: ack - self._acked]
            self._acked, self._duplicates, self._resend_at = ack, 0, math.inf
            self._hole = ack < self._recovered  # RFC 6582: the next gap of the same flight
        elif ack < self._sent and not segment.data and segment.window == self._room:
            self._duplicates += 1
            if self._duplicates == _DUPLICATES and ack > self._recovered:
                self._hole, self._recovered = True, self._sent
        self._room = segment.window

    def _take_data(self, seq: int, segment: Segment, now: float) -> None:
        if not segment.data and not segment.flags & FIN:
            self._acks_owed += seq < self._expected  # a probe of the window
            return
        if seq > self._expected:
            if seq < self._edge and len(self._early) < WINDOW // _DEFAULT_MSS:
                self._early[seq] = segment
            self._acks_owed += 1
            return
        at_once = seq < self._expected or bool(self._early)
        self._append(seq, segment)
        while self._early and (first := min(self._early)) <= self._expected:
            self._append(first, self._early.pop(first))
        if at_once or self.ended or self._expected - self._announced > MSS:
            self._acks_owed = max(self._acks_owed, 1)
        self._ack_at = min(self._ack_at, now + _ACK_DELAY)

    def _append(self, seq: int, segment: Segment) -> None:
        if self.ended:
            return
        new = segment.data[self._expected - seq :][: WINDOW - len(self.inbox)]
        self.inbox += new
        self._expected += len(new)
        if segment.flags & FIN and self._expected == seq + len(segment.data):
            self.ended = True
            self._expected += 1

    def _window_opened(self) -> bool:
        offered = self._edge - self._expected
        return self.established and offered < WINDOW // 4 and len(self.inbox) < WINDOW // 2

    def _fresh(self) -> list[bytes]:
        if not self._sent:
            self._sent = 1
            return self._again()
        frames: list[bytes] = []
        while self.established:
            flying = self._sent - self._acked
            waiting = len(self.outbox) - flying
            size = min(waiting, self._mss, self._room - flying)
            if size > 0 and (size in (waiting, self._mss) or not flying):
                data = bytes(self.outbox[flying : flying + size])
                frames.append(self._frame(self._sent, ACK | PSH * (size == waiting), data))
                self._sent += size
            elif self._sent == self._fin:
                frames.append(self._frame(self._sent, ACK | FIN))
                self._sent += 1
            else:
                break
        return frames

    def _again(self) -> list[bytes]:
        """The oldest segment that is unacknowledged, or else a probe of a closed window."""
        if not self.established:
            return [self._frame(0, SYN)]
        if self._sent == self._acked:
            return [self._frame(self._acked - 1, ACK)]
        data = bytes(self.outbox[: min(self._mss, self._sent - self._acked)])
        return [self._frame(self._acked, ACK | (PSH if data else FIN), data)]

    def _frame(self, seq: int, flags: int, data: bytes = b"") -> bytes:
        window = WINDOW - len(self.inbox)
        self._announced, self._edge = self._expected, self._expected + window
        self._ack_at = math.inf
        return Segment(
            self.local.port,
            self.remote.port,
            (self._initial + seq) % _MODULUS,
            (self._their_initial + self._expected) % _MODULUS,
            flags,
            window,
            _MSS_OPTION if flags & SYN else b"",
            data,
        ).frame(self.local, self.remote)


def _unwrap(number: int, near: int) -> int:
    return near + (number - near + _MODULUS // 2) % _MODULUS - _MODULUS // 2


def _announced_mss(options: bytes) -> int | None:
    while len(options) >= len(_MSS_OPTION) and options[0] != _END:
        if options[0] == _MSS_KIND:
            return int.from_bytes(options[2:4])
        options = options[1 if options[0] == _NOP else max(options[1], 2) :]
    return None
