# SPDX-License-Identifier: BSD-2-Clause
"""The requests that are counted, and clients that repeat one with no clock of their own."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, TypeAlias

from capio.errors import InputError
from capio.machine import Machine
from capio.network import packets, tcp
from capio.network.host import GUEST, HOST, Host
from capio.scenarios.echo_trace import EchoError
from capio.services import PORTS, Service

Transport: TypeAlias = Literal["udp", "tcp"]
Receive: TypeAlias = Callable[[], bytes]
"""Waits for the guest's next frame."""
Exchange: TypeAlias = Callable[[Receive], None]
"""Sends a request, and checks its reply."""

PAYLOADS = (1, 16, 64, 256, 1024, packets.MAX_PAYLOAD)
"""Of the UDP echoes. A quick run counts them all too, so it can be compared with a full one."""

_TCP_PAYLOADS = (1, 64, tcp.MSS)
_VALUES = (16, 1024)
# A request's number, a part's number, the number of parts, and a reserved zero.
_MEMCACHED_UDP_HEADER = b"\0\0\0\0\0\1\0\0"


@dataclass(frozen=True)
class Request:
    """What is sent, and the one right reply. Each fits a frame."""

    name: str
    """In a result, after the server's: "64", "tcp-64" or "get-udp-16"."""
    service: Service
    transport: Transport
    sent: bytes
    expected: bytes
    after: "Request | None" = None
    """Is made once beforehand."""


def echo(size: int, transport: Transport = "udp") -> Request:
    """Raises InputError if one frame cannot carry it."""
    most = packets.MAX_PAYLOAD if transport == "udp" else tcp.MSS
    if not 1 <= size <= most:
        raise InputError(f"a payload has 1 to {most} bytes, not {size}")
    name = str(size) if transport == "udp" else f"tcp-{size}"
    return Request(name, Service.ECHO, transport, _pattern(size), _pattern(size))


def memcached(size: int, transport: Transport) -> tuple[Request, Request]:
    """A get that hits, and a set that replaces, a value of that size."""
    header = _MEMCACHED_UDP_HEADER * (transport == "udp")
    item = b"%d\r\n%s\r\n" % (size, _pattern(size))

    def request(verb: str, words: bytes, reply: bytes, after: Request | None = None) -> Request:
        name, sent = f"{verb}-{transport}-{size}", header + verb.encode() + words
        return Request(name, Service.MEMCACHED, transport, sent, header + reply, after)

    store = request("set", b" key 0 0 " + item, b"STORED\r\n")
    return request("get", b" key\r\n", b"VALUE key 0 " + item + b"END\r\n", store), store


def counted(service: str, with_tcp: bool = True) -> list[Request]:
    """Those of the evaluation."""
    transports: list[Transport] = ["udp", "tcp"] if with_tcp else ["udp"]
    if service == Service.MEMCACHED:
        return [one for how in transports for size in _VALUES for one in memcached(size, how)]
    sizes = {"udp": PAYLOADS, "tcp": _TCP_PAYLOADS}
    return [echo(size, how) for how in transports for size in sizes[how]]


def _pattern(size: int) -> bytes:
    return bytes(number % 251 for number in range(size))


@contextmanager
def client(machine: Machine, request: Request, receive: Receive) -> Iterator[Exchange]:
    """Get ready to repeat a request."""
    if request.after:
        with client(machine, request.after, receive) as prepare:
            prepare(receive)
    if request.transport == "udp":
        yield _datagram(machine, request)
    else:
        stream = _Stream(machine, request, receive)
        yield stream.exchange
        stream.reset()


def frame_for_frame(
    machine: Machine, request: bytes, check: Callable[[bytes], str | None]
) -> Exchange:
    """`check` says what is wrong with the frame that comes back."""

    def exchange(receive: Receive) -> None:
        machine.send(request)
        while packets.is_arp(frame := receive()):
            machine.send(packets.arp_reply(HOST, GUEST))  # the stack had forgotten the host
        _require(check(frame))

    return exchange


def _datagram(machine: Machine, request: Request) -> Exchange:
    server = GUEST.at(PORTS[request.service])
    # Linux leaves the padding of a short frame to the card, and QEMU's model adds none.
    least = packets.MIN_FRAME * machine.config.linux_card

    def check(reply: bytes) -> str | None:
        return packets.udp_mismatch(reply.ljust(least, b"\0"), server, HOST, request.expected)

    return frame_for_frame(machine, packets.udp(HOST, server, request.sent), check)


class _Stream:
    """Its time stands still, so it never sends again, and each request carries the ACK."""

    def __init__(self, machine: Machine, request: Request, receive: Receive) -> None:
        self._machine, self._request, self._now = machine, request, time.monotonic()
        self._host = Host(PORTS[request.service], lambda port, payload: None)
        self._connection = self._host.connect(self._now)
        self._wait(lambda: self._connection.established, receive)

    def exchange(self, receive: Receive) -> None:
        inbox, expected = self._connection.inbox, self._request.expected
        self._connection.outbox += self._request.sent
        self._host.touch(self._connection)
        self._wait(lambda: len(inbox) >= len(expected) or not expected.startswith(inbox), receive)
        _require(packets.mismatch(bytes(inbox), expected))
        inbox.clear()

    def reset(self) -> None:
        self._host.abort(self._connection)
        self._flush()

    def _wait(self, done: Callable[[], bool], receive: Receive) -> None:
        self._flush()
        while not done():
            if self._connection.broken or self._connection.ended:
                raise EchoError("the server ended the connection while counting")
            self._host.take(receive(), self._now)
            self._flush()

    def _flush(self) -> None:
        if frames := self._host.flush(self._now)[0]:
            self._machine.send(*frames)


def _require(problem: str | None) -> None:
    if problem:
        raise EchoError(f"a reply is wrong while counting: {problem}")
