# SPDX-License-Identifier: BSD-2-Clause
"""Builds, parses and checks frames. Scapy would take far longer than the guest does."""

import itertools
import struct
from dataclasses import dataclass
from ipaddress import IPv4Address
from typing import NamedTuple, Self

MIN_FRAME, MTU = 60, 1500
MAX_PAYLOAD = 1472
ICMP, TCP, UDP = 1, 6, 17
ECHO_REPLY, ECHO_REQUEST = 0, 8

_BROADCAST = b"\xff" * 6
_IPV4, _ARP = 0x0800, 0x0806
_ARP_REQUEST, _ARP_REPLY = 1, 2
_ETHERNET = struct.Struct("!6s6sH")
_ARP_BODY = struct.Struct("!HHBBH6s4s6s4s")
_IP_HEADER = struct.Struct("!BBHHHBBH4s4s")
_PSEUDO_HEADER = struct.Struct("!4s4sHH")
_UDP_HEADER = struct.Struct("!HHHH")
_ICMP_HEADER = struct.Struct("!BBHHH")
_IP_START = _ETHERNET.size
_IP_END = _IP_START + _IP_HEADER.size
_MAX_BODY = MTU - _IP_HEADER.size
_DONT_FRAGMENT, _MORE_FRAGMENTS, _FRAGMENT_OFFSET = 0x4000, 0x2000, 0x1FFF
_TTL = 64
_ROW = 16
_LINK_FIELDS = (6, "Ethernet destination"), (6, "Ethernet source"), (2, "EtherType")
_IP_FIELDS = (
    *((1, "IP version"), (1, "IP type of service"), (2, "IP length"), (2, "IP id")),
    *((2, "IP flags"), (1, "TTL"), (1, "IP protocol"), (2, "IP checksum")),
    *((4, "IP source"), (4, "IP destination")),
)
_UDP_FIELDS = (2, "source port"), (2, "destination port"), (2, "UDP length"), (2, "UDP checksum")
_ICMP_FIELDS = (2, "ICMP type"), (2, "ICMP checksum"), (4, "ICMP id")


@dataclass(frozen=True)
class Endpoint:
    """One end of the conversation."""

    mac: bytes
    ip: bytes
    port: int

    @classmethod
    def parse(cls, mac: str, ip: str, port: int) -> Self:
        """From the usual notations."""
        return cls(bytes.fromhex(mac.replace(":", "")), IPv4Address(ip).packed, port)

    def at(self, port: int) -> Self:
        """Another port of the same host."""
        return type(self)(self.mac, self.ip, port)


class Packet(NamedTuple):
    """An IPv4 packet, or a fragment of one."""

    source: bytes
    target: bytes
    protocol: int
    ident: int
    offset: int
    more: bool
    body: bytes


def arp_request(sender: Endpoint, target: Endpoint) -> bytes:
    """Asks who has the target's address."""
    return _arp(_ARP_REQUEST, sender, _BROADCAST, bytes(6), target.ip)


def arp_reply(sender: Endpoint, target: Endpoint) -> bytes:
    """The one right answer to `arp_request(target, sender)`."""
    return _arp(_ARP_REPLY, sender, target.mac, target.mac, target.ip)


def answers(frame: bytes, sender: Endpoint, target: Endpoint) -> bool:
    """Whether this is the answer to `arp_request(sender, target)`, with any padding."""
    return frame.startswith(arp_reply(target, sender)[: _IP_START + _ARP_BODY.size])


def is_arp(frame: bytes) -> bool:
    return frame[_IP_START - 2 : _IP_START] == _ARP.to_bytes(2)


def asks_for(frame: bytes, target: Endpoint) -> bool:
    """Whether this is an ARP request for the target's address."""
    if len(frame) < _IP_START + _ARP_BODY.size or not is_arp(frame):
        return False
    body = _ARP_BODY.unpack_from(frame, _IP_START)
    return (body[4], body[8]) == (_ARP_REQUEST, target.ip)


def ip(
    sender: Endpoint,
    target: Endpoint,
    protocol: int,
    body: bytes,
    ident: int = 0,
    flags: int = 0,
    ttl: int = _TTL,
) -> bytes:
    """The frame of an IPv4 packet."""
    total = _IP_HEADER.size + len(body)
    header = _IP_HEADER.pack(0x45, 0, total, ident, flags, ttl, protocol, 0, sender.ip, target.ip)
    link = _ETHERNET.pack(target.mac, sender.mac, _IPV4)
    return (link + with_checksum(header, 10, checksum(header)) + body).ljust(MIN_FRAME, b"\0")


def parse_ip(frame: bytes) -> Packet | None:
    """The IPv4 packet in a frame, if there is a sound one."""
    if len(frame) < _IP_END or _ETHERNET.unpack_from(frame)[2] != _IPV4:
        return None
    first, _, total, ident, flags, _, protocol, _, source, target = _IP_HEADER.unpack_from(
        frame, _IP_START
    )
    start, end = _IP_START + 4 * (first & 0xF), _IP_START + total
    if first >> 4 != 4 or not _IP_END <= start <= end <= len(frame):
        return None
    if checksum(frame[_IP_START:start]):
        return None
    offset, more = 8 * (flags & _FRAGMENT_OFFSET), bool(flags & _MORE_FRAGMENTS)
    return Packet(source, target, protocol, ident, offset, more, frame[start:end])


def udp(sender: Endpoint, target: Endpoint, payload: bytes) -> bytes:
    """A datagram, with both checksums."""
    return ip(sender, target, UDP, _datagram(sender, target, payload))


def udp_fragments(sender: Endpoint, target: Endpoint, payload: bytes, ident: int) -> list[bytes]:
    """A datagram of any size, in as many frames as the MTU demands."""
    body = _datagram(sender, target, payload)
    frames = []
    for at in range(0, len(body), _MAX_BODY):
        flags = at // 8 | (_MORE_FRAGMENTS if at + _MAX_BODY < len(body) else 0)
        frames.append(ip(sender, target, UDP, body[at : at + _MAX_BODY], ident, flags))
    return frames


def parse_udp(packet: Packet) -> tuple[int, int, bytes] | None:
    """The source port, the target port and the payload, if the datagram is sound."""
    if len(packet.body) < _UDP_HEADER.size:
        return None
    source, target, length, summed = _UDP_HEADER.unpack_from(packet.body)
    if length != len(packet.body):
        return None
    if summed and body_checksum(packet.source, packet.target, UDP, packet.body):
        return None
    return source, target, packet.body[_UDP_HEADER.size :]


def ping(sender: Endpoint, target: Endpoint, payload: bytes) -> bytes:
    """An ICMP echo request."""
    return ip(sender, target, ICMP, _icmp(ECHO_REQUEST, payload))


def udp_mismatch(frame: bytes, sender: Endpoint, target: Endpoint, payload: bytes) -> str | None:
    """How `frame` differs from that datagram, beyond what IP leaves to a sender."""
    if len(frame) < _IP_END + _UDP_HEADER.size:
        return f"it has only {len(frame)} bytes"
    summed = _UDP_HEADER.unpack_from(frame, _IP_END)[3] != 0
    return _ip_mismatch(frame, sender, target, UDP, _datagram(sender, target, payload, summed))


def pong_mismatch(frame: bytes, sender: Endpoint, target: Endpoint, payload: bytes) -> str | None:
    """How `frame` differs from the answer to `ping(target, sender, payload)`."""
    if len(frame) < _IP_END:
        return f"it has only {len(frame)} bytes"
    return _ip_mismatch(frame, sender, target, ICMP, _icmp(ECHO_REPLY, payload))


def mismatch(frame: bytes, expected: bytes) -> str | None:
    """The first difference between two frames."""
    if frame == expected:
        return None
    if len(frame) != len(expected):
        return f"it has {len(frame)} bytes, not {len(expected)}"
    at = next(at for at, byte in enumerate(frame) if byte != expected[at])
    return f"byte {at} is {frame[at]:#04x}, not {expected[at]:#04x}"


def frame_mismatch(frame: bytes, expected: bytes) -> str | None:
    """Like `mismatch`, with the field and both frames. `expected` is ARP, ICMP or UDP."""
    if frame == expected:
        return None
    pairs = enumerate(zip(frame, expected, strict=False))
    wrong = [at for at, (got, due) in pairs if got != due]
    # A checksum that was computed over a wrong byte comes before it.
    at = min(wrong, key=lambda at: _field(expected, at).endswith("checksum"), default=0)
    if len(frame) != len(expected):
        problem = f"it has {len(frame)} bytes, not {len(expected)}"
    else:
        problem = f"byte {at} is {frame[at]:#04x}, not {expected[at]:#04x} ({_field(expected, at)})"
    return "\n".join([problem, *_dump("expected", expected, at), *_dump("received", frame, at)])


def checksum(data: bytes) -> int:
    """RFC 1071. Adding 16-bit words with end-around carry is arithmetic modulo 0xFFFF.

    It is 0 for data that holds its own right checksum.
    """
    return -(int.from_bytes(data) << 8 * (len(data) % 2)) % 0xFFFF


def body_checksum(source: bytes, target: bytes, protocol: int, body: bytes) -> int:
    """The checksum of UDP and TCP, which covers the addresses too."""
    return checksum(_PSEUDO_HEADER.pack(source, target, protocol, len(body)) + body)


def with_checksum(data: bytes, at: int, value: int) -> bytes:
    """`data` with its checksum field filled in."""
    return data[:at] + value.to_bytes(2) + data[at + 2 :]


def _arp(operation: int, sender: Endpoint, to: bytes, target_mac: bytes, target_ip: bytes) -> bytes:
    body = _ARP_BODY.pack(1, _IPV4, 6, 4, operation, sender.mac, sender.ip, target_mac, target_ip)
    return (_ETHERNET.pack(to, sender.mac, _ARP) + body).ljust(MIN_FRAME, b"\0")


def _datagram(sender: Endpoint, target: Endpoint, payload: bytes, summed: bool = True) -> bytes:
    body = _UDP_HEADER.pack(sender.port, target.port, _UDP_HEADER.size + len(payload), 0) + payload
    if not summed:
        return body
    return with_checksum(body, 6, body_checksum(sender.ip, target.ip, UDP, body) or 0xFFFF)


def _icmp(kind: int, payload: bytes) -> bytes:
    body = _ICMP_HEADER.pack(kind, 0, 0, 1, len(payload)) + payload
    return with_checksum(body, 2, checksum(body))


def _ip_mismatch(
    frame: bytes, sender: Endpoint, target: Endpoint, protocol: int, body: bytes
) -> str | None:
    ident, flags, ttl = _IP_HEADER.unpack_from(frame, _IP_START)[3:6]
    expected = ip(sender, target, protocol, body, ident, flags & _DONT_FRAGMENT, ttl or 1)
    return frame_mismatch(frame, expected)


def _field(frame: bytes, at: int) -> str:
    """What a byte of one of our own frames is."""
    if is_arp(frame):
        fields = [*_LINK_FIELDS, (_ARP_BODY.size, "ARP")]
    else:
        _, _, total, _, _, _, protocol, *_ = _IP_HEADER.unpack_from(frame, _IP_START)
        payload = total - _IP_HEADER.size - _UDP_HEADER.size, "payload"
        header = _UDP_FIELDS if protocol == UDP else _ICMP_FIELDS
        fields = [*_LINK_FIELDS, *_IP_FIELDS, *header, payload]
    ends = itertools.accumulate(size for size, _ in fields)
    return next((name for end, (_, name) in zip(ends, fields, strict=True) if at < end), "padding")


def _dump(title: str, frame: bytes, at: int) -> list[str]:
    """The rows that hold the headers, and the one with byte `at`."""
    starts = [s for s in range(0, len(frame), _ROW) if s < MIN_FRAME or s == at - at % _ROW]
    return [f"{title}:", *(f"  {s:4}  {frame[s : s + _ROW].hex(' ')}" for s in starts)]
