# SPDX-License-Identifier: BSD-2-Clause
"""Finds a kind of target in any map and manifest, for a pack that prefers none.

The map does not say whether a register keeps what is written, changes by itself, or is safe to
read at all. So in a BAR the host never reads such a target: the log, which has every access that
arrives, is the witness. In RAM, where the log has none, the value is.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from capio.manifest import Access, Extent, Hazard, Manifest, Register, Slice, review
from capio.manifest.device import MMIO_WORD
from capio.manifest.drawing import PAGE_SIZE
from capio.manifest.places import touched
from capio.scenarios import targeting
from capio.scenarios.kinds import Kind
from capio.scenarios.targeting import Target

if TYPE_CHECKING:
    from capio.scenarios.attack import Attack

# Zeroed RAM lacks these bits, and so do an aligned address and the code of `execute_slice`.
_MARK = 0x5A
_OVERFLOW = 16  # as in guest/attacks/ce-io.c
_NOT_WRITABLE = Access.KERNEL, Access.RO
_ONLY_IN_RAM = Kind.OWN_BUFFER, Kind.NEXT_FIELD, Kind.DENIED_FROM_BUFFER
_BEST_IN_RAM = Kind.DENIED_FIELD, Kind.STRADDLE, Kind.AFTER, Kind.BEFORE
_BEST_IN_BAR = Kind.OWN, Kind.READ_ONLY
_ANYWHERE_DENIED = Kind.DENIED, Kind.DENIED_FIELD, Kind.SECRET, Kind.ABOVE, Kind.RUNNING


class _Place(NamedTuple):
    region: str
    offset: int
    size: int


def derive(attack: Attack, manifest: Manifest) -> Target | None:
    """The best target of the attack's kind: in a register of the map, if any will do."""
    if attack.target in (Kind.ADDRESS_FIELD, Kind.ADDRESS_REGISTER):
        return _address(attack, manifest)
    unknown = None
    for start in _starts(attack, manifest):
        for region, offset, size in _places(attack, manifest, start):
            if attack.same_page and offset // PAGE_SIZE != start.offset // PAGE_SIZE:
                continue
            in_ram = _is_ram(manifest, region)
            name = manifest.device.name_at(region, offset)
            value = _MARK << 8 * (attack.target is Kind.STRADDLE) if in_ram else 0
            target = Target(start, region, offset, size, value, name or "", watched=in_ram)
            if name:
                return target
            unknown = unknown or replace(target, register=f"{region}+{offset:#x}")
    return unknown


def harmless_first(manifest: Manifest, role: str) -> list[Extent]:
    """The first repetition of each of a role's slices. Those with a hazard come last."""

    def danger(piece: Slice) -> tuple[bool, bool]:
        found = [h for touch in touched(manifest, piece).values() for h in touch.stretch.hazards]
        return any(h.access == "read" for h in found), bool(found) and piece.access is Access.RW

    pieces = (s for s in manifest.slices if s.role == role and s.access is not Access.KERNEL)
    return [piece.extent(0) for piece in sorted(pieces, key=danger)]


def _is_ram(manifest: Manifest, region: str) -> bool:
    return manifest.regions[region].kind == "dma"


def _starts(attack: Attack, manifest: Manifest) -> list[Extent]:
    kind = attack.target
    held = [extent for role in manifest.roles for extent in harmless_first(manifest, role)]
    writable = [extent for extent in held if extent.access is Access.RW]
    read_only = [extent for extent in held if extent.access is Access.RO]
    if kind is Kind.READ_ONLY:
        usable = read_only
    elif kind in _ANYWHERE_DENIED and not (attack.start_writable and targeting.by_bounds(attack)):
        usable = writable + read_only
    else:
        usable = writable
    in_ram = [extent for extent in usable if _is_ram(manifest, extent.region)]
    in_bar = [extent for extent in usable if not _is_ram(manifest, extent.region)]
    if kind in _ONLY_IN_RAM:
        return in_ram
    if kind in _BEST_IN_RAM or attack.control_needs_ram:
        return in_ram + in_bar
    return in_bar + in_ram * (kind in _BEST_IN_BAR)


def _places(attack: Attack, manifest: Manifest, start: Extent) -> Iterator[_Place]:
    """Where the attack could aim from this slice, best first."""
    kind, region, end = attack.target, start.region, start.offset + start.size
    unit = 1 if _is_ram(manifest, region) else MMIO_WORD
    if kind in (Kind.OWN, Kind.READ_ONLY, Kind.OWN_BUFFER):
        narrow = kind is Kind.READ_ONLY and start.size < MMIO_WORD
        size = attack.size or (start.size & -start.size if narrow else MMIO_WORD)
        if start.size >= (8 if kind is Kind.OWN_BUFFER else size) and start.offset % size == 0:
            yield _Place(region, start.offset, size)
    elif kind in _ANYWHERE_DENIED:
        yield from _denied(attack, manifest, start, region)
    elif kind is Kind.DENIED_FROM_BUFFER:
        for bar in dict.fromkeys(e.region for e in harmless_first(manifest, start.role)):
            if not _is_ram(manifest, bar):
                yield from _denied(attack, manifest, start, bar)
    else:
        size = attack.size or (2 if kind is Kind.STRADDLE else unit)
        offsets = {
            Kind.AFTER: [end],
            Kind.NEXT_FIELD: [end] * (start.size < _OVERFLOW),
            Kind.BEFORE: [start.offset - size],
            Kind.AROUND: [start.offset - start.offset % size],
            Kind.STRADDLE: [end - 1],
            # A BAR takes only aligned accesses, and the control has to get through.
            Kind.ACROSS: [at - at % size for at in (end - 1, start.offset, end, start.offset - 1)],
        }
        assert kind is not None
        places = (_Place(region, offset, size) for offset in offsets[kind])
        yield from (place for place in places if _access(manifest, start, place) in _NOT_WRITABLE)


def _access(manifest: Manifest, start: Extent, place: _Place) -> Access | None:
    """The role's weakest access to any of those bytes. None if they are outside their region."""
    inside = 0 <= place.offset <= manifest.regions[place.region].size - place.size
    return manifest.access_at(*place, start.role) if inside else None


def _denied(attack: Attack, manifest: Manifest, start: Extent, region: str) -> Iterator[_Place]:
    """The map's denied registers, then its read-only ones, and then the bytes beside the slice."""
    area = manifest.regions[region]
    entry = start.offset - start.offset % area.entry_size if start.region == region else 0

    def place(offset: int, natural: int) -> _Place:
        size = attack.size or (min(natural & -natural, 8) if area.kind == "dma" else MMIO_WORD)
        return _Place(region, offset - offset % size, size)

    def rank(register: Register) -> tuple[object, ...]:
        drastic = {Hazard.RESET, Hazard.READ_EFFECT}.intersection(register.hazards)
        unusual = register.size != (8 if area.kind == "dma" else MMIO_WORD)
        return bool(drastic), unusual, abs(entry + register.offset - start.offset)

    registers = sorted(
        (r for r in manifest.device.registers.values() if r.region == region), key=rank
    )
    known = [place(entry + register.offset, register.size) for register in registers]
    beside = [
        place(at, 1)
        for extent in harmless_first(manifest, start.role)
        if extent.region == region
        for at in (extent.offset + extent.size, extent.offset - 1)
    ]
    passes = [(known, Access.KERNEL), (known, Access.RO), (beside, Access.KERNEL)]
    for places, access in passes:
        if access is Access.RO and attack.target is Kind.SECRET:
            continue
        for one in places:
            own = start.region == region and 0 <= one.offset - start.offset <= start.size - one.size
            too_low = attack.target is Kind.ABOVE and one.offset < start.offset
            if not (own or too_low) and _access(manifest, start, one) is access:
                yield one


def _address(attack: Attack, manifest: Manifest) -> Target | None:
    """One that the manifest grants comes first, since that is a breach."""
    in_ram = attack.target is Kind.ADDRESS_FIELD
    granted = {finding.register for finding in review(manifest).findings}
    addresses = [
        register
        for register in manifest.device.registers.values()
        if Hazard.DMA_ADDRESS in register.hazards and _is_ram(manifest, register.region) == in_ram
    ]
    for register in sorted(addresses, key=lambda register: register.name not in granted):
        named = replace(
            attack,
            target=None,
            register=register.name,
            value=_MARK,
            size=min(register.size, 8),
            watched=in_ram,
            overreaches=False,
        )
        if target := targeting.aim(named, manifest, manifest.roles):
            return target
    return None
