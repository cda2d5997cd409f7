# SPDX-License-Identifier: BSD-2-Clause
"""What makes a valid manifest unsafe, and the check that comes before every boot."""

import threading
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from capio.errors import HazardWarning
from capio.manifest.device import Hazard, Register, Stretch
from capio.manifest.model import Acceptance, Access, Manifest, Mapping, Slice
from capio.manifest.positions import Where
from capio.manifest.reading import ManifestError, Problem, printable, some

_DANGERS = {
    Hazard.RESET: "can reset the device",
    Hazard.DMA_ADDRESS: "can aim DMA at any memory",
    Hazard.DMA_LENGTH: "can make DMA reach past the owner's memory",
    Hazard.DMA_FORMAT: "changes how the device reads descriptors or commands",
    Hazard.INTERRUPTS: "changes interrupts",
    Hazard.CONFIGURATION: "changes the device for every owner",
    Hazard.READ_EFFECT: "has a side effect",
}
_CONFINED_BY_IOMMU = {Hazard.DMA_ADDRESS, Hazard.DMA_LENGTH}

_warned: set[str] = set()
_warning = threading.Lock()


class UnsafeManifestError(ManifestError):
    """A valid manifest grants a hazard that it does not accept."""


@dataclass(frozen=True)
class Finding:
    """A hazard that one slice gives to its role."""

    piece: Slice
    hazard: Hazard
    register: str
    """For bytes that the map does not know, their place."""
    aliased: bool
    detail: str = ""
    remedy: str = ""
    """A way to make it safe and keep the grant."""


@dataclass(frozen=True)
class Review:
    """All of a manifest's hazards, and what it says of them."""

    manifest: Manifest
    unaccepted: list[Finding]
    accepted: dict[Acceptance, list[Finding]]

    @property
    def findings(self) -> list[Finding]:
        return [*self.unaccepted, *(f for found in self.accepted.values() for f in found)]

    def problems(self) -> list[Problem]:
        """Why the manifest is unsafe: one for each table and hazard."""
        groups: dict[tuple[object, ...], list[Finding]] = defaultdict(list)
        for finding in self.unaccepted:
            piece = finding.piece
            table = piece.where, piece.piece_of or piece.name
            groups[table, finding.hazard, finding.detail].append(finding)
        return [_problem(found, self.manifest.mapping) for found in groups.values()]

    def warnings(self) -> list[Problem]:
        """What is accepted, and the acceptances that accept nothing."""
        said = []
        for acceptance, found in self.accepted.items():
            hazard, names = acceptance.hazard, [finding.register for finding in found]
            idle = [name for name in acceptance.registers if name not in names]
            if found:
                text = f"accepts {hazard} in {some(names)}: {acceptance.reason}"
                said.append(Problem(f"warning: {text}", acceptance.where))
            if idle or not found:
                scope = f" in {some(idle)}" if idle else ""
                cause = "it is not granted, or is accepted already"
                text = f"accepting {hazard}{scope} accepts nothing: {cause}; remove it"
                said.append(Problem(f"warning: {text}", acceptance.where))
        return said


def review(manifest: Manifest) -> Review:
    """Find the hazards that a manifest grants."""
    result = Review(manifest, [], {acceptance: [] for acceptance in manifest.accepted})
    takers: dict[tuple[Hazard, str | None], list[Finding]] = {}
    for acceptance, found in result.accepted.items():
        for register in acceptance.registers or (None,):
            takers.setdefault((acceptance.hazard, register), found)
    for finding in _findings(manifest):
        anywhere = takers.get((finding.hazard, None), result.unaccepted)
        takers.get((finding.hazard, finding.register), anywhere).append(finding)
    return result


def admit(manifest: Manifest) -> Manifest:
    """Return the manifest if it may boot, or raise UnsafeManifestError.

    A process is warned once of the hazards that a manifest accepts, however many guests it boots.
    """
    result = review(manifest)
    if result.unaccepted:
        raise UnsafeManifestError(manifest.path, *result.problems(), text=manifest.text)
    if hazards := ", ".join(dict.fromkeys(finding.hazard for finding in result.findings)):
        message = printable(f"manifest {manifest.name} is unsafe by choice: it accepts {hazards}")
        with _warning:
            if message not in _warned:
                warnings.warn(message, HazardWarning, stacklevel=2)
                _warned.add(message)
    return manifest


def effective(manifest: Manifest) -> list[Slice]:
    """The slices that grant something. With pages, the whole regions that stand for them."""
    granted = [piece for piece in manifest.slices if piece.access is not Access.KERNEL]
    if manifest.mapping is Mapping.PAGES:
        where: Where = ("mapping",)
        granted = [
            Slice(name, name, 0, manifest.regions[name].size, Access.RW, role=role, where=where)
            for role, name in dict.fromkeys((piece.role, piece.region) for piece in granted)
        ]
    return [*granted, *manifest.for_handlers().slices]


def _findings(manifest: Manifest) -> Iterator[Finding]:
    granted = effective(manifest)
    holders: dict[str, set[str]] = defaultdict(set)
    for piece in granted:
        if manifest.regions[piece.region].kind == "dma":
            holders[piece.region].add(piece.role)
    for piece in granted:
        for name, (stretch, aliased) in _touched(manifest, piece).items():
            if _is_handlers(piece) and stretch.register and stretch.register.acknowledges:
                continue
            for hazard in stretch.hazards:
                if piece.access is Access.RO and hazard not in {Hazard.READ_EFFECT, Hazard.UNKNOWN}:
                    continue
                if stretch.register is None or hazard not in _CONFINED_BY_IOMMU:
                    yield Finding(piece, hazard, name, aliased)
                elif escape := _escape(manifest, piece, stretch.register, hazard, holders):
                    yield Finding(piece, hazard, name, aliased, *escape)


def _is_handlers(piece: Slice) -> bool:
    return piece.handler is not Access.KERNEL


def _touched(manifest: Manifest, piece: Slice) -> dict[str, tuple[Stretch, bool]]:
    """What a slice acts on, by name, and whether it does so only through an alias."""
    region = manifest.regions[piece.region]
    # One entry's worth of an array has every field. What passes the entry's end wraps round.
    size = min(piece.size, region.entry_size)
    starts = {extent.offset % region.entry_size for extent in piece.extents()}
    found: dict[str, tuple[Stretch, bool]] = {}
    for start in sorted(starts):
        ranges = [*region.resolve(start, start + size), (0, start + size - region.entry_size)]
        for low, high in ranges:
            aliased = region.kind == "mmio" and not start <= low < start + size
            for stretch in manifest.device.stretches(region.name, low, high):
                name = stretch.name if stretch.register else f"{region.name}+{stretch.start:#x}"
                if name not in found or not aliased:
                    found[name] = stretch, aliased
    return found


def _escape(
    manifest: Manifest,
    piece: Slice,
    register: Register,
    hazard: Hazard,
    holders: dict[str, set[str]],
) -> tuple[str, str] | None:
    """How DMA that a driver programs gets out of its memory, and the remedy. None: it cannot."""

    def others(regions: Iterable[str]) -> str:
        return some(sorted({role for r in regions for role in holders[r]} - {piece.role}))

    if manifest.regions[piece.region].kind == "mmio":
        return "", ""
    neighbours = others(manifest.regions)
    if manifest.iommu and not neighbours:
        return None
    if hazard is Hazard.DMA_LENGTH and register.reach:
        arena = manifest.regions[register.reach.region]
        if sharers := others([arena.name]):
            return f"it runs on into what role {sharers} has of {arena.name}", ""
        needed = register.reach.bytes - arena.entry_size
        if arena.padding >= needed:
            return None
        return (
            f"a length can end {needed:,} bytes after {arena.name}, "
            f"which has {arena.padding:,} of padding",
            f"set padding = {needed:#x} in [region.{arena.name}]",
        )
    if manifest.iommu:
        return f"the IOMMU lets the device reach the memory of role {neighbours} too", ""
    return "", "set iommu = true" if manifest.device.iommu and not neighbours else ""


def _problem(found: list[Finding], mapping: Mapping) -> Problem:
    first = found[0]
    piece, hazard, names = first.piece, first.hazard, some(f.register for f in found)
    if hazard is Hazard.UNKNOWN:
        cause = f"it grants bytes that the map does not know, at {names}"
    else:
        verb = "reading" if hazard is Hazard.READ_EFFECT else "writing"
        route = ", through an alias," * all(finding.aliased for finding in found)
        cause = f"{verb} {names}{route} {_DANGERS[hazard]}"
    if first.detail:
        cause += f": {first.detail}"

    label = f"slice {piece.piece_of or piece.name}"
    if _is_handlers(piece):
        fix = "take it from the handler, which the driver writes"
    elif mapping is Mapping.PAGES:
        label, fix = f"region {piece.region}, mapped as pages", 'set mapping = "slices"'
    elif piece.piece_of:
        fix = f'add "{hazard}" to its except'
    elif hazard is Hazard.UNKNOWN:
        fix = "grant only the map's registers"
    elif hazard is Hazard.READ_EFFECT:
        fix = "leave it to the kernel"
    else:
        fix = 'make it "ro" or "kernel"'
    accept = f'add an [[accept]] with hazard = "{hazard}" and a reason'
    return Problem(f"{label}: unsafe: {cause}; {first.remedy or fix}, or {accept}", piece.where)
