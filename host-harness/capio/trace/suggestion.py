# SPDX-License-Identifier: BSD-2-Clause
"""Writes the least manifest that covers what a driver did in some traces.

A trace has each access of the driver to a BAR, and each that was blocked. Those to rings and
buffers that succeed are plain memory accesses, which it lacks. There the device's DMA shows which
regions the driver works with, and the device's map says which of their fields that takes.
"""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from capio.errors import InputError
from capio.manifest import Access, Device, Hazard, Manifest, Mapping, Register, load_device, review
from capio.manifest.device import MMIO_WORD, device_names
from capio.manifest.loader import from_text
from capio.manifest.reading import FORMAT, some, unknown
from capio.trace.events import Blocked, Dma, Event, Mmio

_NAME = Path("suggestion.toml")
_SEEN, _BLOCKED, _INFERRED = "seen", "tried, and was blocked", "inferred from the device's DMA"


@dataclass
class _Grant:
    """A register, one of a table of them, or bytes that the map does not know."""

    region: str
    offset: int
    size: int
    access: Access = Access.RO
    evidence: list[str] = field(default_factory=list)


@dataclass
class Observations:
    """What a driver did to one device."""

    device: Device
    grants: dict[str, _Grant] = field(default_factory=dict)
    transfers: dict[str, set[str]] = field(default_factory=dict)
    """For each region, the kinds of DMA that followed a write of the driver's."""
    entries: dict[str, int] = field(default_factory=dict)
    """For each region, how many entries were reached."""

    def take(self, events: Iterable[Event], ran_under: Manifest | None = None) -> None:
        """Add one trace. `ran_under` tells a driver from the kernel where the trace does not."""
        driving = False
        for event in events:
            region = self.device.regions.get(event.region or "")
            if event.device != self.device.name or region is None or event.offset is None:
                continue
            if isinstance(event, Dma):
                if driving and region.kind == "dma" and event.register:
                    self.transfers.setdefault(region.name, set()).add(event.access)
                    self._reached(region.name, event.offset)
            elif isinstance(event, Blocked):
                # With any other fault the capability is void, and no grant would mend it.
                if event.el == 0 and event.fault in {"bounds", "permission"}:
                    self._access(event, region.name, event.offset, _BLOCKED)
            else:
                if drivers := _is_drivers(event, ran_under):
                    self._access(event, region.name, event.offset, _SEEN)
                driving = drivers if event.access == "write" else driving

    def _reached(self, name: str, offset: int) -> None:
        entries = offset // self.device.regions[name].entry_size + 1
        self.entries[name] = max(self.entries.get(name, 0), entries)

    def _access(self, event: Event, name: str, offset: int, evidence: str) -> None:
        region, size = self.device.regions[name], event.size or 1
        access = Access.RW if event.access == "write" else Access.RO
        if region.kind == "dma":
            if event.register is None:
                return  # padding, which no slice can have
            self._reached(name, offset)
        unit = MMIO_WORD if region.kind == "mmio" else 1
        for spelt in range(offset - offset % unit, offset + min(size, region.entry_size), unit):
            if region.kind == "mmio" and spelt >= region.size:
                break
            at = self.device.resolve(name, spelt) % region.entry_size
            [(_, _, register)] = self.device.stretches(name, at, at + 1)
            if register is None:
                self.grant(f"AT_{at:X}.{name}"[:31].upper(), name, at, unit, access, evidence)
                continue
            index, within = divmod(at - register.offset, register.size)
            label = register.name + f".{index}" * (register.count > 1)
            # A capability reaches one spelling, so keep to the one that the driver used.
            start = (spelt if region.kind == "mmio" else at) - within
            self.grant(label, name, start, register.size, access, evidence)

    def grant(
        self, name: str, region: str, offset: int, size: int, access: Access, evidence: str
    ) -> None:
        """Add to what is needed."""
        grant = self.grants.setdefault(name, _Grant(region, offset, size))
        if access is Access.RW:
            grant.access = access
        if evidence not in grant.evidence:
            grant.evidence.append(evidence)


def _is_drivers(event: Mmio, ran_under: Manifest | None) -> bool:
    if event.el is not None:
        return event.el == 0
    if ran_under is None or ran_under.mapping is Mapping.PAGES:
        raise InputError(
            f"event {event.seq} does not say whether the kernel or a process made the access; "
            "record it with capio's emulator, or give the sliced --manifest that it ran under"
        )
    enough = {Access.RW} if event.access == "write" else {Access.RO, Access.RW}
    place = event.region or "", event.offset or 0, event.size or 1
    return any(ran_under.access_at(*place, role) in enough for role in ran_under.roles)


def observe(traces: Iterable[tuple[Iterable[Event], Manifest | None]], device: str) -> Observations:
    """Gather traces, each with the manifest that it ran under if that is known."""
    if device not in device_names():
        raise InputError(unknown("device", device, device_names()))
    seen = Observations(load_device(device))
    for events, ran_under in traces:
        seen.take(events, ran_under)
    if not seen.grants:
        raise InputError(f"no process touched {device}; record a trace while the driver runs")
    for region, kinds in seen.transfers.items():
        for register, access in _fields_needed(seen.device, region, kinds):
            seen.grant(register.name, region, register.offset, register.size, access, _INFERRED)
    return seen


def _fields_needed(device: Device, region: str, kinds: set[str]) -> list[tuple[Register, Access]]:
    """Those that the map gives to a driver. Or else the driver fills what the device reads."""
    fields = [register for register in device.registers.values() if register.region == region]
    if any(register.driver for register in fields):
        return [(register, Access(register.driver)) for register in fields if register.driver]
    access = Access.RW if "read" in kinds else Access.RO
    return [(register, access) for register in fields if register.reach or not register.hazards]


def suggest(seen: Observations, ran_under: Iterable[Manifest] = ()) -> Manifest:
    """The manifest, whose `text` is the file. It flags hazards, and accepts none."""
    text = "\n".join(_lines(seen, {}, []))
    draft = from_text(text, _NAME)
    hazards: dict[str, list[Hazard]] = {}
    for finding in review(draft).findings:
        hazards.setdefault(finding.piece.name, []).append(finding.hazard)
    unseen = [
        piece.name
        for wider in ran_under
        for piece in wider.slices
        if piece.access is not Access.KERNEL
        and wider.regions[piece.region].kind == "dma"
        and draft.access_at(piece.region, piece.offset) not in {piece.access, Access.RW}
    ]
    return from_text("\n".join(_lines(seen, hazards, unseen)) + "\n", _NAME)


def _comment(text: str) -> list[str]:
    return textwrap.wrap(text, 80, initial_indent="# ", subsequent_indent="# ")


def _lines(
    seen: Observations, hazards: dict[str, list[Hazard]], unseen: list[str]
) -> Iterator[str]:
    device = seen.device
    yield from _comment("The least that covers what the driver was seen to do.")
    if unseen:
        yield from _comment(
            "A trace lacks the driver's own accesses to rings and buffers. The run also allowed "
            f"these, so their use cannot be ruled out: {some(unseen, 32)}."
        )
    yield from ("", f"format = {FORMAT}", f'device = "{device.name}"')
    yield from _regions(seen)
    order = list(device.regions)
    for name, grant in sorted(
        seen.grants.items(), key=lambda g: (order.index(g[1].region), g[1].offset)
    ):
        yield from ("", f"# {'; '.join(grant.evidence)}")
        if name in hazards:
            yield f"# HAZARD: {', '.join(hazards[name])}. Do without it, or add an [[accept]]."
        yield from ("[[slice]]", f'name = "{name}"')
        register = device.registers.get(name)
        if register is None or register.offset != grant.offset:
            yield from (f'region = "{grant.region}"', f"offset = {grant.offset:#x}")
            yield f"size = {grant.size}"
            if device.regions[grant.region].kind == "dma":
                yield f"count = {_entries(seen, grant.region)}"
                yield f"stride = {device.regions[grant.region].entry_size}"
        yield f'access = "{grant.access}"'


def _entries(seen: Observations, name: str) -> int:
    region = seen.device.regions[name]
    floor = _entries(seen, region.entries_at_least) if region.entries_at_least else 0
    entries = max(region.entries, seen.entries.get(name, 0), floor)
    return entries + -entries % region.entries_multiple_of


def _regions(seen: Observations) -> Iterator[str]:
    written = [name for name, grant in seen.grants.items() if grant.access is Access.RW]
    registers = filter(None, map(seen.device.registers.get, written))
    reaches = [register.reach for register in registers if register.reach]
    for name, region in seen.device.regions.items():
        keys = []
        if (entries := _entries(seen, name)) != region.entries:
            keys.append(f"entries = {entries}")
        longest = max((reach.bytes for reach in reaches if reach.region == name), default=0)
        if longest > region.entry_size:
            keys.append(f"padding = {longest - region.entry_size:#x}  # as far as a length reaches")
        if keys:
            yield from ("", f"[region.{name}]", *keys)
