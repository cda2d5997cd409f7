# SPDX-License-Identifier: BSD-2-Clause
"""Builds and checks the frames of a UDP echo. Scapy would take far longer than the guest does."""

import struct
from dataclasses import dataclass
from ipaddress import IPv4Address
from typing import Self

MAX_PAYLOAD = 1472

_MIN_FRAME = 60
_BROADCAST = b"\xff" * 6
_IPV4, _ARP, _UDP = 0x0800, 0x0806, 17
_ARP_REQUEST, _ARP_REPLY = 1, 2
_ETHERNET = struct.Struct("!6s6sH")
_ARP_BODY = struct.Struct("!HHBBH6s4s6s4s")
_IP_HEADER = struct.Struct("!BBHHHBBH4s4s")
_UDP_HEADER = struct.Struct("!HHHH")
_IP_START = _ETHERNET.size
_UDP_START = _IP_START + _IP_HEADER.size
_PAYLOAD_START = _UDP_START + _UDP_HEADER.size
_DONT_FRAGMENT = 0x4000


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


def arp_request(sender: Endpoint, target: Endpoint) -> bytes:
    """Asks who has the target's address."""
    return _arp(_ARP_REQUEST, sender, _BROADCAST, bytes(6), target.ip)


def arp_reply(sender: Endpoint, target: Endpoint) -> bytes:
    """The one right answer to `arp_request(target, sender)`."""
    return _arp(_ARP_REPLY, sender, target.mac, target.mac, target.ip)


def udp(sender: Endpoint, target: Endpoint, payload: bytes) -> bytes:
    """A datagram, with both checksums."""
    return _udp(sender, target, payload, ident=0, flags=0, ttl=64, summed=True)


def udp_mismatch(frame: bytes, sender: Endpoint, target: Endpoint, payload: bytes) -> str | None:
    """How `frame` differs from that datagram, beyond what IP leaves to a sender."""
    if len(frame) < _PAYLOAD_START:
        return f"it has only {len(frame)} bytes"
    ident, flags, ttl = _IP_HEADER.unpack_from(frame, _IP_START)[3:6]
    summed = _UDP_HEADER.unpack_from(frame, _UDP_START)[3] != 0
    expected = _udp(sender, target, payload, ident, flags & _DONT_FRAGMENT, ttl or 1, summed)
    return mismatch(frame, expected)


def mismatch(frame: bytes, expected: bytes) -> str | None:
    """The first difference between two frames."""
    if frame == expected:
        return None
    if len(frame) != len(expected):
        return f"it has {len(frame)} bytes, not {len(expected)}"
    at = next(at for at, byte in enumerate(frame) if byte != expected[at])
    return f"byte {at} is {frame[at]:#04x}, not {expected[at]:#04x}"


def _arp(operation: int, sender: Endpoint, to: bytes, target_mac: bytes, target_ip: bytes) -> bytes:
    body = _ARP_BODY.pack(1, _IPV4, 6, 4, operation, sender.mac, sender.ip, target_mac, target_ip)
    return (_ETHERNET.pack(to, sender.mac, _ARP) + body).ljust(_MIN_FRAME, b"\0")


def _udp(
    sender: Endpoint,
    target: Endpoint,
    payload: bytes,
    ident: int,
    flags: int,
    ttl: int,
    summed: bool,
) -> bytes:
    length = _UDP_HEADER.size + len(payload)

    def ip_header(checksum: int) -> bytes:
        total = _IP_HEADER.size + length
        return _IP_HEADER.pack(
            0x45, 0, total, ident, flags, ttl, _UDP, checksum, sender.ip, target.ip
        )

    def datagram(checksum: int) -> bytes:
        return _UDP_HEADER.pack(sender.port, target.port, length, checksum) + payload

    pseudo_header = sender.ip + target.ip + struct.pack("!HH", _UDP, length)
    udp_checksum = (_checksum(pseudo_header + datagram(0)) or 0xFFFF) if summed else 0
    frame = _ETHERNET.pack(target.mac, sender.mac, _IPV4)
    frame += ip_header(_checksum(ip_header(0))) + datagram(udp_checksum)
    return frame.ljust(_MIN_FRAME, b"\0")


def _checksum(data: bytes) -> int:
    """RFC 1071. Adding 16-bit words with end-around carry is arithmetic modulo 0xFFFF."""
    return -int.from_bytes(data + bytes(len(data) % 2), "big") % 0xFFFF
