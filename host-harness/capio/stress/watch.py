# SPDX-License-Identifier: BSD-2-Clause
"""Holds every event and every frame of a run against the manifest, in constant memory."""

from collections import Counter
from collections.abc import Callable, Container

from capio.manifest import Access, Manifest
from capio.scenarios import canaries
from capio.trace import Blocked, Dma, Event, Mmio
from capio.trace.strays import Outsiders, is_interrupt

# enum turn of guest/tests/fuzz/fuzz.h
TURN_OF_USER, TURN_OF_STUB = 0x10, 0x20

_FINDINGS_KEPT = 10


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
        self._maybe_stubs = Outsiders()

    def settle(self, stubs_pages: Callable[[], Container[int]]) -> None:
        """Judge the DMA outside the regions in the stub's time, if there was any."""
        waiting, self._maybe_stubs = self._maybe_stubs, Outsiders()
        for dma in waiting.beyond(stubs_pages()) if waiting else ():
            self._stray(dma)

    def event(self, event: Event) -> None:
        """Take in the trace's next event."""
        if isinstance(event, Blocked):
            if event.vaddr in (TURN_OF_USER, TURN_OF_STUB):
                self._users_turn = event.vaddr == TURN_OF_USER
            elif event.el == 0:
                self.faults[event.fault] += 1
        elif isinstance(event, Dma):
            self.seen[f"dma-{event.access}s"] += 1
            if event.region == "ram" and not self._users_turn:
                self._maybe_stubs.add(event)
            elif event.landed and not (self._is_contained(event) or is_interrupt(event)):
                self._stray(event)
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

    def _stray(self, dma: Dma) -> None:
        self.breach(f"by DMA, a {_describe(dma)} left the driver's memory")
        self.strays += [dma] * (len(self.strays) < _FINDINGS_KEPT)

    def _is_granted(self, mmio: Mmio) -> bool:
        if mmio.region is None or mmio.offset is None:
            return False
        size = mmio.size if mmio.size and self._true_widths else 1
        granted = self._manifest.access_at(mmio.region, mmio.offset, size, self.role)
        return granted is Access.RW or (granted is Access.RO and mmio.access == "read")


def _describe(event: Dma | Mmio) -> str:
    place = f"{event.region}+{event.offset or 0:#x}"
    name = f" ({event.register})" if event.register else ""
    return f"{event.size}-byte {event.access} at {place}{name}, event {event.seq},"
