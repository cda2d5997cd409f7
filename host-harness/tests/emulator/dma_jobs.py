# SPDX-License-Identifier: BSD-2-Clause
"""The least that makes each device do DMA.

A job is a generator. It fills memory, and yields the transfers that must follow, as (access,
address, size). Then it starts the device, and touches memory no more.
"""

from .pci_host import ARENA

RING, DRIVER, DEVICE, TABLE, HEADER, STATUS = range(ARENA, ARENA + 0xC00, 0x200)
EVENTS, OUT, IN = range(ARENA + 0x1000, ARENA + 0x4000, 0x1000)
FRAME = b"\xff" * 6 + bytes(range(58))


def intel(host, ring_registers, written_back):
    host.store(OUT, "64s", FRAME)
    host.store(RING, "QHxB4x", host.iova(OUT), 64, 0x09)  # end of packet, report status
    yield [("read", RING, 16), ("read", OUT, 64), ("write", *written_back)]
    base, length, tail = (ring_registers + offset for offset in (0, 8, 0x18))
    host.set(0, {base: host.iova(RING), length: 128, 0x400: 2, tail: 1})


def e1000(host):
    return intel(host, 0x3800, (RING + 12, 4))


def igb(host):
    return intel(host, 0xE000, (RING, 16))


def rtl8139(host):
    """Send a frame in loopback mode."""
    host.store(OUT, "64s", FRAME)
    yield [("read", OUT, 64), ("write", IN, 4), ("write", IN + 4, 64), ("write", IN + 68, 4)]
    host.write(host.bars[1] + 0x37, 0x0C, 1)
    host.set(1, {0x30: host.iova(IN), 0x44: 0xF, 0x40: 3 << 17, 0x20: host.iova(OUT), 0x10: 64})


def vmxnet3(host):
    shared, queue = DRIVER - 0x100, HEADER
    host.store(shared, "I36xQ8xI2xB", 0xBABEFEE1, host.iova(queue), 1500, 1)
    host.store(queue, "16xQ8xQ16xI4xI", host.iova(RING), host.iova(EVENTS), 32, 32)
    host.store(OUT, "64s", FRAME)
    host.store(RING, "QII", host.iova(OUT), 64 | 1 << 14, 3 << 12)  # the last, with a completion
    yield [("read", shared, 4), ("read", RING, 16), ("read", OUT, 64), ("write", EVENTS, 16)]
    host.set(1, {0x10: host.iova(shared), 0x18: 0, 0x20: 0xCAFE0000})
    host.set(0, {0x600: 1})


def ahci(host):
    """Read a sector, by the command in slot 2."""
    header = RING + 2 * 32
    host.store(header, "HHIQ", 5, 1, 0, host.iova(TABLE))
    host.store(TABLE, "3B4xB4xB", 0x27, 0x80, 0x25, 0x40, 1)
    host.store(TABLE + 0x80, "Q4xI", host.iova(IN), 511)
    yield [
        *(("read", header, 32), ("read", TABLE, 0x80), ("read", TABLE + 0x80, 16)),
        *(("write", IN, 512), ("write", header + 4, 4), ("write", EVENTS + 0x40, 20)),
    ]
    host.set(5, {0x100: host.iova(RING), 0x108: host.iova(EVENTS), 0x118: 0x11, 0x138: 1 << 2})


def xhci(host):
    """Give the disk an address, and read its device descriptor."""
    contexts, given, control = DRIVER, DEVICE, HEADER

    def trb(address, kind, parameter=0, length=0, flags=0):
        host.store(address, "QII", parameter, length, kind << 10 | flags | 1)

    host.store(TABLE, "QI", host.iova(EVENTS), 16)
    host.store(contexts + 8, "Q", host.iova(OUT))
    host.store(
        given, "4xI24xII28xIQ", 3, 1 << 27, 1 << 16, 512 << 16 | 0x20, host.iova(control) | 1
    )
    trb(RING, 9)
    trb(RING + 16, 11, host.iova(given), flags=1 << 24)
    trb(control, 2, 0x0012_0000_0100_0680, 8, 1 << 6)
    trb(control + 16, 3, host.iova(IN), 18, 1 << 16)
    trb(control + 32, 4, flags=1 << 5)
    yield [
        *(("read", TABLE, 16), ("read", RING, 16), ("read", control + 16, 16), ("write", IN, 18)),
        *(("write", EVENTS + 16 * number, 16) for number in range(3)),
    ]
    host.set(0, {0x1028: 1, 0x1038: host.iova(EVENTS), 0x1030: host.iova(TABLE), 0x1034: 0})
    host.set(0, {0x70: host.iova(contexts)})
    host.set(0, {0x58: host.iova(RING) | 1, 0x5C: 0, 0x40: 1, 0x2000: 0, 0x2004: 1})


NEXT, WRITE, INDIRECT, AVAILABLE = 1, 2, 4, 1 << 7
VERSION_1, ACCESS_PLATFORM, PACKED = 1, 2, 4
DEVICE_STATUS = 0x14


def virtio(host, queue, buffers, indirect=False):
    """Offer one chain of (access, address, size), on whichever kind of ring the device has."""
    common = host.bars[4]
    host.write(common, 1)
    features = host.read(common + 4) & (VERSION_1 | ACCESS_PLATFORM | PACKED)
    if not features & ACCESS_PLATFORM:
        host.iova_offset = 0

    def describe(table, index, address, size, flags):
        rest = (0, flags | AVAILABLE) if features & PACKED else (flags, index + 1)
        host.store(table + 16 * index, "QIHH", host.iova(address), size, *rest)

    for index, (access, address, size) in enumerate(buffers):
        flags = WRITE * (access == "write") | NEXT * (index + 1 < len(buffers))
        describe(TABLE if indirect else RING, index, address, size, flags)
    if indirect:
        describe(RING, 0, TABLE, 16 * len(buffers), INDIRECT)

    if features & PACKED:
        rings = [("read", RING, 8), ("write", RING + 8, 4), ("write", RING + 14, 2)]
        rings += [("read", TABLE, 8)] * indirect
    else:
        host.store(DRIVER + 2, "H", 1)
        rings = [("read", DRIVER + 2, 2), ("read", RING, 16)]
        rings += [("write", DEVICE + 4, 8), ("write", DEVICE + 2, 2)]
        rings += [("read", TABLE, 16)] * indirect
    yield rings + buffers

    host.write(common + DEVICE_STATUS, 0, 1)
    host.set(4, {0x08: 1, 0x0C: features})
    host.write(common + DEVICE_STATUS, 0x0B, 1)
    host.write(common + 0x16, queue, 2)
    host.write(common + 0x18, 8, 2)
    host.set(4, {0x20: host.iova(RING), 0x28: host.iova(DRIVER), 0x30: host.iova(DEVICE)})
    host.write(common + 0x1C, 1, 2)
    host.write(common + DEVICE_STATUS, 0x0F, 1)
    host.write(common + 0x3000 + 4 * queue, queue, 2)


def virtio_send(host):
    host.store(OUT, "12x64s", FRAME)
    return virtio(host, 1, [("read", OUT, 76)])


def virtio_receive(host):
    yield from virtio(host, 0, [("write", IN, 2048)])
    host.receive(FRAME)


def virtio_blk(host):
    request = [("read", HEADER, 16), ("write", IN, 512), ("write", STATUS, 1)]
    return virtio(host, 0, request, indirect=True)


def virtio_rng(host):
    return virtio(host, 0, [("write", IN + 8, 24)])


def virtio_scsi(host):
    host.store(HEADER, "B18xB3xB", 1, 0x12, 36)  # INQUIRY of target 0
    return virtio(host, 2, [("read", HEADER, 51), ("write", STATUS, 108), ("write", IN, 36)])


def virtio_balloon(host):
    """Give up a page, which the device names by its physical number."""
    host.store(OUT, "I", IN >> 12)
    job = virtio(host, 0, [("read", OUT, 4)])
    yield [*next(job), ("write", IN, 4096)]
    next(job, None)


def virtio_legacy_rng(host):
    """The legacy interface lays out a ring of the device's size, from one page number."""
    ring, count = ARENA + 0x10_0000, host.read(host.bars[0] + 12, 2)
    available = ring + 16 * count
    host.store(ring, "QIHH", IN, 24, WRITE, 0)
    host.store(available + 2, "H", 1)
    yield [("read", available + 2, 2), ("read", ring, 16), ("write", IN, 24)]
    for status in 0, 1, 3:
        host.write(host.bars[0] + 18, status, 1)
    host.set(0, {8: ring >> 12})
    host.write(host.bars[0] + 18, 7, 1)
    host.write(host.bars[0] + 16, 0, 2)
