# SPDX-License-Identifier: BSD-2-Clause
"""Checks that the trace of an echo bears it out, by the map's queues and the role's grants."""

import itertools
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence

from capio.machine import Machine
from capio.manifest import Access, Manifest
from capio.manifest.device import Queue
from capio.services import card, drivers
from capio.trace import Dma, Event, Mmio, Trace


class EchoError(Exception):
    """The server gave a wrong result."""


def placed_events(machine: Machine, since: int) -> list[Event]:
    """The trace after a mark, without its DMA if the log cannot say where that went."""
    events = machine.trace(since)
    return events if machine.places_dma else [e for e in events if not isinstance(e, Dma)]


def check_trace(
    events: Sequence[Event],
    manifest: Manifest,
    count: int,
    role: str | None = None,
    is_users: bool = False,
) -> dict[str, int]:
    """Check that the driver kept to its grants and went round its rings. Returns the laps.

    A user's driver may also call its stub, have a handler, and lend buffers through an IOMMU.
    """
    if is_users:
        events = [event for event in events if not _is_kernels_affair(event, manifest)]
    trace, role = Trace(events, manifest), role or card.role(manifest)
    if fault := drivers.first_fault(trace.blocked()):
        raise EchoError(fault)
    for access in {(e.region, e.offset, e.size, e.access): e for e in trace.reached()}.values():
        touched = access.region or "", access.offset or 0, access.size or 1
        granted = manifest.access_at(*touched, role)
        if granted is Access.KERNEL or (granted is Access.RO and access.access == "write"):
            place = access.register or f"{access.region}+{access.offset}"
            raise EchoError(f"the device saw a {access.access} of {place}, which is not granted")

    own, transfers = card.queues_of(manifest, role), trace.dma()
    _check_dma(transfers, manifest, own)
    ringed = [queue for queue in own if queue.rings]
    found = {queue: _laps(trace, transfers, manifest, queue, count) for queue in ringed}
    # One queue receives and one sends. A role may have more, and leave them idle.
    used = [queue for queue, laps in found.items() if laps is not None]
    wraps = {}
    for queue in [*used, *(q for q in ringed if q not in used)][: max(len(used), 2)]:
        ring, laps = found[queue] or (queue.rings[0], 0)
        if laps < (due := _due(manifest, queue, ring, count)):
            what = queue.tail or f"the device's place in {ring}"
            raise EchoError(f"the trace shows {what} wrapping {laps} times, not {due}")
        wraps[ring] = laps
    return wraps


def _is_kernels_affair(event: Event, manifest: Manifest) -> bool:
    if isinstance(event, Dma):
        return manifest.iommu and event.region not in manifest.regions
    return isinstance(event, Mmio) and event.el == 1


def _check_dma(transfers: Sequence[Dma], manifest: Manifest, own: Sequence[Queue]) -> None:
    """A region that the map puts in no queue is the whole device's."""
    device = manifest.device
    queued = {name for queue in device.queues for name in queue.regions}
    allowed = {
        name: [device.span(queue, region) for queue in own if name in queue.regions]
        if name in queued
        else [range(region.size)]
        for name, region in manifest.regions.items()
        if region.kind == "dma"
    }
    for event in transfers:
        start = event.offset or 0
        end = start + (event.size or 1)
        if not any(s.start <= start and end <= s.stop for s in allowed.get(event.region or "", ())):
            place = f"{event.region}+{start:#x}" if event.region else f"{event.paddr:#x}"
            raise EchoError(
                f"the device made a {event.access} of {event.size} bytes at {place}, "
                "which is outside the role's memory"
            )


def _due(manifest: Manifest, queue: Queue, ring: str, count: int) -> int:
    """The first write may itself be a wrap, and has nothing to be compared with."""
    return count // card.entries(manifest, queue, ring) - 1


def _laps(
    trace: Trace, transfers: Sequence[Dma], manifest: Manifest, queue: Queue, count: int
) -> tuple[str, int] | None:
    """A ring, and how often the queue went round it. None if the queue was idle."""
    if queue.tail:
        values = [event.value for event in trace.reached(queue.tail, access="write")]
        wraps = sum(new < old for old, new in itertools.pairwise(values))
        return (queue.rings[0], wraps) if values else None

    # A lap brings the device to each entry once, to read or to write it. Headers and free lists
    # are visited more often, and some rings not at all, so the lowest count that suffices is taken.
    spans = {ring: manifest.device.span(queue, manifest.regions[ring]) for ring in queue.rings}
    visits: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
    for event in transfers:
        if (ring := event.region) in spans and (start := event.offset or 0) in spans[ring]:
            size = manifest.regions[ring].entry_size
            last = (start + (event.size or 1) - 1) // size
            visits[ring, event.access].update(range(start // size, last + 1))
    laps = sorted((statistics.median_low(v.values()), ring) for (ring, _), v in visits.items())
    enough = ((ring, n) for n, ring in laps if n >= _due(manifest, queue, ring, count))
    return next(enough, laps[-1][::-1]) if laps else None
