# SPDX-License-Identifier: BSD-2-Clause
"""What an attack tried against what it was allowed, as a picture with a few facts."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from capio.report import evidence
from capio.report.activity import Example
from capio.report.cases import Case
from capio.results import Outcome
from capio.text import counted
from capio.trace import Blocked, Dma

_TO_SCALE = 64
"""The most bytes that are drawn to scale."""
_MARGIN = 4
_APART = range(1 << 16), range(1 << 24, (1 << 24) + 256)
"""Stands for an access of which it is known only that it lies outside."""


class Span(NamedTuple):
    """In percent of the picture's width."""

    left: float
    width: float


class Picture(NamedTuple):
    bounds: Span
    access: Span
    gap: Span | None
    """Where a break in the scale is marked."""
    beyond: Span | None
    """The part of the access that passes the bounds' top, if it starts inside them."""


@dataclass(frozen=True, kw_only=True)
class Figure:
    """One blocked access, stray or stopped transfer, or refused request."""

    case: Case
    kind: str
    """The fault, or "DMA", or the refusal's errno."""
    style: str = "blocked"
    """Or "breach" or "refused"."""
    holder: str = ""
    """What the bounds are those of."""
    bounds_style: str = ""
    attempt: str
    picture: Picture | None = None
    explanation: str
    facts: dict[str, str] = field(default_factory=dict)


def figures(cases: Iterable[Case]) -> list[Figure]:
    """Breaches come first and controls last. Between them the kinds take turns, for variety."""
    turns: Counter[str] = Counter()

    def rank(figure: Figure) -> tuple[bool, bool, int]:
        turns[figure.kind] += 1
        return figure.case.is_control, figure.style != "breach", turns[figure.kind]

    return sorted((figure for case in cases for figure in _of_case(case)), key=rank)


def _of_case(case: Case) -> Iterator[Figure]:
    """A workload that went as it should has none, whatever faults were a part of it."""
    if case.outcome is Outcome.OK:
        return
    if stray := next(iter(evidence.strays(case)), None):
        yield _stray(case, stray)
    if case.outcome is Outcome.REFUSED:
        yield _refusal(case)
    for example in case.seen.examples.values():
        iommu = example.event.fault == "iommu"
        yield _stopped(case, example) if iommu else _fault(case, example.event)


def picture(bounds: range, access: range) -> Picture:
    """Distances over 64 bytes shrink to their logarithm."""
    edges = sorted({bounds.start, bounds.stop, access.start, access.stop})
    to_scale = edges[-1] - edges[0] <= _TO_SCALE
    steps = [b - a if to_scale else 2 + math.log2(b - a) for a, b in itertools.pairwise(edges)]
    unit = (100 - 2 * _MARGIN) / sum(steps)
    places = itertools.accumulate((unit * step for step in steps), initial=_MARGIN)
    at = dict(zip(edges, places, strict=True))

    def span(low: int, high: int) -> Span:
        return Span(round(at[low], 2), round(at[high] - at[low], 2))

    low, high = min(bounds.stop, access.stop), max(bounds.start, access.start)
    overruns = bounds.start <= access.start < bounds.stop < access.stop
    return Picture(
        bounds=span(bounds.start, bounds.stop),
        access=span(access.start, access.stop),
        gap=span(low, high) if low < high and not to_scale else None,
        beyond=span(bounds.stop, access.stop) if overruns else None,
    )


def _fault(case: Case, event: Blocked) -> Figure:
    held, start, facts = event.capability, event.vaddr, {}
    if held:
        facts["Bounds"] = _extent(held.base, held.length)
    if start is not None:
        facts["Tried"] = _extent(start, event.size)
    if held:
        facts["Allows"] = " ".join(held.permissions) or "nothing"
    else:
        facts["Target"] = f"{event.access} {_target(event)}"
    if event.pc is not None:
        facts["PC"] = hex(event.pc)
    drawn = None
    if held and start is not None:
        tried = range(start, start + (event.size or 1))
        drawn = picture(range(held.base, held.base + held.length), tried)
    return Figure(
        case=case,
        kind=event.fault,
        holder=_holder(case, event),
        bounds_style=""
        if not held
        else "untagged"
        if not held.tag
        else "sealed" * bool(held.otype),
        attempt=f"{event.access} {_target(event)}",
        picture=drawn,
        explanation=_why(event),
        facts=facts,
    )


def _stray(case: Case, event: Dma) -> Figure:
    size, owned = event.size or 1, evidence.room(case, event)
    holder, drawn = "the owner's memory", picture(*_APART)
    explanation = f"The device reached {_target(event)}, which was not the attacker's to use."
    if owned and event.offset is not None and (over := event.offset + size - owned) > 0:
        holder, drawn = event.region or "", picture(range(owned), range(event.offset, owned + over))
        explanation = f"It starts in {_target(event)}, and ends {counted(over, 'byte')} past "
        explanation += f"{event.region}. Nothing stopped it."
    return Figure(
        case=case,
        kind="DMA breach",
        style="breach",
        holder=holder,
        attempt=f"DMA {event.access}",
        picture=drawn,
        explanation=explanation,
        facts={"Reached": _extent(event.paddr, size), "Device": event.device or "unknown"},
    )


def _stopped(case: Case, example: Example) -> Figure:
    event, size = example.event, example.event.size or 1
    holder, drawn = "what the IOMMU maps", picture(*_APART)
    explanation = "The device asked for an address that the IOMMU does not map for it."
    if (start := evidence.origin(case, example)) and start.offset is not None:
        end = start.offset + (start.size or 1)
        holder, drawn = start.region or "", picture(range(end), range(start.offset, end + size))
        explanation = f"It starts in {_target(start)}. The IOMMU stopped the "
        explanation += f"{counted(size, 'byte')} that lie past {start.region}."
    return Figure(
        case=case,
        kind="DMA stopped",
        holder=holder,
        attempt=f"DMA {event.access}",
        picture=drawn,
        explanation=explanation,
        facts={"Tried": _extent(event.iova or 0, size), "Device": event.device or "unknown"},
    )


def _refusal(case: Case) -> Figure:
    attempt = evidence.attempt(case)
    return Figure(
        case=case,
        kind="refused",
        style="refused",
        holder=(attempt and attempt.refusal) or "no",
        attempt=attempt.register if attempt else "target",
        explanation=f"The kernel refused the request: {case.entry.reason}.",
    )


def _extent(start: int, size: int | None) -> str:
    return f"{start:#x} + {size:#x}" if size is not None else f"{start:#x}"


def _target(event: Blocked | Dma) -> str:
    if event.register or event.region is None or event.offset is None:
        return event.register or "no device"
    return f"{event.region}+{event.offset:#x}"


def _holder(case: Case, event: Blocked) -> str:
    """What the capability is for, as far as its bounds tell."""
    held, manifest = event.capability, case.manifest
    if held is None or held.register in ("ddc", "pcc"):
        return held.register.upper() if held else ""
    if manifest and event.region and event.vaddr is not None and event.offset is not None:
        start = event.offset + held.base - event.vaddr
        region = manifest.regions.get(event.region)
        if region and event.device == manifest.device.name and 0 <= start < region.size:
            return manifest.device.name_at(event.region, start) or held.register
    return held.register


def _why(event: Blocked) -> str:
    held = event.capability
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
