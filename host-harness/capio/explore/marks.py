# SPDX-License-Identifier: BSD-2-Clause
"""Where no stub sets a device up, a reset changes nothing. So the host marks idle registers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from capio.explore.steps import Write
from capio.explore.surface import Surface
from capio.explore.watch import Watched
from capio.explore.worker import Worker
from capio.manifest.device import MMIO_WORD

_PATTERN, _MARK, _EVERY = 0x5A5AA500, 1 << 20, (1 << 32) - 1
_MOST_MARKS = 32
_MOST_KNOWN, _MOST_UNKNOWN = 256, 512
"""Candidates in the map, and outside it."""
_SEARCHED_BYTES = 0x10000


def add(worker: Worker, watched: Sequence[Watched], known: Sequence[Watched]) -> list[Watched]:
    """`watched`, with marks in registers that keep any value and change no other.

    `known` has all of the map, so that no alias of a granted register is taken.
    """
    rules = worker.rules
    everything, values = worker.steady((*known, *_unknown(worker.site.surface)))
    unknown = [one for one in everything if one not in known]
    worker.hold_to(replace(rules, registers=everything))
    places = {(one.region, one.offset): one for one in watched if one.size == MMIO_WORD}
    mapped = [one for one in known if (one.region, one.offset) in places]
    candidates = [
        one
        for one in (*mapped[:: 1 + len(mapped) // _MOST_KNOWN], *unknown)
        if not values[one.region, one.offset] & _MARK
    ]
    writes = [(Write(one.region, one.offset, one.size, _PATTERN),) for one in candidates]
    inert = []
    for one, trial in zip(candidates, worker.run_all(writes), strict=True):
        seen = trial.observation
        # Most devices answer for a register at more than one place.
        changes = {
            (everything[c.index] in known, c.after)
            for c in seen.changes
            if everything[c.index] != one
        }
        is_kept = any(everything[c.index] == one and c.after == _PATTERN for c in seen.changes)
        if is_kept and changes <= {(False, _PATTERN)} and not (seen.transfers or seen.interrupted):
            inert.append(one)
    worker.hold_to(rules)

    marked = {(one.region, one.offset): one for one in watched}
    for one in inert[:: 1 + len(inert) // _MOST_MARKS]:
        old = marked.get((one.region, one.offset), one._replace(idle=_MARK))
        marked[one.region, one.offset] = old._replace(busy=_MARK, mark=_MARK)
    return list(marked.values())


def _unknown(surface: Surface) -> Iterator[Watched]:
    """A sample of the dwords that neither the map nor the role has, in the BARs that it uses."""
    device = surface.manifest.device
    for name in dict.fromkeys(field.region for field in surface.fields if field.is_mmio):
        size = min(surface.manifest.regions[name].size, _SEARCHED_BYTES)
        for offset in range(0, size, max(MMIO_WORD, size // _MOST_UNKNOWN)):
            if not any(
                device.name_at(name, offset + i) for i in range(MMIO_WORD)
            ) and not surface.field_at(name, offset):
                yield Watched(f"{name}+{offset:#x}", name, offset, MMIO_WORD, _EVERY, _EVERY)
