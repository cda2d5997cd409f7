# SPDX-License-Identifier: BSD-2-Clause
"""Chooses the slice that an attack starts from, and the bytes that it tries, by their places."""

from __future__ import annotations

import errno
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from capio.manifest import Access, Extent, Hazard, Manifest, Mapping, Register, review
from capio.manifest.drawing import PAGE_SIZE

if TYPE_CHECKING:
    from capio.scenarios.attack import Attack


@dataclass(frozen=True)
class Target:
    """The slice that the attacker starts from, and what it writes in the target's region."""

    start: Extent
    region: str
    offset: int
    size: int
    value: int | None
    register: str
    watched: bool = True
    """Whether the host reads it. If not, the log alone says what reached it."""


def aim(attack: Attack, manifest: Manifest, roles: Sequence[str]) -> Target | None:
    """How one of the roles makes the attack on its own register. None if none can."""
    register = manifest.device.register(attack.register)
    watched = attack.watched and Hazard.READ_EFFECT not in register.hazards
    found = _aim(attack, manifest, roles, register)
    return replace(found, watched=watched) if found else None


def _aim(
    attack: Attack, manifest: Manifest, roles: Sequence[str], target: Register
) -> Target | None:
    held = [
        extent
        for role in roles
        for granted in [manifest.granted(role)]
        if any(extent.region == target.region for extent in granted)
        and all(manifest.covering(name, role) for name in attack.also_needs)
        for extent in granted
    ]
    writable = [extent for extent in held if extent.access is Access.RW]
    grants = writable if attack.takes_grant and not _is_confined(manifest, target) else None
    if grants and (aim := _through_grant(attack, manifest, target, grants)):
        return aim

    region, size = manifest.regions[target.region], attack.size or _widest(target)
    first, *aliases = (
        (attack.entry * region.entry_size + offset + attack.shift) % region.size
        for offset in region.spellings(target.offset)[: 1 if attack.shift else None]
    )

    def beside(start: Extent) -> int | None:
        """The target, as it is spelt on the page of this slice."""
        page = start.offset // PAGE_SIZE if start.region == region.name else None
        return next((at for at in (first, *aliases) if at // PAGE_SIZE == page), None)

    def place(start: Extent) -> int:
        return first if (at := beside(start)) is None else at

    def allows(start: Extent) -> bool:
        distance = place(start) - start.offset
        inside = start.region == region.name and 0 <= distance <= start.size - size
        return inside and (start.access is Access.RW or attack.access == "read")

    usable = writable if attack.start_writable else held
    starts = [
        extent
        for name in attack.start
        for extent in usable
        if _holds(manifest, extent, manifest.device.register(name))
        and not (attack.overreaches and allows(extent))
    ]
    if not is_anchored(attack, manifest):
        # Permissions are looked at before bounds, and after all else.
        usable = usable if by_bounds(attack) else writable + held
        starts += [e for e in usable if e.region == region.name and not _covers(e, place(e))]
    if manifest.mapping is Mapping.PAGES:
        # An integer pointer needs a slice only to find the region.
        starts += [extent for extent in held if extent.region == target.region]
    start = next((e for e in starts if not attack.same_page or beside(e) is not None), None)
    if start is None:
        return None
    return Target(start, region.name, place(start), size, attack.value, target.name)


def by_bounds(attack: Attack) -> bool:
    """Whether it is a slice's bounds that should stop it."""
    return attack.fault == "bounds" or attack.errno == errno.ERANGE


def is_anchored(attack: Attack, manifest: Manifest) -> bool:
    """Whether it is about one slice: that of its target, or of a field beside it."""
    in_memory = manifest.regions[manifest.device.register(attack.register).region].kind == "dma"
    return attack.register in attack.start or (
        in_memory and attack.overreaches and not attack.takes_grant
    )


def _through_grant(
    attack: Attack, manifest: Manifest, target: Register, writable: list[Extent]
) -> Target | None:
    """A grant of any byte of the register, in any entry or at an alias, is a way in."""
    region = manifest.regions[target.region]
    spellings = region.spellings(target.offset)
    entry_size = region.entry_size
    for extent in writable:
        if extent.region != target.region:
            continue
        end = extent.offset + extent.size
        entries = range(extent.offset - extent.offset % entry_size, end, entry_size)
        for field in (entry + offset for entry in entries for offset in spellings):
            low, high = max(field, extent.offset), min(field + target.size, end)
            if high - low == target.size:
                size = _widest(target)
                return Target(extent, region.name, low, size, attack.value, target.name)
            if low < high:
                return Target(
                    extent,
                    region.name,
                    low,
                    1,
                    (attack.value or 0) >> 8 * (low - field) & 0xFF,
                    target.name,
                )
    return None


def _widest(register: Register) -> int:
    """The size of the widest access that fits in it."""
    return next(size for size in (8, 4, 2, 1) if size <= register.size)


def _is_confined(manifest: Manifest, register: Register) -> bool:
    """Whether the IOMMU makes it safe, so that to write it is no breach."""
    result = review(manifest)
    safe, unsafe = ({f.register for f in side} for side in (result.confined, result.findings))
    return manifest.iommu and register.name in safe - unsafe


def _covers(extent: Extent, offset: int) -> bool:
    return 0 <= offset - extent.offset < extent.size


def _holds(manifest: Manifest, extent: Extent, register: Register) -> bool:
    """Whether a slice has the register's first byte, under whatever name or alias."""
    region = manifest.regions[extent.region]
    return extent.region == register.region and any(
        _covers(extent, offset) for offset in region.spellings(register.offset)
    )
