# SPDX-License-Identifier: BSD-2-Clause
"""The host's frames agree with scapy's, and nothing that a guest sends can upset it."""

import random

import pytest
from scapy.layers.inet import ICMP, IP, TCP, UDP, fragment
from scapy.layers.l2 import Ether

from capio.network import packets, tcp
from capio.network.host import GUEST, GUEST_ADDRESS, GUEST_MAC, HOST, HOST_ADDRESS, HOST_MAC, Host

TO_GUEST = Ether(src=HOST_MAC, dst=GUEST_MAC) / IP(src=HOST_ADDRESS, dst=GUEST_ADDRESS, id=0)
TO_HOST = Ether(src=GUEST_MAC, dst=HOST_MAC) / IP(src=GUEST_ADDRESS, dst=HOST_ADDRESS, id=0)


def padded(frame):
    return bytes(frame).ljust(60, b"\0")


@pytest.mark.parametrize("data", [b"", b"odd", b"\xff" * 1400])
def test_segments_and_pings_are_what_scapy_builds(data):
    segment = tcp.Segment(4000, 7, 2**32 - 1, 5, tcp.ACK | tcp.PSH, 99, b"\2\4\5\xb4", data)
    header = TCP(sport=4000, dport=7, seq=2**32 - 1, ack=5, flags="PA", window=99)
    header.options = [("MSS", 1460)]
    assert segment.frame(HOST, GUEST) == padded(TO_GUEST / header / data)
    assert tcp.parse(packets.parse_ip(padded(TO_GUEST / header / data))) == segment

    assert packets.ping(HOST, GUEST, data) == padded(TO_GUEST / ICMP(id=1, seq=len(data)) / data)
    pong = padded(TO_HOST / ICMP(type="echo-reply", id=1, seq=len(data)) / data)
    assert packets.pong_mismatch(pong, GUEST, HOST, data) is None
    assert packets.pong_mismatch(pong[:-1] + b"?", GUEST, HOST, data)


def test_long_datagrams_are_cut_and_joined_as_scapy_does():
    payload, got = random.Random(1).randbytes(5000), []
    expected = fragment(TO_GUEST / UDP(sport=HOST.port, dport=7) / payload, 1480)
    assert packets.udp_fragments(HOST, GUEST, payload, 0) == list(map(padded, expected))

    host = Host(7, lambda *datagram: got.append(datagram))
    parts = fragment(TO_HOST / UDP(sport=7, dport=9) / payload, 1480)
    for part in [*parts[:2], *parts[3:], *parts]:
        host.take(padded(part), 0)
    assert got == [(9, payload)]


def test_a_segment_in_fragments_is_joined():
    host = Host(7, lambda *datagram: None)
    connection = host.connect(0)
    *parts, last = fragment(TO_HOST / TCP(sport=7, dport=connection.local.port) / bytes(4000), 1456)
    assert [host.take(padded(part), 0) for part in parts] == [None, None]
    assert (host.take(padded(last), 0), host.damaged) == (connection, 0)


def test_no_damaged_byte_of_a_segment_or_datagram_gets_through():
    for layer, parse in (TCP(), tcp.parse), (UDP(), packets.parse_udp):
        frame = bytes(TO_HOST / layer / (b"payload" * 5))
        assert parse(packets.parse_ip(frame))
        for at in range(12, len(frame)):
            packet = packets.parse_ip(frame[:at] + bytes([frame[at] ^ 4]) + frame[at + 1 :])
            assert packet is None or parse(packet) is None, at


def test_random_segments_and_cut_frames_raise_nothing_and_fill_no_memory():
    chance, host = random.Random(1), Host(7, lambda *datagram: None)
    connection, deepest = host.connect(0), 0
    for step in range(5000):
        if connection.closed:
            connection = host.connect(0)
            connection.outbox += bytes(5000)
        flags = chance.choice([tcp.ACK] * 50 + [tcp.SYN | tcp.ACK] * 5 + [chance.getrandbits(6)])
        seq, ack = chance.randrange(0, 80_000, 1000), chance.choice([1, chance.randrange(6000)])
        options, data = chance.randbytes(4 * chance.randrange(4)), bytes(chance.randrange(1400))
        segment = tcp.Segment(7, connection.local.port, seq, ack, flags, step, options, data)
        frame = segment.frame(GUEST, HOST)
        host.take(frame, step / 100)
        host.take(frame[: chance.randrange(60)], step / 100)
        host.flush(step / 100)
        deepest = max(deepest, len(connection.inbox))
    assert 0 < deepest <= tcp.WINDOW
