# SPDX-License-Identifier: BSD-2-Clause
"""Whose each queue is, and which slices reach into another role's."""

import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from capio.manifest.device import Queue, Region
from capio.manifest.model import Access, Manifest, Mapping, Slice, process_of
from capio.manifest.places import Touch, effective, touched, touched_by


class Holding(NamedTuple):
    """Bytes of a ring or of buffers, and the role that drives them."""

    start: int
    stop: int
    owner: str
    label: str


class Intrusion(NamedTuple):
    """A slice has some of a register or field that another role drives."""

    piece: Slice
    register: str
    touch: Touch
    whose: str
    """In words."""


def owners(manifest: Manifest) -> dict[Queue, str]:
    """Of each queue that some role can write: the writer whose slices have the most of it."""
    meant = effective(replace(manifest, mapping=Mapping.SLICES))
    found = {}
    for queue in manifest.device.queues:
        shares = _shares(manifest, queue, meant)
        if not shares and manifest.mapping is Mapping.PAGES:
            shares = _shares(manifest, queue, effective(manifest))
        if shares:
            [(found[queue], _)] = shares.most_common(1)
    return found


def holdings(manifest: Manifest) -> dict[str, list[Holding]]:
    """Who drives which bytes of each ring and each array of buffers."""
    return _all_holdings(manifest, owners(manifest), effective(manifest))


def _all_holdings(
    manifest: Manifest, owned: dict[Queue, str], granted: Sequence[Slice]
) -> dict[str, list[Holding]]:
    return {
        region.name: _holdings(manifest, region, owned, granted)
        for region in manifest.regions.values()
        if region.kind == "dma"
    }


def intrusions(manifest: Manifest) -> Iterator[Intrusion]:
    """Every write of another role's doorbell, and every access to its rings or buffers."""
    granted, owned = effective(manifest), owners(manifest)
    held = _all_holdings(manifest, owned, granted)
    for piece in granted:
        if piece.region in held:
            yield from _in_memory(manifest, piece, held[piece.region])
        elif piece.access is Access.RW:
            yield from _at_doorbells(manifest, piece, owned)


def _shares(manifest: Manifest, queue: Queue, granted: Sequence[Slice]) -> Counter[str]:
    """How much of a queue each role has, of those that can write some of it."""
    shares: Counter[str] = Counter()
    writers = set()
    for piece in granted:
        region = manifest.regions[piece.region]
        if region.name in queue.regions:
            part = manifest.device.span(queue, region)
            size = sum(len(_common(span, part.start, part.stop)) for span in piece.spans())
        elif region.kind == "mmio" and piece.access is Access.RW:
            size = len(touched(manifest, piece).keys() & queue.doorbells)
        else:
            continue
        shares[process_of(piece.role)] += size
        if size and piece.access is Access.RW:
            writers.add(process_of(piece.role))
    return Counter({role: size for role, size in shares.items() if role in writers})


def _holdings(
    manifest: Manifest, region: Region, owned: dict[Queue, str], granted: Sequence[Slice]
) -> list[Holding]:
    """In order. In a region that the map puts in no queue, an entry is its first writer's."""
    if any(region.name in queue.regions for queue in manifest.device.queues):
        return [
            Holding(part.start, part.stop, owner, f"queue {queue.name}")
            for queue, owner in owned.items()
            if region.name in queue.regions
            for part in [manifest.device.span(queue, region)]
        ]

    written = [
        (span, piece.role)
        for piece in granted
        if piece.region == region.name and piece.access is Access.RW
        for span in piece.spans()
    ]
    found, entry, end = [], region.entry_size, 0
    for span, role in sorted(written, key=lambda pair: pair[0].start):
        if span.stop > end:
            start, end = max(end, span.start // entry * entry), -(-span.stop // entry) * entry
            found.append(Holding(start, end, role, f"an entry of {region.name}"))
    return found


def _in_memory(manifest: Manifest, piece: Slice, holdings: list[Holding]) -> Iterator[Intrusion]:
    foreign: dict[str, list[range]] = defaultdict(list)
    for span in piece.spans():
        first = bisect.bisect(holdings, span.start, key=lambda holding: holding.stop)
        last = bisect.bisect_left(holdings, span.stop, key=lambda holding: holding.start)
        for start, stop, owner, label in holdings[first:last]:
            if owner != piece.role:
                foreign[_whose(label, owner)].append(_common(span, start, stop))
    for whose, spans in foreign.items():
        for name, touch in touched_by(manifest, piece.region, spans).items():
            yield Intrusion(piece, name, touch, whose)


def _at_doorbells(manifest: Manifest, piece: Slice, owned: dict[Queue, str]) -> Iterator[Intrusion]:
    foreign = {
        doorbell: _whose(f"queue {queue.name}", owner)
        for queue, owner in owned.items()
        if owner != process_of(piece.role)
        for doorbell in queue.doorbells
    }
    for name, touch in touched(manifest, piece).items() if foreign else ():
        if name in foreign:
            yield Intrusion(piece, name, touch, foreign[name])


def _whose(label: str, owner: str) -> str:
    return f"it is part of {label}, which role {owner} drives"


def _common(span: range, start: int, stop: int) -> range:
    return range(max(span.start, start), min(span.stop, stop))
