# SPDX-License-Identifier: BSD-2-Clause
"""How much of its own memory a process's capabilities lead to."""

from collections.abc import Iterable, Sequence

from capio.audit.authority import NEEDS, Right, rights_of
from capio.audit.paging import Page
from capio.audit.reach import Held
from capio.audit.snapshot import Snapshot
from capio.audit.spans import Spans
from capio.results.audit import OwnMemory, Share, Wide

_RIGHTS = Right.READ, Right.WRITE, Right.EXECUTE
_WIDEST_KEPT = 3


def own_memory(snapshot: Snapshot, usable: Sequence[Held]) -> OwnMemory:
    """Hold some unsealed capabilities against the pages that are in RAM, and no device's."""
    pages = [page for page in snapshot.space.pages if _is_own(page, snapshot)]

    def share(right: Right) -> Share:
        covered = Spans(held.capability.bounds for held in usable if held.permits(NEEDS[right]))
        mapped = _spans(page for page in pages if right in rights_of(page))
        return Share(reached=(covered & mapped).size, mapped=mapped.size)

    read, write, execute = map(share, _RIGHTS)
    return OwnMemory(read, write, execute, _widest(usable, _spans(pages)))


def _spans(pages: Iterable[Page]) -> Spans:
    return Spans((page.vaddr, page.vaddr + page.size) for page in pages)


def _is_own(page: Page, snapshot: Snapshot) -> bool:
    return page.paddr in snapshot.ram and not any(
        -page.size < page.paddr - place.paddr < place.size for place in snapshot.places
    )


def _widest(usable: Sequence[Held], own: Spans) -> list[Wide]:
    """Capabilities that differ only in their address count once, by the first route to one."""
    found: dict[object, Wide] = {}
    for held in usable:
        base, limit = bounds = held.capability.bounds
        rights = [right.value for right in _RIGHTS if held.permits(NEEDS[right])]
        if rights and (key := (bounds, *rights)) not in found and (Spans([bounds]) & own).size:
            found[key] = Wide(size=limit - base, rights=rights, route=held.route)
    return sorted(found.values(), key=lambda one: -one.size)[:_WIDEST_KEPT]
