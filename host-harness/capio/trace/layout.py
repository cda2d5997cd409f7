# SPDX-License-Identifier: BSD-2-Clause
"""Where the guest's kernel put each region, and the naming of events with that knowledge.

The emulator knows BARs but not rings or buffers, which are plain RAM to it.
"""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from msgspec.structs import replace

from capio.errors import TestbedError
from capio.manifest import Device
from capio.trace import grants
from capio.trace.events import Blocked, Dma, Event, Hex, Mmio, owner

FIRST_WINDOW = 1 << 47
"""This bit is set in the address of every window that only capabilities reach."""

_PAGE_SIZE = 4096
_RAM_START = 0x4000_0000  # of QEMU's virt board
_CLOSED_KEPT = 4096


@dataclass(frozen=True)
class Region:
    """A BAR, a ring or a buffer arena in physical memory."""

    device: str
    name: str
    kind: str
    paddr: int
    size: int
    padding: int


@dataclass(frozen=True)
class Window:
    """A region, or the pages of it that a derived grant touches, as one process has it mapped."""

    device: str
    region: str
    role: str
    pid: int
    vaddr: int
    """Where the region's first byte is, or would be."""
    size: int
    offset: int = 0
    """Of the first byte that is mapped."""


@dataclass(frozen=True)
class ClosedWindow:
    """Where a window led, which may have come and gone between two reports."""

    vaddr: int
    paddr: int
    size: int


@dataclass(frozen=True)
class Layout:
    """The regions, and the windows that the kernel has reported, oldest first."""

    regions: tuple[Region, ...] = ()
    windows: tuple[Window, ...] = ()
    device: str | None = None
    """Whose regions a lookup means, unless it names another device. None is any."""
    closed: tuple[ClosedWindow, ...] = ()

    @classmethod
    def parse(cls, regions: str, windows: str, derived: str = "") -> Self:
        """Read the text of `regions`, `windows` and `grants` in /proc/capio."""
        try:
            return cls(
                tuple(
                    Region(device, name, kind, int(paddr, 16), int(size, 16), int(padding, 16))
                    for device, name, kind, paddr, size, padding in _rows(regions)
                ),
                tuple(
                    Window(device, region, role, int(pid), int(vaddr, 16), int(size, 16))
                    for device, region, role, pid, vaddr, size in _rows(windows)
                )
                + tuple(_windows_of_grants(derived)),
            )
        except ValueError as error:
            raise TestbedError(f"the guest's kernel reported a bad layout: {error}") from error

    def updated(self, newer: Self) -> Self:
        """The newer layout, still with the windows that have closed and a device that has gone."""
        current = set(newer.windows)
        closed = tuple(window for window in self.windows if window not in current)
        regions = newer.regions or self.regions
        return dataclasses.replace(self, regions=regions, windows=closed + newer.windows)

    def with_closed(self, text: str) -> Self:
        """With the windows in the text of /proc/capio/closed, in place of the oldest."""
        try:
            newer = [ClosedWindow(*(int(word, 16) for word in row)) for row in _rows(text)]
        except (TypeError, ValueError) as error:
            raise TestbedError(f"the guest's kernel reported a bad layout: {error}") from error
        closed = tuple(dict.fromkeys([*self.closed, *newer]))
        return dataclasses.replace(self, closed=closed[-_CLOSED_KEPT:])

    def region(self, name: str, device: str | None = None) -> Region:
        """The region called `name`."""
        for region in self.regions:
            if region.name == name and (device or self.device) in (None, region.device):
                return region
        raise TestbedError(f"the guest's kernel reported no region called {name}")

    def window(self, pid: int, region: str, device: str | None = None) -> Window | None:
        """The latest window of a process onto a region."""
        for window in reversed(self.windows):
            meant = (device or self.device) in (None, window.device)
            if meant and (window.pid, window.region) == (pid, region):
                return window
        return None

    def region_at(self, paddr: int) -> Region | None:
        """The region, padding included, that holds a physical address."""
        for region in self.regions:
            if 0 <= paddr - region.paddr < region.size + region.padding:
                return region
        return None

    def translate(self, vaddr: int) -> int | None:
        """The physical address behind an address in a window."""
        for window in reversed(self.windows):
            if 0 <= vaddr - window.vaddr - window.offset < window.size:
                return self.region(window.region, window.device).paddr + vaddr - window.vaddr
        for closed in reversed(self.closed):
            if 0 <= vaddr - closed.vaddr < closed.size:
                return closed.paddr + vaddr - closed.vaddr
        return None


def _rows(text: str) -> list[list[str]]:
    return [line.split() for line in text.splitlines()]


def _windows_of_grants(text: str) -> Iterator[Window]:
    for grant in grants.parse(text):
        if grant.device and grant.role:
            start, end = grant.offset - grant.offset % _PAGE_SIZE, grant.offset + grant.size
            size = end + -end % _PAGE_SIZE - start
            vaddr = grant.vaddr - grant.offset
            yield Window(grant.device, grant.region, grant.role, grant.pid, vaddr, size, start)


def lacks_place(event: Event) -> bool:
    """Whether this is a fault through a window that is gone, and that nothing can place."""
    return isinstance(event, Blocked) and event.fault == "unmapped" and _missed_a_window(event)


def _missed_a_window(event: Blocked) -> bool:
    return event.region is None and (event.vaddr or 0) >= FIRST_WINDOW


def named(event: Event, layout: Layout, *devices: Device) -> Event:
    """The event, placed in a ring or buffer if it hit one, and with its register's name."""
    if isinstance(event, Dma) and not event.landed:
        return event
    if isinstance(event, Blocked) and _missed_a_window(event) and event.vaddr is not None:
        paddr = layout.translate(event.vaddr)  # what it showed while open, or shows its owner
        event = replace(event, paddr=None if paddr is None else Hex(paddr))
    if not isinstance(event, Mmio) and (address := event.paddr) is not None:
        if region := layout.region_at(address):
            place = region.device, region.name, address - region.paddr
            if place != (owner(event), event.region, event.offset):
                whose = {"target" if isinstance(event, Dma) else "device": region.device}
                event = replace(event, region=region.name, offset=place[2], **whose)
            if place[2] >= region.size:
                return event  # padding has no name
        elif event.region is None and address >= _RAM_START:  # a grant of plain memory
            event = replace(event, region="ram", offset=address - _RAM_START)
    if event.region is not None and event.offset is not None:
        for device in devices:
            if device.name == owner(event):
                return replace(event, register=device.name_at(event.region, event.offset))
    return event
