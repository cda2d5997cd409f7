# SPDX-License-Identifier: BSD-2-Clause
"""Whatever happens on the wire, the servers go on answering.

The baseline takes the same tests, which shows that they ask nothing that Linux would not give.
"""

import itertools
import random
import re
import signal
import time

import pytest

from capio.network import packets, tcp
from capio.network.host import GUEST, HOST
from capio.services import Peer, Stack

QUESTIONS = itertools.count()

TCP_SERVERS = ["lwip-hybrid", "lwip-purecap", "kernel-hybrid"]
with_tcp = pytest.mark.parametrize("shared", TCP_SERVERS, indirect=True)
with_any = pytest.mark.parametrize("shared", [*TCP_SERVERS, "raw-hybrid"], indirect=True)


@pytest.fixture(scope="module")
def shared(request, serving):
    stack, abi = request.param.split("-")
    with serving(Stack(stack), abi=abi) as (machine, server):
        yield machine, Peer(machine, server), Stack(stack)


@pytest.fixture
def guest(shared):
    """The machine, a client and the stack. One server has to survive all the tests."""
    yield shared
    heal(shared[1])


def heal(peer):
    peer.to_guest = peer.from_guest = lambda frame: [frame]
    peer.datagrams.clear()


def check_answers(peer, stack):
    """A datagram may be lost to what went before, so ask until one comes back."""
    question, due = random.Random(next(QUESTIONS)).randbytes(packets.MAX_PAYLOAD), 0

    def answered():
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + 0.3
            peer.host.send_datagram(999, question)
        return (999, question) in peer.datagrams

    peer.wait(answered, "an answer")
    if stack is not Stack.RAW:
        check_stream(peer, 10_000)


def check_stream(peer, size):
    message, connection = random.Random(size).randbytes(size), peer.connect()
    assert peer.ask(connection, message, size) == message
    peer.close(connection)
    assert not connection.inbox
    assert not peer.host.damaged


def segment_of(frame):
    packet = packets.parse_ip(frame)
    return packet and tcp.parse(packet)


class Harm:
    """A filter that loses, repeats or holds back the chosen ones of the frames that match."""

    def __init__(self, how, chosen, matches=lambda segment: segment.data):
        self.how, self.chosen, self.matches = how, chosen, matches
        self.numbers, self.held, self.harmed = itertools.count(), [], 0

    def __call__(self, frame):
        segment = segment_of(frame)
        if not (segment and self.matches(segment) and next(self.numbers) in self.chosen):
            passed, self.held = [frame, *self.held], []
            return passed
        self.harmed += 1
        if self.how == "reorder":
            self.held.append(frame)
        return [frame, frame] if self.how == "repeat" else []


@with_any
def test_malformed_runt_and_oversized_frames(guest):
    machine, peer, stack = guest
    chance = random.Random(1)
    datagram = packets.udp(HOST, GUEST, b"bad" * 30)
    sound = [
        datagram,
        packets.arp_request(HOST.at(0), GUEST),
        packets.ping(HOST, GUEST, b"bad" * 30),
        tcp.Segment(9, 7, 0, 0, tcp.SYN, 999, b"\2\4\5\xb4").frame(HOST, GUEST),
    ]
    frames = [frame[:size] for frame in sound for size in range(1, len(frame))]
    frames += [datagram.ljust(size, b"\xaa") for size in (1523, 2047, 2048, 2049, 9000, 69_000)]
    frames += [packets.udp(HOST, GUEST, bytes(size)) for size in (1500, 4000, 60_000)]
    # Random bytes, under a right checksum at each layer, get past the first checks.
    for _ in range(300):
        body = chance.randbytes(chance.randrange(80))
        frames.append(datagram[:14] + body)
        flags = chance.choice([0, 0, chance.getrandbits(16)])
        protocol = chance.choice([packets.ICMP, packets.TCP, packets.UDP, 2, 255])
        frames.append(packets.ip(HOST, GUEST, protocol, body, chance.randrange(3), flags))
        options = chance.randbytes(4 * chance.randrange(11))
        numbers = (chance.getrandbits(bits) for bits in (32, 32, 8, 16))
        frames.append(tcp.Segment(9, 7, *numbers, options, body).frame(HOST, GUEST))
    machine.send(*frames, packets.arp_request(HOST, GUEST))
    check_answers(peer, stack)


@with_any
def test_a_datagram_with_a_wrong_checksum_is_not_echoed(guest):
    machine, peer, stack = guest
    frame = packets.udp(HOST.at(6), GUEST, b"bad" * 30)
    machine.send(frame[:-1] + b"?", frame[:22] + b"?" + frame[23:])
    check_answers(peer, stack)
    assert 6 not in dict(peer.datagrams)


@with_any
def test_a_burst_far_larger_than_the_ring(guest):
    machine, peer, stack = guest
    burst = [random.Random(number).randbytes(1 + number % 1472) for number in range(5000)]
    machine.send(*(packets.udp(HOST, GUEST, payload) for payload in burst))
    check_answers(peer, stack)
    echoed = [payload for port, payload in peer.datagrams if port == HOST.port]
    if stack is Stack.KERNEL:  # its socket's buffer overflows
        assert set(echoed) <= set(burst)
    else:
        assert echoed == burst


@with_any
def test_a_link_that_goes_down_and_comes_back(guest):
    machine, peer, stack = guest
    connection = None if stack is Stack.RAW else peer.connect()
    machine.qmp("set_link", name="net", up=False)
    peer.host.send_datagram(5, b"lost")
    if connection:
        connection.outbox += b"kept"
        peer.host.touch(connection)
    peer.wait(lambda: True, "nothing")
    machine.run("true").check()  # by its end the emulator has read the wire too
    machine.qmp("set_link", name="net", up=True)
    check_answers(peer, stack)
    assert (5, b"lost") not in peer.datagrams
    if connection:
        assert peer.ask(connection, b", and more", 14) == b"kept, and more"


@with_tcp
@pytest.mark.parametrize("way", ["to_guest", "from_guest"])
def test_lost_reordered_and_repeated_segments(guest, way):
    peer = guest[1]
    for how in "lose", "reorder", "repeat":
        harm = Harm(how, {5, 20, 21, 40})
        setattr(peer, way, harm)
        check_stream(peer, 100_000)
        assert harm.harmed == 4


@with_tcp
@pytest.mark.parametrize("way", ["to_guest", "from_guest"])
def test_a_lost_syn_and_a_lost_fin(guest, way):
    peer = guest[1]
    for flag in tcp.SYN, tcp.FIN:
        harm = Harm("lose", {0}, lambda segment, flag=flag: segment.flags & flag)
        setattr(peer, way, harm)
        check_stream(peer, 100)
        assert harm.harmed == 1


@with_tcp
def test_a_dropped_segment_is_sent_again_while_idle(guest):
    machine, peer, _ = guest
    connection = peer.connect()
    connection.outbox += b"once more"
    peer.host.touch(connection)
    peer.wait(lambda: True, "nothing")
    # From here on the host sends nothing, so only a timer in the guest can send it again.
    copies = []
    while len(copies) < 2:
        if (segment := segment_of(machine.receive(20))) and segment.data:
            copies.append((segment.seq, segment.data))
    assert copies == [(copies[0][0], b"once more")] * 2
    assert peer.ask(connection, b"", 9) == b"once more"


@with_tcp
def test_a_client_that_stops_reading_loses_nothing_and_stalls_nobody(guest):
    _, peer, stack = guest
    message, connection = random.Random(1).randbytes(1 << 20), peer.connect()
    connection.outbox += message
    peer.host.touch(connection)
    peer.wait(lambda: len(connection.inbox) > tcp.WINDOW - tcp.MSS, "our window to close")
    check_answers(peer, stack)
    assert peer.ask(connection, b"", len(message)) == message


def test_lwip_drops_counts_and_recovers_when_its_buffers_run_out(serving, abi):
    """Each connection's first segment is lost, so lwIP keeps a buffer for each that follows."""
    with serving(Stack.LWIP, abi=abi) as (machine, server):
        peer = Peer(machine, server)
        connections, firsts = [peer.connect() for _ in range(10)], {}
        ports = {connection.local.port for connection in connections}

        def is_first(segment):
            if not segment.data or segment.source not in ports:
                return False
            return firsts.setdefault(segment.source, segment.seq) == segment.seq

        peer.to_guest = Harm("lose", range(1 << 30), is_first)
        message = random.Random(1).randbytes(400)
        for at in range(0, len(message), 10):
            for connection in connections:
                connection.outbox += message[at : at + 10]
                peer.host.touch(connection)
            peer.wait(lambda: True, "nothing")
        check_answers(peer, Stack.LWIP)

        heal(peer)
        for connection in connections:
            assert peer.ask(connection, b"", len(message)) == message
            peer.close(connection)
        server.kill(signal.SIGTERM)
        counters = dict(re.findall(r"(\w+)=(\d+)", server.wait().check().stdout))
        assert int(counters["no_buffer"]) > 0
        assert int(counters["buffers_held"]) == 0
