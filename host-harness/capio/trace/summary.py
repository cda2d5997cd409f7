# SPDX-License-Identifier: BSD-2-Clause
"""Counts of a trace's events, by register. Its size does not grow with the trace."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from capio.trace.events import Event, owner
from capio.trace.maps import Maps
from capio.trace.selection import actor, fault, kind, stem

MAX_ROWS = 10_000


class _Row(NamedTuple):
    device: str
    region: str
    register: str
    by: str


_OTHERS = _Row("(others)", "-", "-", "-")


class Summary:
    """The entries of a ring or a table count as one register."""

    def __init__(self, maps: Maps, who: Callable[[Event], str | None] = actor) -> None:
        self._maps = maps
        self._who = who
        self._rows: dict[_Row, Counter[str]] = {}
        self._kinds: Counter[str] = Counter()
        self._faults: Counter[str] = Counter()
        # Events are first counted by their own fields, which is quicker than finding their row.
        self._pending: dict[tuple[object, ...], int] = {}
        self._samples: dict[tuple[object, ...], Event] = {}

    def take(self, events: Iterable[Event]) -> None:
        """Count events. Those before an exception stay counted."""
        pending, who = self._pending, self._who
        for e in events:
            key = type(e), owner(e), e.region, e.register, e.access, who(e), fault(e)
            if key in pending:
                pending[key] += 1
                continue
            if len(pending) >= MAX_ROWS:
                self._settle()
            pending[key], self._samples[key] = 1, e

    def lines(self) -> Iterator[list[str]]:
        """The table's cells, heading first. It is empty if there was no event."""
        self._settle()
        if self._rows:
            yield ["Device", "Region", "Register", "By", "Reads", "Writes", "Blocked", "What it is"]
        for row, counts in sorted(self._rows.items()):
            found = self._maps.get(row.device)
            register = found.registers.get(row.register) if found else None
            numbers = [f"{counts[c]:,}" if counts[c] else "-" for c in ("read", "write", "blocked")]
            yield [*row, *numbers, register.summary if register else ""]

    def totals(self) -> str:
        """For example "7 events: 5 mmio, 0 dma, 2 blocked (2 bounds)"."""
        self._settle()
        kinds = ", ".join(f"{self._kinds[name]:,} {name}" for name in ("mmio", "dma", "blocked"))
        faults = ", ".join(f"{count:,} {name}" for name, count in self._faults.most_common())
        total = self._kinds.total()
        return f"{total:,} event{'s' * (total != 1)}: {kinds}" + f" ({faults})" * bool(faults)

    def _settle(self) -> None:
        for key, count in self._pending.items():
            event = self._samples[key]
            names = owner(event), event.region, stem(event.register or "")
            device, region, register = (name or "-" for name in names)
            row = _Row(device, region, register, self._who(event) or "?")
            if row not in self._rows and len(self._rows) >= MAX_ROWS:
                row = _OTHERS
            stopped = fault(event)
            self._rows.setdefault(row, Counter())["blocked" if stopped else event.access] += count
            self._kinds[kind(event)] += count
            if stopped:
                self._faults[stopped] += count
        self._pending.clear()
        self._samples.clear()
