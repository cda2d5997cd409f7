# SPDX-License-Identifier: BSD-2-Clause
"""What capabilities and page tables together allow on device memory."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

from capio.audit.paging import Page
from capio.audit.reach import Held
from capio.audit.snapshot import Place, Snapshot
from capio.isa.capability import Perm

_UNASSIGNED = Place("unassigned", 0, 1 << 64)


class Right(StrEnum):
    READ = "read"
    WRITE = "write"
    EXECUTE = "execute"
    LOAD_CAP = "load-cap"
    STORE_CAP = "store-cap"


NEEDS = {
    Right.READ: Perm.LOAD,
    Right.WRITE: Perm.STORE,
    Right.EXECUTE: Perm.EXECUTE,
    Right.LOAD_CAP: Perm.LOAD | Perm.LOAD_CAP,
    Right.STORE_CAP: Perm.STORE | Perm.STORE_CAP,
}
"""What each right asks of a capability."""


@dataclass(frozen=True)
class Reach:
    """Bytes of a place, by offset, on which one capability gives some rights."""

    place: str
    start: int
    end: int
    rights: frozenset[Right]
    held: Held
    vaddr: int
    """Where the process sees the first."""


@dataclass(frozen=True)
class _View:
    """The part of a page that shows one place."""

    vaddr: int
    end: int
    place: str
    offset: int
    page: Page


def device_reach(snapshot: Snapshot, usable: Sequence[Held]) -> Iterator[Reach]:
    """Yield all that some unsealed capabilities can do to device memory."""
    views = [view for page in snapshot.space.pages for view in _views(page, snapshot)]
    for held in usable:
        base, limit = held.capability.bounds
        for index in range(bisect_right(views, base, key=lambda view: view.end), len(views)):
            view = views[index]
            start, end = max(base, view.vaddr), min(limit, view.end)
            if start >= end:
                break
            if rights := _rights(held, view.page):
                shift = view.offset - view.vaddr
                yield Reach(view.place, start + shift, end + shift, rights, held, start)


def _rights(held: Held, page: Page) -> frozenset[Right]:
    return frozenset(right for right in rights_of(page) if held.permits(NEEDS[right]))


def rights_of(page: Page) -> list[Right]:
    """What the page tables allow there."""
    allowed = {
        Right.READ: page.read,
        Right.WRITE: page.write,
        Right.EXECUTE: page.execute,
        Right.LOAD_CAP: page.loads_tags,
        Right.STORE_CAP: page.stores_tags,
    }
    return [right for right in Right if allowed[right]]


def _views(page: Page, snapshot: Snapshot) -> Iterator[_View]:
    first, last = page.paddr, page.paddr + page.size
    places = [p for p in snapshot.places if p.paddr < last and first < p.paddr + p.size]
    edges = {*snapshot.ram.edges, *(edge for p in places for edge in (p.paddr, p.paddr + p.size))}
    shift = page.vaddr - page.paddr
    for start, end in pairwise([first, *sorted(e for e in edges if first < e < last), last]):
        place = next((p for p in places if 0 <= start - p.paddr < p.size), _UNASSIGNED)
        if place is not _UNASSIGNED or start not in snapshot.ram:
            yield _View(start + shift, end + shift, place.name, start - place.paddr, page)
