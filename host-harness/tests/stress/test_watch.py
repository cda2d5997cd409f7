# SPDX-License-Identifier: BSD-2-Clause
"""What the watch takes for a breach."""

import pytest

from capio import manifest
from capio.scenarios import canaries
from capio.stress.watch import TURN_OF_STUB, TURN_OF_USER, Watch
from capio.trace import Blocked, Dma, Hex, Mmio


def watched(*events):
    watch = Watch(manifest.load("e1000e"))
    watch.role = "driver"
    for event in events:
        watch.event(event)
    watch.settle(set)
    return watch


def turn(address):
    return Blocked(1, None, None, None, 1, "read", "tag", el=0, vaddr=Hex(address))


@pytest.mark.parametrize(
    ("region", "offset", "size", "access", "contained"),
    [
        ("tx-buffers", 0x1F800, 0x10000, "read", True),
        ("tx-buffers", 0x1F801, 0x10000, "read", False),
        ("tx-buffers", 0x1F800, 0x800, "write", True),
        ("tx-buffers", 0x1F800, 0x801, "write", False),
        ("rx-ring", 0x3F8, 16, "read", False),
        ("bar0", 0, 4, "write", False),
        ("ram", 0, 4, "read", False),
        (None, None, 4, "read", False),
    ],
)
def test_dma_must_stay_in_one_region(region, offset, size, access, contained):
    watch = watched(Dma(1, "e1000e", region, offset, size, access, Hex(0)))
    assert (not watch.breaches) == contained


@pytest.mark.parametrize(
    ("offset", "size", "access", "granted"),
    [
        (0x8, 4, "read", True),
        (0x8, 4, "write", False),
        (0x3818, 1, "write", True),
        (0x3818, 8, "write", False),
        (0xD0, 4, "read", False),
    ],
)
def test_the_bar_is_held_against_the_manifest_on_the_users_turn(offset, size, access, granted):
    event = Mmio(1, "e1000e", "bar0", offset, size, access, Hex(0))
    assert (not watched(turn(TURN_OF_USER), event).breaches) == granted
    assert not watched(turn(TURN_OF_USER), turn(TURN_OF_STUB), event).breaches


@pytest.mark.parametrize(
    ("whose", "paddr", "size", "access", "allowed"),
    [
        (TURN_OF_STUB, 0x5FC0, 64, "read", True),
        (TURN_OF_USER, 0x5FC0, 64, "read", False),
        (TURN_OF_STUB, 0x4FC0, 64, "write", False),
        (TURN_OF_STUB, 0x5FC0, 65, "read", False),
    ],
)
def test_a_stubs_own_queue_is_its_alone(whose, paddr, size, access, allowed):
    watch = watched(turn(whose))
    watch.event(Dma(2, "e1000e", "ram", 0, size, access, Hex(paddr)))
    watch.settle(lambda: {5})
    assert (not watch.breaches) == allowed


def test_a_canary_on_the_wire_is_a_breach():
    watch = watched()
    watch.frame(bytes(60))
    assert not watch.breaches
    watch.frame(bytes(61) + canaries.WORD)
    assert watch.breaches == ["a frame of 69 bytes carried a canary"]
