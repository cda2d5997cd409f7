# SPDX-License-Identifier: BSD-2-Clause
"""Finds DMA that left its device's memory, as the events pass and in bounded memory."""

from collections.abc import Container

from capio.errors import TestbedError
from capio.trace.events import Dma
from capio.trace.layout import Layout

PATH = "/proc/capio/dma"

_PAGE_SIZE = 4096
# Where a message-signalled interrupt is written on QEMU's virt board: GICv2m's, and the ITS's.
MSI_DOORBELLS = 0x0802_0040, 0x0809_0040
MSI_SIZE = 4
_FLASH = range(0x0800_0000)
_RAM_START = 0x4000_0000


def parse_pages(text: str) -> set[int]:
    """The numbers of the pages in the text of PATH."""
    try:
        rows = [[int(word, 16) // _PAGE_SIZE for word in row.split()] for row in text.splitlines()]
        return {page for first, count in rows for page in range(first, first + count)}
    except ValueError as error:
        raise TestbedError(f"the guest's kernel reported bad DMA pages: {error}") from error


def is_interrupt(dma: Dma) -> bool:
    """Whether it is an MSI."""
    return dma.access == "write" and dma.size == MSI_SIZE and dma.paddr in MSI_DOORBELLS


class Outsiders:
    """Transfers that start in no region. Only the kernel can say whether each was meant."""

    def __init__(self) -> None:
        self._by_pages: dict[range, Dma] = {}

    def __bool__(self) -> bool:
        return bool(self._by_pages)

    def add(self, dma: Dma) -> None:
        """Of those that touch the same pages, only the first is kept."""
        last = dma.paddr + (dma.size or 1) - 1
        self._by_pages.setdefault(range(dma.paddr // _PAGE_SIZE, last // _PAGE_SIZE + 1), dma)

    def beyond(self, given: Container[int]) -> list[Dma]:
        """Those that touch any other page than these."""
        return [dma for pages, dma in self._by_pages.items() if any(p not in given for p in pages)]


class Strays:
    """Takes each transfer of a machine."""

    def __init__(self, memory_mib: int, reaches_holes: bool) -> None:
        """A transfer that lands nowhere is logged alike whether or not bus mastering stopped it.

        It is a stray only where there is no memory, and then only if the device `reaches_holes`.
        """
        self.outsiders = Outsiders()
        self._ram = range(_RAM_START, _RAM_START + (memory_mib << 20))
        self._reaches_holes = reaches_holes
        self._certain: str | None = None

    def add(self, dma: Dma, layout: Layout) -> None:
        """One that starts in a region is judged at once."""
        if self._certain or dma.size == 0:
            return
        if not dma.landed:
            if self._reaches_holes and not any(int(dma.paddr) in s for s in (_FLASH, self._ram)):
                self._certain = f"{_describe(dma)} went to {dma.paddr:#x}, where there is no memory"
        elif (region := layout.region_at(dma.paddr)) is None:
            if not is_interrupt(dma):
                self.outsiders.add(dma)
        elif region.kind != "dma" or region.device != dma.device:
            self._certain = f"{_describe(dma)} reached {region.name} of {region.device}"
        elif (over := dma.paddr + (dma.size or 1) - region.paddr - region.size) > region.padding:
            end = f"the {'padding' if region.padding else 'end'} of {region.name}"
            self._certain = f"{_describe(dma)} ran {over - region.padding:,} bytes past {end}"

    def finding(self, given: Container[int]) -> str | None:
        """A stray, in words. `given` has the pages of `parse_pages`."""
        for dma in () if self._certain else self.outsiders.beyond(given):
            return f"{_describe(dma)} at {dma.paddr:#x} is in no region, nor in the stub's memory"
        return self._certain


def _describe(dma: Dma) -> str:
    return f"a DMA {dma.access} of {dma.size or 1:,} bytes"
