# SPDX-License-Identifier: BSD-2-Clause
"""The same calls and the same traffic, on Linux's sockets and on ours, must give the same results.

A script mixes calls for guest/sockets/probe with what the host does at that point. The guest does
not wait for the host, so a call that blocks follows each of the host's deeds.
"""

import os
import signal
from contextlib import ExitStack
from dataclasses import replace
from select import EPOLLET, EPOLLONESHOT
from select import EPOLLHUP as HUP
from select import EPOLLIN as IN
from select import EPOLLOUT as OUT
from select import EPOLLRDHUP as RDHUP
from socket import (
    IPPROTO_TCP,
    MSG_DONTWAIT,
    MSG_PEEK,
    MSG_TRUNC,
    MSG_WAITALL,
    SHUT_RD,
    SHUT_WR,
    SO_ACCEPTCONN,
    SO_ERROR,
    SO_KEEPALIVE,
    SO_LINGER,
    SO_REUSEADDR,
    SO_TYPE,
    SOCK_DGRAM,
    SOCK_NONBLOCK,
    SOCK_STREAM,
    SOL_SOCKET,
    TCP_NODELAY,
)

import pytest

from capio import services
from capio.machine import Machine
from capio.services import Stack

PROBES = {Stack.KERNEL: "/bin/socket-probe", Stack.LWIP: "/bin/socket-probe-lwip"}
ADD, DELETE, MODIFY = 1, 2, 3
ALL = IN | OUT | RDHUP


class Host(services.Peer):
    """Outlives each probe, so that it never takes a port on which a connection lingers."""

    connection = None

    def start(self, *command):
        self._server = self._machine.start(*command)
        return self._server


def connect(host):
    host.connection = host.connect()


def send(data):
    return lambda host: host.ask(host.connection, data, 0)


def datagram(data):
    return lambda host: host.host.send_datagram(5000, data)


def finish(host):
    host.connection.close()
    host.host.touch(host.connection)


def reset(host):
    host.host.abort(host.connection)


def expect_data(data):
    def check(host):
        assert host.ask(host.connection, b"", len(data)) == data

    return check


def expect_datagram(data):
    def check(host):
        host.wait(lambda: host.datagrams, "a datagram")
        assert host.datagrams.popleft() == (5000, data)

    return check


def expect_end(host):
    host.wait(lambda: host.connection.ended, "the end of the stream")
    assert not host.connection.broken


def expect_reset(host):
    host.wait(lambda: host.connection.broken, "a reset")


def drain(host):
    def taken():
        host.connection.inbox.clear()
        host.host.touch(host.connection)
        return host.connection.ended

    host.wait(taken, "the end of the stream")


TCP = (f"s=socket {SOCK_STREAM}", f"set s {SOL_SOCKET} {SO_REUSEADDR} 1")
UDP = (f"u=socket {SOCK_DGRAM}", "bind u 7")
LISTENING = (*TCP, "bind s 7", "listen s")
CONNECTED = (*LISTENING, connect, "c=accept s")
STATE = f"poll c {ALL}"

# fmt: off
SCRIPTS = {
    "a-new-socket": (
        *TCP, "name s", "peer s", f"poll s {ALL}", "read s 1", "write s 1", "accept s",
        f"shutdown s {SHUT_WR}", f"get s {SOL_SOCKET} {SO_TYPE}", f"get s {SOL_SOCKET} 9999",
        f"set s {SOL_SOCKET} 9999", f"socket {SOCK_STREAM} 17", "close s", "read s 1", "close s",
    ),
    "binding": (
        f"t=socket {SOCK_STREAM}", "bind t 70 0x0a000263", "bind t 70 0x0a00020f", "bind t 71",
        "name t", "listen t", "listen t", f"get t {SOL_SOCKET} {SO_ACCEPTCONN}", *TCP,
        "bind s 70", "close t", "bind s 70", *UDP, "listen u", "accept u",
        f"v=socket {SOCK_DGRAM}", "bind v 7",
    ),
    "accepting": (
        *TCP, f"set s {IPPROTO_TCP} {TCP_NODELAY} 5", f"set s {SOL_SOCKET} {SO_KEEPALIVE} 1",
        "bind s 7", "listen s", f"setfl s {os.O_NONBLOCK}", "accept s", f"poll s {ALL}", connect,
        f"poll s {IN} -1", f"c=accept s {SOCK_NONBLOCK}", "getfl c", "name c", "peer c",
        f"get c {IPPROTO_TCP} {TCP_NODELAY}", f"get c {SOL_SOCKET} {SO_KEEPALIVE}", "read c 1",
        STATE, "accept s",
    ),
    "reading": (
        *CONNECTED, f"recv c 9 {MSG_DONTWAIT}", send(b"abcdefg"), f"recv c 3 {MSG_PEEK}",
        "unread c", "read c 0", "recv c 2", send(b"hij"), f"recv c 8 {MSG_WAITALL}", "write c 8",
        expect_data(b"cdefghij"), finish, "read c 1",
    ),
    "the-peer-closes-first": (
        *CONNECTED, send(b"last"), finish, f"poll c {RDHUP} -1", STATE, "recv c 9", "write c 4",
        "read c 9", f"shutdown c {SHUT_WR}", STATE, expect_data(b"last"), expect_end,
    ),
    "we-close-first": (
        *CONNECTED, f"shutdown c {SHUT_WR}", STATE, "write c 1", expect_end, send(b"late"), finish,
        f"poll c {HUP} -1", STATE, "recv c 9", "read c 9",
    ),
    "shutting-the-reading-side": (*CONNECTED, f"shutdown c {SHUT_RD}", STATE, "read c 1"),
    "a-reset": (
        *CONNECTED, reset, "poll c 0 -1", STATE, "read c 1", STATE, "read c 1", "write c 1",
        "peer c", f"get c {SOL_SOCKET} {SO_ERROR}",
    ),
    "a-reset-that-cuts-a-read-short": (
        *CONNECTED, send(b"half"), reset, "poll c 0 -1", f"recv c 8 {MSG_WAITALL}", "read c 1",
    ),
    "a-reset-as-an-option": (
        *CONNECTED, reset, "poll c 0 -1", *[f"get c {SOL_SOCKET} {SO_ERROR}"] * 2,
    ),
    "closing-with-data-unread": (
        *CONNECTED, send(b"unread"), f"poll c {IN} -1", "close c", expect_reset,
    ),
    "closing-without-lingering": (
        *CONNECTED, f"set c {SOL_SOCKET} {SO_LINGER} 1", send(b"x"), "read c 1", "close c",
        expect_reset,
    ),
    "closing-a-listener": (
        *LISTENING, connect, send(b"x"), f"poll s {IN} -1", "close s", expect_reset,
    ),
    "a-full-send-buffer": (
        *CONNECTED, "fill c", "close c", drain, connect, "c=accept s",
    ),
    "copies-of-a-descriptor": (
        *CONNECTED, "d=dup c", f"setfl d {os.O_NONBLOCK}", "read c 1", "close c", "setfl d 0",
        send(b"still"), "recv d 9", "e=eventfd 1", "dup2 e d", "read d 8", expect_end, connect,
        "c=accept s",
    ),
    "datagrams": (
        *UDP, f"poll u {ALL}", f"recv u 9 {MSG_DONTWAIT}", "write u 1", datagram(b"abcdef"),
        f"recv u 2 {MSG_PEEK | MSG_TRUNC}", "unread u", "recv u 4", "reply u 4",
        expect_datagram(b"abcd"), datagram(b""), "recv u 9", "reply u 65508",
        datagram(b"x" * 9000), "read u 10000", "reply u 9000", expect_datagram(b"x" * 9000),
    ),
    "level-triggered": (
        *CONNECTED, "p=epoll", f"ctl p {MODIFY} c {IN}", *[f"ctl p {ADD} c {IN}"] * 2, "wait p 20",
        send(b"ab"), "wait p -1", "read c 1", "wait p", "read c 1", "wait p",
        f"ctl p {MODIFY} c {ALL}", "wait p", *[f"ctl p {DELETE} c"] * 2, "wait p",
    ),
    "edge-triggered": (
        *CONNECTED, "p=epoll", f"ctl p {ADD} c {IN | EPOLLET}", send(b"a"), "wait p -1", "wait p",
        send(b"b"), "wait p -1", "recv c 9",
    ),
    "one-shot": (
        *CONNECTED, "p=epoll", f"ctl p {ADD} c {IN | EPOLLONESHOT}", send(b"a"), "wait p -1",
        "wait p", f"ctl p {MODIFY} c {IN}", "wait p",
    ),
    "a-watch-lasts-until-the-last-close": (
        *UDP, "p=epoll", f"ctl p {ADD} u {OUT}", "v=dup u", "close u", "wait p", "close v",
        "wait p", "close p", "wait p",
    ),
    "mixed-with-the-kernels-descriptors": (
        *UDP, "e=eventfd", "p=epoll", f"ctl p {ADD} u {IN}", f"ctl p {ADD} e {IN}",
        f"poll2 u e {IN} 20", "ring e", "wait p", "wait p -1", f"poll2 u e {IN} -1", "read e 8",
        "wait p", "ring e", "wait p -1", datagram(b"x"), f"poll u {IN} -1", "wait p",
        f"poll2 u e {IN}",
    ),
}
# fmt: on


@pytest.fixture(scope="module")
def hosts(artifacts, tmp_path_factory):
    with ExitStack() as ends:
        booted = {}
        for stack, probe in PROBES.items():
            config = services.configure(artifacts, stack, "echo", offered=True, silence=60)
            config = replace(config, files={**config.files, probe: artifacts.extra(probe)})
            machine = ends.enter_context(Machine(artifacts, tmp_path_factory.mktemp(stack), config))
            echo = services.start(machine, stack, "echo")  # which sets the kernel's card up
            echo.kill(signal.SIGTERM)
            echo.wait()
            booted[stack] = Host(machine, echo)
        yield booted


def play(host, probe, script):
    calls = [step for step in script if isinstance(step, str)]
    # The last call keeps the stack alive for the host.
    process = host.start(probe, *calls, f"z=socket {SOCK_DGRAM}", "read z 1")
    done = 0
    try:
        for step in (*script, lambda host: None):
            if isinstance(step, str):
                done += 1
            else:
                host.wait(lambda n=done: process.stdout.count("\n") >= n, f"`{calls[done - 1]}`")
                step(host)
    finally:
        process.kill()
        process.wait()
    return list(zip(calls, process.stdout.splitlines()[: len(calls)], strict=True))


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_layer_does_as_linux_does(hosts, name):
    linux, ours = (play(hosts[stack], probe, SCRIPTS[name]) for stack, probe in PROBES.items())

    assert ours == linux
