# SPDX-License-Identifier: BSD-2-Clause
"""What a manifest's slices act on, going by their places and never by their names."""

from collections.abc import Iterable
from typing import NamedTuple

from capio.manifest.device import Stretch
from capio.manifest.model import Access, Manifest, Mapping, Slice


class Touch(NamedTuple):
    """A register, or a gap in the map, of which a slice has a byte."""

    stretch: Stretch
    offset: int
    """Of such a byte in the region, as the slice has it."""
    aliased: bool
    """Whether the slice has it only at an alias."""


def effective(manifest: Manifest) -> list[Slice]:
    """The slices that grant something. With pages, the whole regions that stand for them."""
    granted = [piece for piece in manifest.slices if piece.access is not Access.KERNEL]
    if manifest.mapping is Mapping.PAGES:
        granted = [
            Slice(name, name, 0, size, Access.RW, role=role, where=("mapping",))
            for role, name in dict.fromkeys((piece.role, piece.region) for piece in granted)
            for size in [manifest.regions[name].size]
        ]
    return [*granted, *manifest.for_handlers().slices]


def touched(manifest: Manifest, piece: Slice) -> dict[str, Touch]:
    """What a slice acts on: registers by their names, and gaps by their places."""
    return touched_by(manifest, piece.region, piece.spans())


def touched_by(manifest: Manifest, name: str, spans: Iterable[range]) -> dict[str, Touch]:
    """Likewise, for any bytes of a region."""
    region = manifest.regions[name]
    # One entry's worth of an array has every field, and one entry is like another.
    entry, shapes = region.entry_size, dict[tuple[int, int], int]()
    for span in spans:
        shapes.setdefault((span.start % entry, min(len(span), entry)), span.start)

    found: dict[str, Touch] = {}
    for (start, size), at in sorted(shapes.items()):
        # What passes the entry's end wraps round.
        ranges = [*region.resolve(start, min(start + size, entry)), (0, start + size - entry)]
        for low, high in ranges:
            aliased = region.kind == "mmio" and low != at
            for stretch in manifest.device.stretches(name, low, high):
                label = stretch.name if stretch.register else f"{name}+{stretch.start:#x}"
                if label not in found or (found[label].aliased and not aliased):
                    found[label] = Touch(stretch, at + stretch.start - low, aliased)
            at += high - low
    return found
