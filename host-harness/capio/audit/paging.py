# SPDX-License-Identifier: BSD-2-Clause
"""What a process's page tables let EL0 do. Where the kernel would relent, so does this."""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from capio.errors import TestbedError

PAGE_SIZE = 4096

Read: TypeAlias = Callable[[int, int], bytes]
"""Takes a physical address and a size."""

_PAGE_SHIFT, _LEVEL_BITS, _LARGEST_BLOCK_SHIFT = 12, 9, 30
_ADDRESS = (1 << 48) - PAGE_SIZE
_TTBR_ADDRESS = (1 << 48) - 2

_VALID, _TABLE = 1 << 0, 1 << 1
_EL0, _READ_ONLY, _DIRTY_ON_WRITE, _UXN = 1 << 6, 1 << 7, 1 << 51, 1 << 54
# Of a table descriptor, for all below it.
_TABLE_UXN, _TABLE_NO_EL0, _TABLE_READ_ONLY = 1 << 60, 1 << 61, 1 << 62
# Morello's bits of a leaf. Each pair is "allowed", and "allowed once the kernel has noticed".
_CAPABILITY_SHIFT = 59
_STORES_TAGS, _LOADS_TAGS = 0b11 << 59, 0b11 << 61


@dataclass(frozen=True, kw_only=True)
class Page:
    """A page or block that EL0 can use in some way."""

    vaddr: int
    paddr: int
    size: int = PAGE_SIZE
    read: bool = True
    write: bool = True
    execute: bool = False
    loads_tags: bool = False
    stores_tags: bool = False


@dataclass(frozen=True)
class AddressSpace:
    pages: tuple[Page, ...]
    """In order of virtual address."""
    tables: frozenset[int] = frozenset()
    """The physical addresses of the tables themselves."""


@dataclass(frozen=True, kw_only=True)
class Regime:
    """The EL1 registers that set up translation."""

    sctlr: int
    tcr: int
    ttbr0: int
    ttbr1: int


def walk(regime: Regime, read: Read) -> AddressSpace:
    """Walk both halves of the address space."""
    if not regime.sctlr & 1:
        raise TestbedError("cannot audit a process that runs with the MMU off")
    tables: set[int] = set()
    leaves = (leaf for upper in (0, 1) for leaf in _leaves(regime, upper, read, tables))
    pages = tuple(filter(None, map(_user_page, leaves)))
    return AddressSpace(pages, frozenset(tables))


def kernel_page(regime: Regime, vaddr: int, read: Read) -> Page | None:
    """The page at one of the kernel's addresses. Its permissions are not looked at."""
    leaf = next(_leaves(regime, 1, read, set(), only=vaddr), None)
    return leaf and Page(vaddr=vaddr, paddr=leaf.paddr + vaddr - leaf.vaddr)


class _Leaf(NamedTuple):
    """A descriptor of a page or a block, with what the walk to it has found."""

    entry: int
    vaddr: int
    size: int
    above: int
    """The restrictions of the tables above it."""
    enabled: int
    """Those of Morello's bits that are turned on."""

    @property
    def paddr(self) -> int:
        return self.entry & _ADDRESS & -self.size


def _leaves(
    regime: Regime, upper: int, read: Read, tables: set[int], only: int | None = None
) -> Iterator[_Leaf]:
    """Those of one half, or `only` the one at an address. Each table on the way joins `tables`."""
    tcr, root = regime.tcr, (regime.ttbr1 if upper else regime.ttbr0) & _TTBR_ADDRESS
    fields = tcr >> 16 * upper
    bits, disabled, granule = 64 - (fields & 0x3F), fields >> 7 & 1, fields >> 14 & 3
    if disabled:
        return
    if granule != (2 if upper else 0):
        raise TestbedError("cannot audit a guest whose pages are not 4 KiB")
    # TCR.HPD turns the tables' own restrictions off, and only then can TCR.HWU turn Morello's on.
    flat = tcr >> 41 + upper & 1
    enabled = (tcr >> 43 + 4 * upper & 0xF) << _CAPABILITY_SHIFT if flat else 0

    def descend(table: int, vaddr: int, width: int, above: int) -> Iterator[_Leaf]:
        shift = _PAGE_SHIFT + (width - _PAGE_SHIFT - 1) // _LEVEL_BITS * _LEVEL_BITS
        tables.add(table & _ADDRESS)
        entries = struct.iter_unpack("<Q", read(table, 8 << width - shift))
        for index, (entry,) in enumerate(entries):
            if not entry & _VALID:
                continue
            start = vaddr + (index << shift)
            if only is not None and not start <= only < start + (1 << shift):
                continue
            if entry & _TABLE and shift > _PAGE_SHIFT:
                yield from descend(entry & _ADDRESS, start, shift, 0 if flat else above | entry)
            elif entry & _TABLE or _PAGE_SHIFT < shift <= _LARGEST_BLOCK_SHIFT:
                yield _Leaf(entry, start, 1 << shift, above, enabled)

    yield from descend(root, (1 << 64) - (1 << bits) if upper else 0, bits, 0)


def _user_page(leaf: _Leaf) -> Page | None:
    entry, above = leaf.entry, leaf.above
    read = bool(entry & _EL0) and not above & _TABLE_NO_EL0
    execute = not (entry & _UXN or above & _TABLE_UXN)
    if not (read or execute):
        return None
    writable = bool(entry & _DIRTY_ON_WRITE) or not entry & _READ_ONLY
    write = read and writable and not above & _TABLE_READ_ONLY
    return Page(
        vaddr=leaf.vaddr,
        paddr=leaf.paddr,
        size=leaf.size,
        read=read,
        write=write,
        execute=execute,
        loads_tags=read and bool(entry & leaf.enabled & _LOADS_TAGS),
        stores_tags=write and bool(entry & leaf.enabled & _STORES_TAGS),
    )
