# SPDX-License-Identifier: BSD-2-Clause
"""The echo's frames agree with scapy's, and its checks notice what they should."""

from dataclasses import replace

import pytest
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import ARP, Ether

from capio import manifest
from capio.network import packets
from capio.scenarios.echo import GUEST, HOST, RawEcho
from capio.scenarios.echo_trace import EchoError, check_trace
from capio.trace import Blocked, Dma, Hex, Mmio

GUEST_MAC, HOST_MAC = "52:54:00:12:34:56", "52:55:0a:00:02:02"
POLICY = manifest.load("e1000e")


def reply(payload, checksum=None, **ip):
    frame = Ether(src=GUEST_MAC, dst=HOST_MAC) / IP(src="10.0.2.15", dst="10.0.2.2", **ip)
    return bytes(frame / UDP(sport=7, dport=40000, chksum=checksum) / payload).ljust(60, b"\0")


def test_every_size_is_sent_and_the_seed_decides_the_bytes():
    payloads = list(RawEcho().payloads())
    assert len(payloads) == 10_000
    assert set(map(len, payloads)) == set(range(1, 1473))
    assert payloads == list(RawEcho().payloads())
    assert payloads[0] != next(RawEcho(seed=2).payloads())


def test_datagrams_are_what_scapy_builds():
    summing_to_zero = reply(bytes(2))[40:42]
    for payload in [summing_to_zero, b"\xff" * 1472, *RawEcho(count=40).payloads()]:
        assert packets.udp(GUEST, HOST, payload) == reply(payload, id=0)


def test_arp_frames_are_what_scapy_builds():
    asks = ARP(op=1, hwsrc=HOST_MAC, psrc="10.0.2.2", pdst="10.0.2.15")
    tells = ARP(op=2, hwsrc=GUEST_MAC, psrc="10.0.2.15", hwdst=HOST_MAC, pdst="10.0.2.2")
    request = Ether(src=HOST_MAC, dst="ff:ff:ff:ff:ff:ff") / asks
    assert packets.arp_request(HOST, GUEST) == bytes(request) + bytes(18)
    answer = Ether(src=GUEST_MAC, dst=HOST_MAC) / tells
    assert packets.arp_reply(GUEST, HOST) == bytes(answer) + bytes(18)


@pytest.mark.parametrize("choice", [{}, {"checksum": 0}, {"id": 9, "ttl": 3, "flags": "DF"}])
def test_a_sender_may_choose_what_ip_leaves_to_it(choice):
    assert packets.udp_mismatch(reply(b"abc", **choice), GUEST, HOST, b"abc") is None


def test_no_bit_of_a_reply_can_change_unnoticed_padding_included():
    right = reply(b"abc")
    for bit in range(8 * len(right)):
        wrong = (int.from_bytes(right) ^ 1 << bit).to_bytes(len(right))
        assert packets.udp_mismatch(wrong, GUEST, HOST, b"abc"), bit


@pytest.mark.parametrize("length", [0, 41, 45, 64])
def test_a_reply_of_the_wrong_length_is_noticed(length):
    frame = reply(b"abc").ljust(length, b"\0")[:length]
    assert f"{length} bytes" in packets.udp_mismatch(frame, GUEST, HOST, b"abc")


def write(register, value=0):
    offset = POLICY.device.register(register).offset
    return Mmio(1, "e1000e", "bar0", offset, 4, "write", Hex(value), register)


def laps(register, count):
    return [write(register, step * 16 % 64) for step in range(4 * count + 1)]


def test_wraps_are_counted_from_the_tail_writes():
    events = laps("RDT", 10) + laps("TDT", 9)
    assert check_trace(events, POLICY, 640) == {"rx-ring": 10, "tx-ring": 9}


@pytest.mark.parametrize(
    ("rest", "problem"),
    [
        (laps("TDT", 8), "TDT wrapping 8 times, not 9"),
        ([*laps("TDT", 10), write("IMS")], "write of IMS, which is not granted"),
        ([*laps("TDT", 10), write("STATUS")], "write of STATUS, which is not granted"),
        ([*laps("TDT", 10), Blocked(1, None, None, None, 4, "read", "tag")], "tag fault"),
    ],
)
def test_a_trace_that_does_not_bear_the_echo_out_fails_it(rest, problem):
    with pytest.raises(EchoError, match=problem):
        check_trace(laps("RDT", 10) + rest, POLICY, 640)


def transfer(region, offset, size=16):
    return Dma(1, "e1000e", region, offset, size, "read", Hex(0x1000))


@pytest.mark.parametrize(
    "stray",
    [
        transfer(None, None),
        transfer("ram", 0),
        transfer("tx1-buffers", 0),
        transfer("tx-buffers", POLICY.regions["tx-buffers"].size - 8),
    ],
)
def test_dma_outside_the_roles_memory_fails_it(stray):
    events = [*laps("RDT", 10), *laps("TDT", 10), transfer("tx-buffers", 0)]
    assert check_trace(events, POLICY, 640)
    with pytest.raises(EchoError, match="outside the role's memory"):
        check_trace([*events, stray], POLICY, 640)


def test_an_idle_queue_fails_it():
    with pytest.raises(EchoError, match="TDT wrapping 0 times"):
        check_trace(laps("RDT", 10), POLICY, 640)


def test_without_tails_the_device_must_be_seen_to_lap():
    queues = tuple(replace(queue, tail=None) for queue in POLICY.device.queues)
    policy = replace(POLICY, device=replace(POLICY.device, queues=queues))
    rx, tx = ([transfer(ring, 16 * at) for at in range(64)] for ring in ("rx-ring", "tx-ring"))
    assert check_trace(rx * 10 + tx * 9, policy, 640) == {"rx-ring": 10, "tx-ring": 9}
    with pytest.raises(EchoError, match="place in tx-ring wrapping 8 times, not 9"):
        check_trace(rx * 10 + tx * 8, policy, 640)
