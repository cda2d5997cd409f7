# SPDX-License-Identifier: BSD-2-Clause
"""A fault as a picture: its capability's bounds against the bytes that were tried."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

from capio.manifest import Manifest
from capio.report.summary import Case, counted
from capio.trace import Blocked

_TO_SCALE = 64
"""The most bytes that are drawn to scale."""
_MARGIN = 4


class Span(NamedTuple):
    """In percent of the picture's width."""

    left: float
    width: float


class Picture(NamedTuple):
    bounds: Span
    access: Span
    gap: Span | None
    to_scale: bool


@dataclass(frozen=True)
class Fault:
    """A blocked access in one scenario."""

    case: Case
    event: Blocked
    manifest: Manifest | None

    @property
    def target(self) -> str:
        event = self.event
        if event.register or event.region is None or event.offset is None:
            return event.register or "no device"
        return f"{event.region}+{event.offset:#x}"

    @property
    def holder(self) -> str:
        """What the capability is for, as far as its bounds tell."""
        event, held = self.event, self.event.capability
        if held is None or held.register in ("ddc", "pcc"):
            return held.register.upper() if held else ""
        if self.manifest and event.region and event.vaddr is not None and event.offset is not None:
            start = event.offset + held.base - event.vaddr
            region = self.manifest.regions.get(event.region)
            if region and event.device == self.manifest.device.name and 0 <= start < region.size:
                return self.manifest.device.name_at(event.region, start) or held.register
        return held.register

    @property
    def picture(self) -> Picture | None:
        """None unless the log has both. Distances over 64 bytes shrink to their logarithm."""
        held, start = self.event.capability, self.event.vaddr
        if held is None or start is None:
            return None
        bounds = held.base, held.base + held.length
        access = start, start + (self.event.size or 1)
        edges = sorted({*bounds, *access})
        to_scale = edges[-1] - edges[0] <= _TO_SCALE
        steps = [b - a if to_scale else 2 + math.log2(b - a) for a, b in itertools.pairwise(edges)]
        unit = (100 - 2 * _MARGIN) / sum(steps)
        places = itertools.accumulate((unit * step for step in steps), initial=_MARGIN)
        at = dict(zip(edges, places, strict=True))

        def span(low: int, high: int) -> Span:
            return Span(round(at[low], 2), round(at[high] - at[low], 2))

        low, high = min(bounds[1], access[1]), max(bounds[0], access[0])
        gap = span(low, high) if low < high else None
        return Picture(span(*bounds), span(*access), gap, to_scale)

    @property
    def explanation(self) -> str:
        """Why it was stopped, in a sentence."""
        event, held = self.event, self.event.capability
        if event.fault == "iommu":
            return "The device asked for an address that the IOMMU does not allow it."
        if event.fault == "unmapped":
            return "Nothing is mapped at the address, as when its window has been revoked."
        if held is None or event.vaddr is None:
            return "This emulator's log does not record the capability."
        if event.fault == "bounds":
            top, end = held.base + held.length, event.vaddr + (event.size or 1)
            if event.vaddr < held.base:
                return f"It starts {counted(held.base - event.vaddr, 'byte')} below the base."
            return f"It ends {counted(end - top, 'byte')} past the top."
        needed = "store" if event.access == "write" else "load"
        if event.fault == "permission" and needed not in held.permissions:
            return f"The capability does not allow a {needed}."
        return {
            "tag": "The tag is clear: these bits look like a capability, but are not one.",
            "seal": f"The capability is sealed, with type {held.otype}, so it reaches nothing.",
            "permission": "The capability lacks a permission that this instruction needs.",
            "page-permission": "The page does not let this capability through.",
        }[event.fault]
