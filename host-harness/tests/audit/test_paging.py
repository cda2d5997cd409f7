# SPDX-License-Identifier: BSD-2-Clause
"""The page table walk, on made-up tables."""

import struct
from dataclasses import replace

import pytest

from capio.audit.paging import Page, Regime, walk
from capio.errors import TestbedError

TABLE = PAGE = 0b11
BLOCK = 0b01
EL0, READ_ONLY, DBM, UXN = 1 << 6, 1 << 7, 1 << 51, 1 << 54
CDBM, SC, LC, LC_TRAP = (1 << bit for bit in range(59, 63))
UXN_TABLE, NO_EL0_TABLE, READ_ONLY_TABLE = 1 << 60, 1 << 61, 1 << 62
DATA = PAGE | EL0 | UXN

TCR = 16 | 16 << 16 | 2 << 30
HPD0, HWU0, HPD1, HWU1 = 1 << 41, 0xF << 43, 1 << 42, 0xF << 47
VADDR = 1 << 39 | 2 << 30 | 3 << 21 | 4 << 12
PLAIN = Page(vaddr=VADDR, paddr=0x9000)


def space(leaf, *, table=0, middle=None, tcr=TCR | HPD0 | HWU0, ttbr0=0x1000, ttbr1=0, sctlr=1):
    memory = bytearray(0x5000)
    entries = 0x2000 | TABLE | table, 0x3000 | TABLE, middle or 0x4000 | TABLE, 0x9000 | leaf
    for level, entry in enumerate(entries, 1):
        struct.pack_into("<Q", memory, level * 0x1000 + level * 8, entry)
    regime = Regime(sctlr=sctlr, tcr=tcr, ttbr0=ttbr0, ttbr1=ttbr1)
    return walk(regime, lambda paddr, size: memory[paddr : paddr + size])


@pytest.mark.parametrize(
    ("leaf", "changes"),
    [
        (DATA, {}),
        (DATA | READ_ONLY, {"write": False}),
        (DATA | READ_ONLY | DBM, {}),
        (PAGE | EL0, {"execute": True}),
        (PAGE | LC | SC, {"read": False, "write": False, "execute": True}),
        (DATA | LC, {"loads_tags": True}),
        (DATA | LC_TRAP, {"loads_tags": True}),
        (DATA | SC, {"stores_tags": True}),
        (DATA | CDBM, {"stores_tags": True}),
        (DATA | SC | READ_ONLY, {"write": False}),
    ],
)
def test_a_leaf_gives_its_rights(leaf, changes):
    assert space(leaf).pages == (replace(PLAIN, **changes),)


@pytest.mark.parametrize("leaf", [DATA & ~1, DATA & ~EL0, BLOCK | EL0])
def test_invalid_and_kernel_pages_are_left_out(leaf):
    assert space(leaf).pages == ()


@pytest.mark.parametrize("tcr", [TCR | HPD0, TCR | HWU0, TCR | HPD1 | HWU1])
def test_capability_bits_count_only_if_turned_on(tcr):
    assert space(DATA | LC | SC, tcr=tcr).pages == (PLAIN,)


@pytest.mark.parametrize(
    ("table", "changes"),
    [
        (UXN_TABLE, {"execute": False}),
        (READ_ONLY_TABLE, {"write": False}),
        (NO_EL0_TABLE, {"read": False, "write": False}),
    ],
)
def test_tables_restrict_what_is_below_unless_that_is_turned_off(table, changes):
    full = replace(PLAIN, execute=True)
    assert space(PAGE | EL0, table=table, tcr=TCR).pages == (replace(full, **changes),)
    assert space(PAGE | EL0, table=table).pages == (full,)


def test_a_block():
    assert space(0, middle=0x4020_0000 | BLOCK | EL0 | UXN).pages == (
        Page(vaddr=VADDR - 0x4000, paddr=0x4020_0000, size=2 << 20),
    )


def test_the_kernels_half_is_walked_too():
    upper = {"ttbr0": 0, "ttbr1": 7 << 48 | 0x1001}  # with an ASID and CnP
    found = space(DATA | LC, tcr=TCR | HPD1 | HWU1, **upper)
    assert found.pages == (replace(PLAIN, vaddr=0xFFFF << 48 | VADDR, loads_tags=True),)
    assert found.tables == {0, 0x1000, 0x2000, 0x3000, 0x4000}
    assert space(DATA, tcr=TCR | 1 << 23, **upper).pages == ()


def test_a_smaller_address_space_has_fewer_levels():
    assert space(DATA, tcr=TCR + 9, ttbr0=0x2000).pages == (replace(PLAIN, vaddr=VADDR % 2**39),)


@pytest.mark.parametrize(
    ("setting", "why"), [({"sctlr": 0}, "MMU"), ({"tcr": TCR | 1 << 14}, "4 KiB")]
)
def test_what_cannot_be_walked_is_an_error(setting, why):
    with pytest.raises(TestbedError, match=why):
        space(DATA, **setting)
