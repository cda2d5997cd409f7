# SPDX-License-Identifier: BSD-2-Clause
"""How far the DMA that a role programs can go."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from capio.manifest import queues
from capio.manifest.device import Hazard, Register
from capio.manifest.model import Access, Manifest, Slice, process_of
from capio.manifest.places import effective, touched
from capio.manifest.reading import some


class Escape(NamedTuple):
    """How DMA gets out of its owner's memory."""

    reach: float
    """Bytes past the device's own rings and buffers. Infinite if nothing bounds it."""
    detail: str = ""
    remedy: str = ""
    """A way to make it safe and keep the grant."""


class Confinement:
    """What a manifest's padding and IOMMU do to the hazards of DMA."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._holders: dict[str, set[str]] = defaultdict(set)
        for piece in effective(manifest):
            if manifest.regions[piece.region].kind == "dma":
                self._holders[piece.region].add(piece.role)

    def escape(self, role: str, register: Register, hazard: Hazard) -> Escape | None:
        """What comes of the role writing the register. None if it is safe."""
        manifest = self._manifest
        anywhere = 0 if manifest.iommu else math.inf
        in_bar = manifest.regions[register.region].kind == "mmio"
        # A stub that has placed rings relies on their places, to stop them and to guard them.
        if in_bar and (not manifest.iommu or any(q.rings for q in manifest.device.queues)):
            return Escape(anywhere)

        neighbours = self._others(role, manifest.regions)
        if manifest.iommu and not neighbours:
            return None
        if hazard is Hazard.DMA_LENGTH and register.reach:
            arena = manifest.regions[register.reach.region]
            needed = register.reach.bytes - arena.entry_size
            overrun = min(anywhere, max(0, needed - arena.padding))
            if sharers := self._others(role, [arena.name]):
                return Escape(overrun, f"it runs on into what role {sharers} has of {arena.name}")
            if arena.padding >= needed:
                return None
            return Escape(
                overrun,
                f"a length can end {needed:,} bytes after {arena.name}, "
                f"which has {arena.padding:,} of padding",
                f"set padding = {needed:#x} in [region.{arena.name}]",
            )
        if manifest.iommu:
            return Escape(0, f"the IOMMU lets the device reach the memory of role {neighbours} too")
        remedy = "set iommu = true" if manifest.device.iommu and not neighbours else ""
        return Escape(anywhere, "", remedy)

    def _others(self, role: str, regions: Iterable[str]) -> str:
        return some(sorted({other for name in regions for other in self._holders[name]} - {role}))


def dma_grants(manifest: Manifest) -> list[Slice]:
    """The rings and buffers that each role can have the device write, each whole.

    Each is named as a slice that gives the role an address. Behind the IOMMU they are those of the
    role's queues, and any that are in no queue. Without it they are all, and so is the rest of RAM.
    """
    steering: dict[str, Slice] = {}
    for piece in effective(manifest):
        if piece.access is Access.RW and piece.role not in steering:
            stretches = (touch.stretch for touch in touched(manifest, piece).values())
            if any(Hazard.DMA_ADDRESS in stretch.hazards for stretch in stretches):
                steering[piece.role] = piece

    owned = queues.owners(manifest) if steering and manifest.iommu else {}

    def is_mapped(role: str, region: str) -> bool:
        users = [queue for queue in manifest.device.queues if region in queue.regions]
        driven = any(owned.get(queue) == process_of(role) for queue in users)
        return driven or not users or not manifest.iommu

    return [
        Slice(piece.name, region.name, 0, region.size, Access.RW, role=role, where=piece.where)
        for role, piece in steering.items()
        for region in manifest.regions.values()
        if region.kind == "dma" and is_mapped(role, region.name)
    ]
