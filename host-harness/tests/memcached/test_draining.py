# SPDX-License-Identifier: BSD-2-Clause
"""What a program wrote to the socket layer arrives whole however it ends, or it is told."""

import itertools
from os import O_NONBLOCK
from select import POLLOUT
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
        (("raw-exec",), 0, None),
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


def test_the_counters_show_a_connection_that_the_exit_cut(host):
    write_then(host, environment=["CAPIO_DRAIN_SECONDS=1"])

    assert "connections_cut=1 " in result_of(host).stderr


def test_an_exec_runs_its_program_once(host):
    read_all(host, write_then(host, "exec-echo"))

    assert result_of(host).stdout.count("new program") == 1


def test_an_exec_that_waits_in_vain_fails_and_the_connection_lives_on(host):
    connection = write_then(host, "raw-exec", "read c 1", environment=["CAPIO_DRAIN_SECONDS=1"])

    assert last_line(host, 1) == "ETIMEDOUT"
    assert host.ask(connection, b"", SIZE) == PATTERN
    host.ask(connection, b"x", 0)
    assert last_line(host, 2) == "1"
    assert "cannot exec" in result_of(host).check().stderr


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


UDP = f"u=socket {SOCK_DGRAM}", "bind u 7"
THE_HOST, NOBODY, BEYOND_THE_ROUTER = 0x0A000202, 0x0A000263, 0x0A000302


def numbers_received(host, count):
    host.wait(lambda: len(host.datagrams) >= count, "the datagrams")
    return [(int.from_bytes(data[:4], "little"), len(data)) for _, data in host.datagrams]


@pytest.mark.parametrize(("count", "size"), [(300, 100), (3, 60_000), (12, 65_472)])
def test_a_burst_that_waits_for_arp_arrives_whole_and_in_order(host, count, size):
    host.datagrams.clear()
    host.start(*UDP, f"burst u {THE_HOST} {count} {size}", may_end=True)

    assert numbers_received(host, count) == [(number, size) for number in range(count)]
    assert result_of(host).status == 0


def test_a_sender_that_cannot_block_is_stopped_and_then_woken(host):
    host.datagrams.clear()
    host.to_guest = lambda frame: []
    calls = f"setfl u {O_NONBLOCK}", f"burst u {THE_HOST} 999 9", f"poll u {POLLOUT}"
    probe = host.start(*UDP, *calls, f"poll u {POLLOUT} -1", may_end=True)
    host.wait(lambda: "EAGAIN\n0\n" in probe.stdout, "a full queue")
    host.to_guest = lambda frame: [frame]

    accepted = int(probe.stdout.splitlines()[3].split()[0])
    assert numbers_received(host, accepted) == [(number, 9) for number in range(accepted)]
    assert result_of(host).check().stdout.endswith(f"\n{POLLOUT}\n")


def test_a_silent_host_fails_the_call_and_the_exit_and_no_other_host(host):
    host.datagrams.clear()
    host.start(*UDP, f"burst u {NOBODY} 999 9", f"burst u {THE_HOST} 1 9", may_end=True)

    result = result_of(host)
    accepted, error = result.stdout.splitlines()[2].split()
    assert (error, result.status) == ("EHOSTUNREACH", 1)
    assert f"{accepted} datagram(s) never left" in result.stderr
    assert numbers_received(host, 1) == [(0, 9)]


def test_an_exit_counts_the_datagrams_that_it_gives_up(host):
    host.to_guest = lambda frame: []
    calls = f"burst u {BEYOND_THE_ROUTER} 2 5000", "burst u 0x7f000001 1 9"
    host.start(*UDP, *calls, environment=["CAPIO_DRAIN_SECONDS=1"], may_end=True)

    result = result_of(host)
    assert result.stdout.endswith("\n2\n0 ENETUNREACH\n")
    assert result.status == 1
    assert "datagrams_unsent=2 " in result.stderr
