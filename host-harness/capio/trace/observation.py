# SPDX-License-Identifier: BSD-2-Clause
"""Works out from traces which bytes of a device its drivers need.

A trace has each access of a driver to a BAR, and each that was blocked. Those to rings and buffers
that succeed are plain memory accesses, which it lacks. There the device's DMA shows which regions
are in use, the device's map says which of their fields that takes, and the manifest that the run
was under bounds whose they are.
"""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from capio.errors import InputError
from capio.manifest import DEFAULT_ROLE, Access, Device, Manifest, Mapping, Register
from capio.manifest.device import MMIO_WORD
from capio.manifest.reading import NAME_SIZE
from capio.trace.events import Blocked, Dma, Event, Mmio

SEEN, BLOCKED, INFERRED = "seen", "tried, and was blocked", "inferred from the device's DMA"


@dataclass
class Need:
    """A register, one of a table of them, a field, or bytes that the map does not know."""

    region: str
    offset: int
    """In a BAR, or in one entry."""
    size: int
    entries: range | None = None
    """Of a ring, if not all."""
    access: Access = Access.RO
    evidence: list[str] = field(default_factory=list)


class _Touch(NamedTuple):
    region: str
    offset: int
    size: int
    access: Access


class Observations:
    """What was done to one device, in any number of traces."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.needs: dict[tuple[str, str], Need] = {}
        """By role and name."""
        self._entries: dict[str, int] = {}

    def entries(self, name: str) -> int:
        """How many a region must have."""
        region = self.device.regions[name]
        floor = self.entries(region.entries_at_least) if region.entries_at_least else 0
        entries = max(self._entries.get(name, region.entries), floor)
        return entries + -entries % region.entries_multiple_of

    def take(self, events: Iterable[Event], ran_under: Manifest | None = None) -> None:
        """Add a trace, with the manifest that it was recorded under if that is known."""
        entries = {name: r.entries for name, r in (ran_under or self.device).regions.items()}
        touches: dict[tuple[_Touch, str], None] = {}
        transfers: dict[str, set[str]] = defaultdict(set)
        holder = functools.cache(lambda touch: _holder(ran_under, touch))
        driving = False
        for event in events:
            region = self.device.regions.get(event.region or "")
            if event.device != self.device.name or region is None or event.offset is None:
                continue
            if region.kind == "dma":
                if event.register is None:
                    continue  # padding, which no slice can have
                reached = event.offset // region.entry_size + 1
                entries[region.name] = max(entries[region.name], reached)
            access = Access.RW if event.access == "write" else Access.RO
            touch = _Touch(region.name, event.offset, event.size or 1, access)
            match event:
                case Dma() if driving and region.kind == "dma":
                    transfers[region.name].add(event.access)
                # With any other fault the capability is void, and no grant would mend it.
                case Blocked(el=0, fault="bounds" | "permission"):
                    touches[touch, BLOCKED] = None
                case Mmio():
                    if event.el is None:
                        _require_slices(ran_under, event)
                    drivers = bool(holder(touch)) if event.el is None else event.el == 0
                    if drivers:
                        touches[touch, SEEN] = None
                    if access is Access.RW:
                        driving = drivers

        for name, count in entries.items():
            self._entries[name] = max(self._entries.get(name, 0), count)
        only = ran_under.roles[0] if ran_under and len(ran_under.roles) == 1 else DEFAULT_ROLE
        roles = {touch: holder(touch) or only for touch, _ in touches}
        for touch, evidence in touches:
            for name, need in self._touched(touch):
                self._add(roles[touch], name, need, evidence)
        for role in dict.fromkeys(roles.values()):
            for name, kinds in transfers.items():
                for register, access in _fields_in_use(self.device, name, kinds):
                    if inferred := _bounded(register, access, role, ran_under):
                        self._add(role, register.name, inferred, INFERRED)

    def _touched(self, touch: _Touch) -> Iterator[tuple[str, Need]]:
        region = self.device.regions[touch.region]
        unit = MMIO_WORD if region.kind == "mmio" else 1
        end = touch.offset + min(touch.size, region.entry_size)
        if region.kind == "mmio":
            end = min(end, region.size)
        for spelt in range(touch.offset - touch.offset % unit, end, unit):
            at = self.device.resolve(region.name, spelt) % region.entry_size
            [(_, _, register)] = self.device.stretches(region.name, at, at + 1)
            if register is None:
                name = f"AT_{at:X}.{region.name.upper()}"[: NAME_SIZE - 1]
                yield name, Need(region.name, at, unit, access=touch.access)
                continue
            index, within = divmod(at - register.offset, register.size)
            # A capability reaches one spelling, so keep to the one that the driver used.
            start = spelt % region.entry_size - within
            name = register.name + f".{index}" * (register.count > 1)
            yield name, Need(region.name, start, register.size, access=touch.access)

    def _add(self, role: str, name: str, need: Need, evidence: str) -> None:
        known = self.needs.setdefault((role, name), need)
        if need.access is Access.RW:
            known.access = need.access
        if known.entries != need.entries:
            known.entries = None
        if evidence not in known.evidence:
            known.evidence.append(evidence)


def _require_slices(ran_under: Manifest | None, event: Mmio) -> None:
    if ran_under is None or ran_under.mapping is Mapping.PAGES:
        raise InputError(
            f"event {event.seq} does not say whether the kernel or a process made the access; "
            "record it with capio's emulator, or give the sliced --manifest that it ran under"
        )


def _holder(ran_under: Manifest | None, touch: _Touch) -> str | None:
    """The first role whose slices allow an access."""
    if ran_under is None:
        return None
    enough = {touch.access, Access.RW}
    return next((r for r in ran_under.roles if ran_under.access_at(*touch[:3], r) in enough), None)


def _fields_in_use(device: Device, region: str, kinds: set[str]) -> list[tuple[Register, Access]]:
    """Those that the map gives to a driver. Or else the driver fills what the device reads."""
    fields = [register for register in device.registers.values() if register.region == region]
    if any(register.driver for register in fields):
        return [(register, Access(register.driver)) for register in fields if register.driver]
    access = Access.RW if "read" in kinds else Access.RO
    return [(register, access) for register in fields if register.reach or not register.hazards]


def _bounded(field: Register, access: Access, role: str, ran_under: Manifest | None) -> Need | None:
    """A field of those entries in which the role can have used it."""
    need = Need(field.region, field.offset, field.size * field.count, access=access)
    if ran_under is None or (ran_under.mapping is Mapping.PAGES and len(ran_under.roles) == 1):
        return need
    region = ran_under.regions[field.region]
    had = [
        ran_under.access_at(region.name, offset, role=role)
        for offset in range(field.offset, region.size, region.entry_size)
    ]
    held = [index for index, one in enumerate(had) if one is not Access.KERNEL]
    if not held:
        return None
    if (held[0], held[-1]) != (0, region.entries - 1):
        need.entries = range(held[0], held[-1] + 1)
    if Access.RW not in had:
        need.access = Access.RO
    return need
