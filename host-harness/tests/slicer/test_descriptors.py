# SPDX-License-Identifier: BSD-2-Clause
"""Behind the IOMMU a driver chooses every byte of a descriptor, and harms only itself."""

import random
import struct

import pytest

from capio import manifest
from capio.network import packets
from capio.network.host import GUEST, HOST
from capio.scenarios import Outcome, dma, import_from
from capio.scenarios.echo import RawEcho
from capio.trace import Trace

iommu = import_from("e1000e", "scenarios.iommu")

# An unmodified QEMU-CHERI has the faults that these tests look for.
pytestmark = pytest.mark.access_log

POLICY = manifest.load(iommu.MANIFEST)
IOVA = {name: (64 << 30) + (index << 24) for index, name in enumerate(POLICY.regions)}
DRIVERS_REGIONS = "tx-ring", "tx-buffers", "rx-ring", "rx-buffers"
ENTRIES = POLICY.regions["tx-ring"].entries
ARENA = POLICY.regions["tx-buffers"].size

DATA = 0x10  # in TXD_CSO
EOP, TSE, DEXT = 0x01, 0x04, 0x20  # in TXD_COMMAND
TCP, UDP, HOP_BY_HOP = 6, 17, 0
TCP_HEADER = struct.pack("!12xB7x", 5 << 4)


def descriptor(address, length, kind, command, upper=0):
    return struct.pack("<QHBBI", address, length, kind, command, upper)


def segmentation(mss):
    """A context descriptor. The card's address in it gets a ring that starts with one received."""
    return descriptor(int.from_bytes(GUEST.mac, "little"), 0, 0, DEXT | TSE, mss << 16)


def packet(lengths, start=0):
    """Data descriptors for consecutive pieces of the transmit buffers."""
    for index, length in enumerate(lengths, 1):
        last = EOP * (index == len(lengths))
        yield descriptor(IOVA["tx-buffers"] + start, length, DATA, DEXT | TSE | last)
        start += length


def ring(mss, *descriptors):
    empty = [descriptor(0, 0, 0, EOP)] * (ENTRIES - 1 - len(descriptors))
    return b"".join((segmentation(mss), *descriptors, *empty))


def ipv4(protocol):
    return struct.pack("!12xHB8xB10x", 0x0800, 0x45, protocol)


def ipv6(protocol, extensions):
    """With that many bytes of extension headers, a multiple of 8."""
    sizes = [min(2048, extensions - done) for done in range(0, extensions, 2048)]
    kinds = [*(HOP_BY_HOP for _ in sizes), protocol]
    return struct.pack("!12xHB5xB33x", 0x86DD, 0x60, kinds[0]) + b"".join(
        bytes([kind, size // 8 - 1]).ljust(size, b"\0")
        for kind, size in zip(kinds[1:], sizes, strict=True)
    )


def pages(*spans):
    return {n for s in spans for n in range(s.paddr >> 12, (s.paddr + s.size - 1 >> 12) + 1)}


@pytest.fixture
def transmit(guest):
    """Runs rings over some buffers. Gives the machine, the frames that left, and the trace."""

    def run(buffers, *rings):
        machine = guest(POLICY, files={"/buffers": buffers})
        words = "/buffers", str(IOVA["tx-ring"]), str(len(rings))
        driver = machine.start("slicer-test", "run_received_rings", *words, hold=True)
        driver.wait_stopped()
        mark = machine.mark()
        for one in rings:
            machine.send(one, packets.udp(HOST, GUEST, bytes(1000)))
        driver.resume()
        driver.wait().check()
        trace = Trace(machine.trace(since=mark), POLICY)
        own = pages(*(machine.layout.region(name) for name in DRIVERS_REGIONS))
        assert pages(*trace.dma()) <= own
        driver.release()
        return machine, dma.take_frames(machine), trace

    return run


def test_a_datagram_in_the_most_pieces_leaves_whole(transmit):
    payload = bytes(range(1, ENTRIES - 1))
    pieces = packet([len(ipv4(UDP)) + 1] + [1] * (len(payload) - 1))
    _, [frame], _ = transmit(ipv4(UDP) + payload, ring(1480, *pieces))
    assert frame[len(ipv4(UDP)) + 8 :] == payload[8:]


def test_headers_that_fill_a_datagram_are_dropped(transmit):
    huge, usual = (ipv6(TCP, size) + TCP_HEADER + b"abc" for size in (65472, 8))
    pieces = *packet([60000, len(huge) - 60000]), *packet([len(usual)], len(huge))
    _, frames, _ = transmit(huge + usual, ring(1440, *pieces))
    assert [len(frame) for frame in frames] == [len(usual)]


def test_one_doorbell_cannot_become_millions_of_frames(transmit):
    head = ipv4(TCP) + TCP_HEADER
    longest = [*packet([len(head) + 65000])]
    _, frames, _ = transmit(head, ring(1, *longest * (ENTRIES - 2)), ring(64, *longest))
    assert [len(frame) - len(head) for frame in frames] == [64] * 1015 + [40]


def random_headers(rng):
    protocol = rng.choice([TCP, UDP, 132])
    head = bytearray(rng.choice([ipv4(protocol), ipv6(protocol, rng.choice([0, 8, 1000]))]))
    head += TCP_HEADER
    head[12:12] = rng.choice([b"", b"", b"\x81\0\0\1", b"\x88\xa8\0\1\x81\0\0\1"])
    for _ in range(rng.choice([0, 0, 1, 4])):
        head[rng.randrange(len(head))] = rng.randrange(256)
    return bytes(head) + rng.randbytes(2048 - len(head))


def random_descriptor(rng):
    address = IOVA["tx-buffers"] + rng.randrange(0, ARENA, 2048)
    if rng.random() < 0.1:
        edge = rng.choice([*IOVA.values(), IOVA["tx-buffers"] + ARENA, 0, 1 << 30, 1 << 48])
        address = (edge + rng.choice([0, rng.randint(-64, 64), rng.getrandbits(64)])) % (1 << 64)
    length = rng.choice([rng.randrange(9), rng.randrange(128), rng.randrange(3000)])
    if rng.random() < 0.02:
        length = rng.getrandbits(16)
    kind = rng.getrandbits(8) | DATA * (rng.random() < 0.9)
    command = rng.getrandbits(8) | DEXT * (rng.random() < 0.8)
    return descriptor(address, length, kind, command, rng.getrandbits(32) >> rng.randrange(12))


def test_random_descriptors_stay_within_the_drivers_memory(transmit):
    rng = random.Random(1)
    buffers = b"".join(random_headers(rng) for _ in range(ARENA // 2048))
    rings = [
        ring(rng.choice([0, 7, 100, 1460]), *(random_descriptor(rng) for _ in range(ENTRIES - 1)))
        for _ in range(150)
    ]
    machine, frames, trace = transmit(buffers, *rings)
    assert len(frames) > 1000
    assert any(event.size == 2 for event in trace.dma("TX_BUFFER", access="write")), "a checksum"
    assert {event.access for event in trace.blocked(fault="iommu")} == {"read", "write"}
    assert RawEcho(count=20).run(machine, POLICY).outcome is Outcome.OK
