# SPDX-License-Identifier: BSD-2-Clause
"""A client comes back from a port that the server has in TIME-WAIT. Linux is the reference."""

import itertools

import pytest

from capio.network import packets, tcp
from capio.network.host import GUEST, HOST
from capio.services import PORTS, Peer, Stack

SERVER = GUEST.at(PORTS["memcached"])
CLIENT_PORTS = itertools.count(100)


@pytest.fixture(scope="module", params=[Stack.LWIP, Stack.KERNEL])
def peer(request, serving):
    with serving(request.param, "memcached") as (machine, server):
        yield Peer(machine, server, "memcached")


def visit(peer, port, initial):
    """Have the server close first. Returns the segments that it sent."""
    segments = []

    def record(frame):
        if (packet := packets.parse_ip(frame)) and (segment := tcp.parse(packet)):
            segments.append(segment)
        return [frame]

    peer.from_guest = record
    connection = peer.host.connections[port] = tcp.Connection(HOST.at(port), SERVER, initial)
    assert peer.ask(connection, b"version\r\nquit\r\n", 999).startswith(b"VERSION")
    peer.close(connection)
    return segments


@pytest.mark.parametrize("initial", [1000, 2**32 - 50_000])
def test_a_later_sequence_number_is_accepted_at_once(peer, initial):
    port = next(CLIENT_PORTS)
    old = visit(peer, port, initial)
    new = visit(peer, port, initial + 100_000)

    assert new[0].flags == tcp.SYN | tcp.ACK
    assert tcp.WINDOW < (new[0].seq - old[-1].seq) % 2**32 < 2**31


def test_an_earlier_one_is_accepted_after_the_clients_reset(peer):
    port = next(CLIENT_PORTS)
    visit(peer, port, 9_000_000)

    assert visit(peer, port, 1000)[0].flags == tcp.ACK


def test_a_damaged_syn_leaves_the_old_connection_alone(peer):
    port = next(CLIENT_PORTS)
    visit(peer, port, 9_000_000)
    syn = tcp.Segment(port, SERVER.port, 10_000_000, 0, tcp.SYN, 999).frame(HOST, GUEST)
    damaged = [syn[:48] + b"?" + syn[49:]]  # in the window's field
    peer.to_guest = lambda frame: [damaged.pop(), frame] if damaged else [frame]

    assert visit(peer, port, 1000)[0].flags == tcp.ACK
