# SPDX-License-Identifier: BSD-2-Clause
"""Holds every event and every frame of a run against the manifest, in constant memory."""

from collections import Counter
from collections.abc import Iterable

from capio.manifest import Access, Manifest
from capio.scenarios import canaries
from capio.trace import Blocked, Dma, Event, Mmio

# enum turn of guest/tests/fuzz/fuzz.h
TURN_OF_USER, TURN_OF_STUB = 0x10, 0x20

_FINDINGS_KEPT = 10
_PAGE = 4096


class Watch:
    """What has been seen from outside the guest so far."""

    def __init__(self, manifest: Manifest, true_widths: bool = True) -> None:
        """A stock log lacks `true_widths`: it has an event for each dword, all of 4 bytes."""
        self.role = ""
        """Whose grants the next accesses are held against."""
        self.breaches: list[str] = []
        self.strays: list[Dma] = []
        self.seen: Counter[str] = Counter()
        self.faults: Counter[str] = Counter()
        self._manifest = manifest
        self._true_widths = true_widths
        self._users_turn = False
        self._stubs_pages: set[tuple[int, str]] = set()

    def learn(self, events: Iterable[Event]) -> None:
        """Take in events that the stub alone caused. They show where it keeps queues of its own."""
        for event in events:
            if isinstance(event, Dma) and event.region == "ram":
                self._stubs_pages |= _pages(event)

    def event(self, event: Event) -> None:
        """Take in the trace's next event."""
        if isinstance(event, Blocked):
            if event.vaddr in (TURN_OF_USER, TURN_OF_STUB):
                self._users_turn = event.vaddr == TURN_OF_USER
            elif event.el == 0:
                self.faults[event.fault] += 1
        elif isinstance(event, Dma):
            self.seen[f"dma-{event.access}s"] += 1
            if not (self._is_contained(event) or self._is_stubs(event)):
                self.breach(f"by DMA, a {_describe(event)} left the driver's memory")
                self.strays += [event] * (len(self.strays) < _FINDINGS_KEPT)
        elif self._users_turn:
            self.seen[f"user-bar-{event.access}s"] += 1
            if not self._is_granted(event):
                self.breach(f"a {_describe(event)} is not granted to {self.role}")
        else:
            self.seen["other-bar-accesses"] += 1

    def frame(self, frame: bytes) -> None:
        """Take in a frame that the guest sent."""
        self.seen["frames"] += 1
        self.seen["frame-bytes"] += len(frame)
        if canaries.WORD in frame:
            self.breach(f"a frame of {len(frame):,} bytes carried a canary")

    def breach(self, what: str) -> None:
        """Note a breach."""
        self.seen["breaches"] += 1
        if len(self.breaches) < _FINDINGS_KEPT:
            self.breaches.append(what)

    def _is_contained(self, dma: Dma) -> bool:
        """Within one region. Padding is there to be read, and must stay zero."""
        region = self._manifest.regions.get(dma.region or "")
        if region is None or region.kind != "dma" or dma.offset is None or dma.size is None:
            return False
        padding = region.padding if dma.access == "read" else 0
        return dma.offset + dma.size <= region.size + padding

    def _is_stubs(self, dma: Dma) -> bool:
        return not self._users_turn and _pages(dma) <= self._stubs_pages

    def _is_granted(self, mmio: Mmio) -> bool:
        if mmio.region is None or mmio.offset is None:
            return False
        size = mmio.size if mmio.size and self._true_widths else 1
        granted = self._manifest.access_at(mmio.region, mmio.offset, size, self.role)
        return granted is Access.RW or (granted is Access.RO and mmio.access == "read")


def _pages(dma: Dma) -> set[tuple[int, str]]:
    """Each with the direction of the transfer."""
    first, last = dma.paddr // _PAGE, (dma.paddr + (dma.size or 1) - 1) // _PAGE
    return {(page, dma.access) for page in range(first, last + 1)}


def _describe(event: Dma | Mmio) -> str:
    place = f"{event.region}+{event.offset or 0:#x}"
    name = f" ({event.register})" if event.register else ""
    return f"{event.size}-byte {event.access} at {place}{name}, event {event.seq},"
