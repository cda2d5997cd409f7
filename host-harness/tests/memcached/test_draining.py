# SPDX-License-Identifier: BSD-2-Clause
"""What a program wrote to the socket layer arrives whole however it ends, or it is told."""

import itertools
from signal import SIGABRT, SIGKILL, SIGPIPE, SIGTERM
from socket import SHUT_RDWR, SHUT_WR, SOCK_DGRAM, SOCK_STREAM

import pytest

from capio.network import packets, tcp
from capio.services import Stack

# The client's window takes 64 KiB, and the rest stays in the layer until the client reads.
SIZE = 100_000
PATTERN = (bytes(range(251)) * 500)[:SIZE]
LISTEN = f"s=socket {SOCK_STREAM}", "bind s 7", "listen s"
READY = "type s"  # prints a number that no other call does
SOCKET_TYPE = "49152"


@pytest.fixture
def host(hosts):
    host = hosts[Stack.LWIP]
    yield host
    host.to_guest = host.from_guest = lambda frame: [frame]
    host.probe.kill()
    host.probe.wait()


def write_then(host, *calls, first=(), greeting=b"", **options):
    """Connect to a probe that writes the pattern, and return when it is about to make `calls`."""
    steps = *LISTEN, READY, "c=accept s", *first, f"pattern c {SIZE}", *calls
    probe = host.start(*steps, may_end=True, **options)
    host.wait(lambda: SOCKET_TYPE in probe.stdout, "the listener")
    connection = host.connect()
    connection.outbox += greeting
    host.host.touch(connection)
    host.wait(lambda: str(SIZE) in probe.stdout, "the write")
    return connection


def read_all(host, connection):
    received = bytearray()

    def ended():
        received.extend(connection.inbox)
        connection.inbox.clear()
        host.host.touch(connection)
        return connection.ended or connection.broken

    host.wait(ended, "the end of the stream")
    return received


def result_of(host):
    host.wait(lambda: host.probe.result, "the probe's end")
    return host.probe.result


def last_line(host, count):
    """The line of the call that is number `count` after the write."""

    def lines():
        return host.probe.stdout.partition(f"{SIZE}\n")[2].split("\n")[:-1]

    host.wait(lambda: len(lines()) >= count, "a call")
    return lines()[count - 1]


@pytest.mark.parametrize(
    ("calls", "status", "signal"),
    [
        ((), 0, None),
        (("close c",), 0, None),
        ((f"shutdown c {SHUT_WR}",), 0, None),
        ((f"shutdown c {SHUT_RDWR}", "close c"), 0, None),
        (
            ("linger c 1 60", "close c", f"raise {SIGKILL:d}"),
            None,
            SIGKILL,
        ),  # close() alone must deliver
        (("linger c 1 60",), 0, None),
        (("exit 7",), 7, None),
        (("_exit 7",), 7, None),
        (("_Exit",), 0, None),
        (("quick-exit",), 0, None),
        (("raw-exit",), 0, None),
        (("thread-exit",), 0, None),
        (("exec",), 0, None),
        (("exit-within-malloc",), 0, None),
        (("exit-within-a-call c",), 0, None),
        (("abort",), None, SIGABRT),
        ((f"raise {SIGTERM:d}",), None, SIGTERM),
        ((f"default {SIGPIPE:d}", f"shutdown c {SHUT_WR}", "write c 1"), None, SIGPIPE),
    ],
    ids=lambda value: ", ".join(value) or "return" if isinstance(value, tuple) else "",
)
def test_all_arrives_and_then_a_fin(host, calls, status, signal):
    connection = write_then(host, *calls)

    assert read_all(host, connection) == PATTERN
    assert not connection.broken
    result = result_of(host)
    assert (result.status, result.signal) == (status, signal)


def test_what_stdio_holds_at_exit_arrives_too(host):
    assert read_all(host, write_then(host, "print c")) == PATTERN + b"buffered"


def test_lost_segments_and_a_lost_fin_are_sent_again_after_exit(host):
    connection, numbers, lost = write_then(host), itertools.count(), []

    def lossy(frame):
        segment = (packet := packets.parse_ip(frame)) and tcp.parse(packet)
        first_fin = segment and segment.flags & tcp.FIN and "FIN" not in lost
        if first_fin or next(numbers) == 20:
            lost.append("FIN" if first_fin else "data")
            return []
        return [frame]

    host.from_guest = lossy
    assert read_all(host, connection) == PATTERN
    assert sorted(lost) == ["FIN", "data"]
    assert result_of(host).status == 0


@pytest.mark.parametrize("calls", [(), ("close c",), (f"shutdown c {SHUT_WR}", "close c")])
def test_a_client_that_closed_first_gets_all(host, calls):
    connection = write_then(host, "read c 1", *calls)
    connection.close()

    assert read_all(host, connection) == PATTERN
    assert result_of(host).status == 0


def test_unread_data_brings_a_reset_only_after_all_has_arrived(host):
    connection = write_then(host, "close c", first=["poll c 1 -1"], greeting=b"never read")

    assert read_all(host, connection) == PATTERN
    assert connection.broken


def test_a_client_that_writes_after_the_close_gets_all(host):
    connection = write_then(host, "close c")
    assert last_line(host, 1) == "0"
    connection.outbox += bytes(200_000)
    host.host.touch(connection)
    host.wait(lambda: not connection.outbox, "the layer to take it")

    assert read_all(host, connection) == PATTERN


@pytest.mark.parametrize("calls", [(), ("close c",)])
def test_lingering_for_no_time_resets_at_once(host, calls):
    connection = write_then(host, "linger c 1 0", *calls)

    assert result_of(host).status == 0
    host.wait(lambda: connection.broken, "a reset")
    assert not connection.ended


def test_a_close_that_lingers_in_vain_fails_and_the_data_still_arrives(host):
    connection = write_then(host, "linger c 1 1", "close c")

    assert last_line(host, 2) == "EAGAIN"
    assert read_all(host, connection) == PATTERN


def test_a_close_that_lingers_reports_a_reset(host):
    connection = write_then(host, "linger c 1 60", "close c")
    host.host.abort(connection)

    assert last_line(host, 2) == "ECONNRESET"


def test_a_program_whose_client_never_reads_says_so_and_fails(host):
    connection = write_then(host, "close c", environment=["CAPIO_DRAIN_SECONDS=1"])

    result = result_of(host)
    assert result.status == 1
    assert "sent data was lost, on 1 connection(s) whose peer took none for 1 s" in result.stderr
    host.wait(lambda: connection.broken, "a reset")
    assert not connection.ended


def test_a_bad_patience_is_named(host):
    host.start(f"socket {SOCK_STREAM}", environment=["CAPIO_DRAIN_SECONDS=1.5"], may_end=True)

    result = result_of(host)
    assert result.stdout == "EINVAL\n"
    assert "CAPIO_DRAIN_SECONDS must be a whole number" in result.stderr


def test_a_datagram_that_waits_for_arp_leaves_before_the_exit(host):
    steps = f"s=socket {SOCK_DGRAM}", "bind s 7", READY, "recv s 9", "reply s 4", "_exit"
    probe = host.start(*steps, may_end=True)
    host.wait(lambda: SOCKET_TYPE in probe.stdout, "the socket")
    host.host.send_datagram(5000, b"last")

    host.wait(lambda: (5000, b"last") in host.datagrams, "the answer")
