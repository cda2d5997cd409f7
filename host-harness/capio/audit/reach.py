# SPDX-License-Identifier: BSD-2-Clause
"""Every capability that a process can get into a register without the kernel's help."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter

from capio.audit.paging import Page
from capio.isa.capability import LOAD_BRANCH, Capability, Perm

_GRANULE = 16
_LOST_WITHOUT_MUTABLE_LOAD = Perm.STORE | Perm.STORE_CAP | Perm.STORE_LOCAL | Perm.MUTABLE_LOAD

_Slots = list[tuple[int, Capability]]


@dataclass(frozen=True)
class Held:
    """A valid capability, and one way to get it."""

    capability: Capability
    step: str
    parent: "Held | None" = None

    @property
    def route(self) -> str:
        """For example "c3 > load 0x4a0010 > unseal"."""
        steps = []
        held: Held | None = self
        while held:
            steps.append(held.step)
            held = held.parent
        return " > ".join(reversed(steps))

    def permits(self, perms: int) -> bool:
        return self.capability.perms & perms == perms


def reachable(
    registers: Mapping[str, Capability],
    granules: Mapping[int, Capability],
    pages: Sequence[Page],
    is_trusted: Callable[[Capability], bool] = lambda sealed: False,
) -> list[Held]:
    """Follow loads and unsealing from the registers. Sealed capabilities are in the result too.

    A branch does not count as a way to unseal one that `is_trusted`.
    """
    slots = _loadable(granules, pages)
    # A slot gives one capability with MutableLoad and one without, whatever loads it.
    unread = {True: slots, False: slots.copy()}
    found: dict[Capability, Held] = {}
    queue = deque(Held(value, name) for name, value in registers.items() if value.tag)
    while queue:
        while queue:
            held = queue.popleft()
            if held.capability not in found:
                found[held.capability] = held
                queue += _load(held, unread[held.permits(Perm.MUTABLE_LOAD)])
        unsealed = _unseal(list(found.values()), is_trusted)
        queue += (held for held in unsealed if held.capability not in found)
    return list(found.values())


def _loadable(granules: Mapping[int, Capability], pages: Sequence[Page]) -> _Slots:
    paddrs = sorted(granules)
    return [
        (page.vaddr + paddr - page.paddr, granules[paddr])
        for page in pages
        if page.loads_tags
        for paddr in paddrs[
            bisect_left(paddrs, page.paddr) : bisect_left(paddrs, page.paddr + page.size)
        ]
    ]


def _load(held: Held, unread: _Slots) -> Iterator[Held]:
    """Yield what `held` can load, and take that off `unread`."""
    if held.capability.otype or not held.permits(Perm.LOAD | Perm.LOAD_CAP):
        return
    base, limit = held.capability.bounds
    first = bisect_left(unread, base, key=itemgetter(0))
    last = bisect_left(unread, limit - _GRANULE + 1, key=itemgetter(0))
    for vaddr, value in unread[first:last]:
        intact = value.otype or held.permits(Perm.MUTABLE_LOAD)
        loaded = value if intact else value.without(_LOST_WITHOUT_MUTABLE_LOAD)
        yield Held(loaded, f"load {vaddr:#x}", held)
    del unread[first:last]


def _unseal(all_held: Sequence[Held], is_trusted: Callable[[Capability], bool]) -> Iterator[Held]:
    """Yield what can be unsealed. Code behind a branch may do anything for its caller."""
    usable = [held for held in all_held if not held.capability.otype]
    unsealers = [held.capability.bounds for held in usable if held.permits(Perm.UNSEAL)]
    sealers = [held.capability.bounds for held in usable if held.permits(Perm.SEAL)]
    halves = {
        (held.capability.otype, held.permits(Perm.EXECUTE))
        for held in all_held
        if held.permits(Perm.BRANCH_SEALED_PAIR)
    }

    def opens(held: Held) -> bool:
        otype = held.capability.otype
        if any(base <= otype < limit for base, limit in unsealers):
            return True
        if otype <= LOAD_BRANCH:
            return not is_trusted(held.capability)
        # One half of a pair opens with the other, which a sealer could make.
        return held.permits(Perm.BRANCH_SEALED_PAIR) and (
            (otype, not held.permits(Perm.EXECUTE)) in halves
            or any(base <= otype < limit for base, limit in sealers)
        )

    for held in all_held:
        if held.capability.otype and opens(held):
            yield Held(held.capability.sealed(0), "unseal", held)
