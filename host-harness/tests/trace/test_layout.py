# SPDX-License-Identifier: BSD-2-Clause
"""Physical and virtual addresses become rings, buffers and registers."""

import pytest

from capio.errors import TestbedError
from capio.manifest import load_device
from capio.trace import Blocked, Dma, Hex, Layout, Mmio, named

REGIONS = """\
e1000e bar0 mmio 0x10040000 0x20000 0x0
e1000e tx-ring dma 0x41000000 0x400 0x0
e1000e tx-buffers dma 0x42000000 0x20000 0xf800
"""
LAYOUT = Layout.parse(REGIONS, "e1000e bar0 driver 30 0x800000000000 0x20000\n")
E1000E = load_device("e1000e")


def place(event):
    event = named(event, LAYOUT, E1000E)
    return event.device, event.region, event.offset, event.register


@pytest.mark.parametrize(
    ("paddr", "expected"),
    [
        (0x4100_0038, ("tx-ring", 0x38, "TXD_LENGTH[3]")),
        (0x4100_03FF, ("tx-ring", 0x3FF, "TXD_VLAN[63]")),
        (0x4100_0400, ("ram", 0x100_0400, None)),
        (0x40FF_FFFF, ("ram", 0xFF_FFFF, None)),
        (0x4200_0800, ("tx-buffers", 0x800, "TX_BUFFER[1]")),
        (0x4202_0000, ("tx-buffers", 0x20000, None)),
        (0x4202_F800, ("ram", 0x202_F800, None)),
    ],
)
def test_dma_is_placed_in_rings_buffers_and_padding(paddr, expected):
    event = Dma(1, "e1000e", "ram", paddr - 0x4000_0000, 2, "read", Hex(paddr))
    assert place(event) == ("e1000e", *expected)


def test_dma_keeps_its_bus_master():
    event = Dma(1, "edu", "ram", 0x100_0000, 8, "write", Hex(0x4100_0000))
    assert place(event) == ("edu", "tx-ring", 0, "TXD_ADDRESS[0]")


def test_a_fault_in_a_ring_belongs_to_the_rings_device():
    event = Blocked(1, None, "ram", 0x100_0010, 8, "write", "bounds", paddr=Hex(0x4100_0010))
    assert place(event) == ("e1000e", "tx-ring", 0x10, "TXD_ADDRESS[1]")


def test_a_fault_where_nothing_is_mapped_has_no_place():
    assert place(Blocked(1, None, None, None, 4, "read", "tag")) == (None, None, None, None)


@pytest.mark.parametrize(
    ("device", "region", "offset", "register"),
    [
        ("e1000e", "bar0", 0xD0, "IMS"),
        ("e1000e", "bar0", 0x438, "TDT"),
        ("e1000e", "bar2", 0, None),
        ("edu", "bar0", 0xD0, None),
    ],
)
def test_registers_are_named_from_their_own_devices_map(device, region, offset, register):
    event = Mmio(1, device, region, offset, 4, "read", Hex(0))
    assert place(event) == (device, region, offset, register)


def test_a_window_still_places_addresses_after_it_closes():
    later = LAYOUT.updated(Layout.parse(REGIONS, "e1000e tx-ring driver 31 0x800000100000 0x1000"))
    assert later.translate(0x8000_0000_00D0) == 0x1004_00D0
    assert later.translate(0x8000_0010_0008) == 0x4100_0008
    assert later.translate(0x8000_0002_0000) is None
    assert later.window(31, "bar0") is None


def test_a_bad_layout_is_an_error():
    with pytest.raises(TestbedError, match="bad layout"):
        Layout.parse("e1000e bar0 mmio 0x1000", "")


def test_a_closed_window_places_a_fault_in_a_device_or_in_plain_memory():
    bar = LAYOUT.region("bar0").paddr
    layout = LAYOUT.with_closed(f"0x900000000000 {bar + 0x3000:#x} 0x1000\n")
    layout = layout.updated(LAYOUT).with_closed("0x900000002000 0x4f000000 0x1000\n")

    def place(vaddr):
        event = named(Blocked(1, None, None, None, 4, "read", "unmapped", vaddr=Hex(vaddr)), layout)
        return event.region, event.offset

    assert place(0x9000_0000_0818) == ("bar0", 0x3818)
    assert place(0x9000_0000_1000) == (None, None)
    assert place(0x9000_0000_2008) == ("ram", 0xF00_0008)
