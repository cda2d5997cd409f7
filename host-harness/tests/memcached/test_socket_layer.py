# SPDX-License-Identifier: BSD-2-Clause
"""The same calls and the same traffic, on Linux's sockets and on ours, must give the same results.

A script mixes calls for guest/tests/sockets with what the host does at that point. The guest does
not wait for the host, so a call that blocks follows each of the host's deeds.
"""

import errno
import os
from dataclasses import replace
from fcntl import F_DUPFD, F_GETFD, F_GETFL, F_SETFL
from select import EPOLLET, EPOLLONESHOT, EPOLLRDNORM, EPOLLWRBAND, EPOLLWRNORM
from select import EPOLLHUP as HUP
from select import EPOLLIN as IN
from select import EPOLLOUT as OUT
from select import EPOLLRDHUP as RDHUP
from signal import SIGALRM, SIGTERM
from socket import (
    IPPROTO_TCP,
    MSG_CMSG_CLOEXEC,
    MSG_CONFIRM,
    MSG_DONTROUTE,
    MSG_DONTWAIT,
    MSG_EOR,
    MSG_ERRQUEUE,
    MSG_MORE,
    MSG_NOSIGNAL,
    MSG_OOB,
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

from capio.network import packets
from capio.network.host import GUEST, HOST
from capio.services import Stack

ADD, DELETE, MODIFY = 1, 2, 3
ALL = IN | OUT | RDHUP
NORMAL = EPOLLRDNORM | EPOLLWRNORM | EPOLLWRBAND
READS, WRITES, EXCEPTIONS = 1, 2, 4
MSG_WAITFORONE = 0x10000
SA_RESTART, SA_RESETHAND = 0x10000000, 0x80000000
PATTERN = bytes(range(251)) * 400


def connect(host):
    host.connection = host.connect()


def send(data):
    return lambda host: host.ask(host.connection, data, 0)


def datagram(data):
    return lambda host: host.host.send_datagram(5000, data)


def to_group(number, data):
    """The group is 239.1.1.`number`."""
    group = replace(GUEST, mac=bytes([1, 0, 0x5E, 1, 1, number]), ip=bytes([239, 1, 1, number]))
    return lambda host: host.send(packets.udp(HOST, group, data))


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


def await_alarm(host):
    host.wait(lambda: "SIGALRM" in host.probe.stdout, "the handler")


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
    "flags-that-mean-nothing": (
        *CONNECTED, send(b"abcd"), f"recv c 1 {MSG_NOSIGNAL}", f"recv c 1 {MSG_CMSG_CLOEXEC}",
        f"recv c 2 {MSG_EOR | MSG_MORE | MSG_CONFIRM | MSG_DONTROUTE | MSG_WAITALL}",
        f"send c 2 {MSG_EOR | MSG_CONFIRM | MSG_NOSIGNAL}", expect_data(b"cd"), *UDP,
        datagram(b"x"), f"recv u 9 {MSG_NOSIGNAL | MSG_CMSG_CLOEXEC | MSG_OOB | MSG_WAITALL}",
    ),
    "flags-that-mean-something": (
        *CONNECTED, send(b"abc"), f"poll c {IN} -1", f"recv c 1 {MSG_OOB}",
        f"recv c 1 {MSG_ERRQUEUE}", f"recv c 6 {MSG_PEEK | MSG_WAITALL | MSG_DONTWAIT}",
        send(b"def"), f"recv c 6 {MSG_PEEK | MSG_WAITALL}", f"skip c 2 {MSG_PEEK}", "skip c 2",
        finish, f"recv c 9 {MSG_PEEK | MSG_WAITALL}",
    ),
    "pointers": (
        *CONNECTED, "p=epoll", "e=eventfd 1", "watch-by-pointer p c", "watch-by-pointer p e",
        send(b"a"), f"poll c {IN} -1", "follow-pointers p", "send-pointer c",
        lambda host: host.ask(host.connection, b"", 8),
    ),
    "the-other-names-for-events": (
        *CONNECTED, f"poll c {NORMAL}", send(b"a"), f"poll c {EPOLLRDNORM} -1", *UDP,
        f"poll u {NORMAL}", f"poll s {NORMAL}",
    ),
    "shutting-a-listener": (
        *LISTENING, f"shutdown s {SHUT_WR}", connect, send(b"x"), f"poll s {IN} -1",
        f"shutdown s {SHUT_RD}", "accept s", expect_reset, "close s",
    ),
    "large-file-offsets": (
        *LISTENING, f"fcntl64 s {F_SETFL} {os.O_NONBLOCK}", f"fcntl64 s {F_GETFL}", "accept s",
        f"t=fcntl64 s {F_DUPFD} 40", "name t", f"fcntl64 t {F_GETFD}", "seek t", "type t",
        f"dup3 s 41 {os.O_CLOEXEC}", "name 41", f"fcntl64 41 {F_GETFD}",
    ),
    "checked-calls": (
        *CONNECTED, f"poll-checked c {IN}", send(b"abcdef"), f"poll-checked c {IN} -1",
        f"ppoll c {ALL} -1", "read-checked c 2", "recv-checked c 2", "recvfrom-checked c 2",
        f"ppoll c {IN} 20",
    ),
    "select": (
        *CONNECTED, "e=eventfd", f"select c e {READS | EXCEPTIONS} 20", f"select c s {WRITES}",
        "ring e", f"pselect c e {READS} -1", "read e 8", send(b"a"), f"select c e {READS} -1",
        f"pselect c s {READS | WRITES | EXCEPTIONS}", f"select c 50 {READS}", reset, "poll c 0 -1",
        f"select c c {EXCEPTIONS} 20", f"select c s {READS | WRITES}",
    ),
    "waiting-on-an-epoll-set": (
        *UDP, "e=eventfd", "p=epoll", f"ctl p {ADD} u {IN}", f"ctl p {ADD} e {IN}", f"poll p {IN}",
        "pwait p 20", "pwait2 p 20", "ring e", f"poll p {IN} -1", "read e 8", f"poll p {IN}",
        datagram(b"x"), f"select p p {READS} -1", "pwait p -1", "pwait2 p -1",
    ),
    "multicast": (
        *(step for name in "uv" for step in (
            f"{name}=socket {SOCK_DGRAM}", f"set {name} {SOL_SOCKET} {SO_REUSEADDR} 1",
        )),
        "bind u 7", "bind v 7 0xef010101", "join u 0x0a000001", *["join u 0xef010101"] * 2,
        to_group(2, b"not joined"), to_group(1, b"joined"), "recv u 99", "recv v 99",
        *["leave u 0xef010101"] * 2, "join v 0xef010102", "close v", to_group(1, b"left"),
        to_group(2, b"closed"), datagram(b"unicast"), "recv u 99",
    ),
    "batches": (
        *UDP, f"recvmmsg u 2 {MSG_DONTWAIT}", *map(datagram, (b"ab", b"cd", b"efg")),
        "recvmmsg u 2", "sendmmsg u 2", *map(expect_datagram, (b"ab", b"cd", b"ef")),
        datagram(b"h"), f"recvmmsg u 2 {MSG_WAITFORONE}",
    ),
    "sendfile": (
        *CONNECTED, "f=file", "pattern f 100000", "seek f 10", "sendfile c f 20",
        expect_data(PATTERN[10:30]), "sendfile c f 200000 60000",
        expect_data(PATTERN[60_000:100_000]), "sendfile c f 9 100000",
    ),
    "stdio": (
        *CONNECTED, "dprintf c 42", expect_data(b"number 42"), send(b"line\nand more"),
        "converse c", expect_data(b"got line\n"), "close c", expect_end,
    ),
    "other-ways-to-close": (
        *CONNECTED, "raw-close c", expect_end, "e=eventfd 1", "read e 8", connect, "c=accept s",
        "close-range c c", expect_end, connect, "c=accept s", "close-from 3", expect_end,
        "accept s", *UDP, datagram(b"alive"), "recv u 9",
    ),
    "children-leave-our-sockets-alone": (
        *CONNECTED, "system", "popen", "exec 1", send(b"ab"), "read c 2", "write c 2",
        expect_data(b"ab"),
    ),
    "an-exec-that-fails": (
        *CONNECTED, *UDP,
        *(f"exec-badly {way}" for way in (
            errno.EACCES, errno.ENOEXEC, errno.E2BIG, errno.ENOENT, errno.ETXTBSY,
        )),
        send(b"ab"), "read c 2", "write c 2", expect_data(b"ab"), datagram(b"x"), "recv u 9",
        connect, "d=accept s", "use-all-descriptors", f"exec-badly {errno.EACCES}",
    ),
    "a-signal-ends-a-wait": (
        *CONNECTED, "p=epoll", f"ctl p {ADD} c {IN}", "alarm 200", "accept s", "alarm 200",
        "read c 1", f"alarm 200 {SA_RESTART}", f"poll c {IN} -1",
        f"alarm 200 {SA_RESTART | SA_RESETHAND}", "wait p -1", f"is-default {SIGALRM:d}",
        f"is-default {SIGTERM:d}",
    ),
    "a-call-is-restarted": (
        *CONNECTED, f"alarm 50 {SA_RESTART}", await_alarm, send(b"late"), "recv c 9",
    ),
    "a-mask-lets-a-signal-in": (
        *UDP, "p=epoll", f"ctl p {ADD} u {IN}", f"block {SIGALRM:d}", "alarm 1",
        f"poll u {IN} 50", f"ppoll u {IN} -1", "alarm 1", f"pselect u u {READS} -1", "alarm 1",
        "pwait p -1", "alarm 1", f"poll u {IN} 50",
    ),
}
# fmt: on


def play(host, script):
    calls = [step for step in script if isinstance(step, str)]

    def results():
        """A handler's line goes with the call that it came in."""
        return process.stdout.replace("SIGALRM\n", "SIGALRM ").split("\n")[:-1]

    # The last call keeps the stack alive for the host.
    process = host.start(*calls, f"z=socket {SOCK_DGRAM}", "read z 1")
    done = 0
    try:
        for step in (*script, lambda host: None):
            if isinstance(step, str):
                done += 1
            else:
                host.wait(lambda n=done: len(results()) >= n, f"`{calls[done - 1]}`")
                step(host)
    finally:
        process.kill()
        process.wait()
    return list(zip(calls, results()[: len(calls)], strict=True))


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_layer_does_as_linux_does(hosts, name):
    assert play(hosts[Stack.LWIP], SCRIPTS[name]) == play(hosts[Stack.KERNEL], SCRIPTS[name])


def test_what_the_layer_lacks_fails_and_harms_nothing(hosts):
    unwrapped = "raw-read", "raw-write", "preadv2", "pwritev2", "splice", "mmap", "fork"
    refusals = {f"{call} c": "EBADF" for call in unwrapped} | {
        f"ctl p {ADD} q {IN}": "EBADF",
        f"send c 1 {MSG_OOB}": "EOPNOTSUPP",
        f"sendto u 1 {MSG_MORE}": "EOPNOTSUPP",
        f"setfl c {os.O_ASYNC}": "EINVAL",
    }
    before = *CONNECTED, *UDP, "p=epoll", "q=epoll", send(b"12345678"), f"poll c {IN} -1"
    after = "read c 8", "write c 8", expect_data(b"12345678")

    results = dict(play(hosts[Stack.LWIP], (*before, *refusals, *after)))

    assert {call: results[call] for call in refusals} == refusals


def test_a_handler_may_write_to_the_socket_that_it_interrupts(hosts):
    def check(host):
        received = bytearray()

        def complete():
            received.extend(host.connection.inbox)
            host.connection.inbox.clear()
            host.host.touch(host.connection)
            return len(received) - received.count(0xFF) >= 10 * len(PATTERN) and 0xFF in received

        host.wait(complete, "the stream")
        assert received.replace(b"\xff", b"") == 10 * PATTERN

    script = *CONNECTED, "tick c 2000", check, f"pattern c {10 * len(PATTERN)}"
    assert play(hosts[Stack.LWIP], script)[-1][1] == str(10 * len(PATTERN))
