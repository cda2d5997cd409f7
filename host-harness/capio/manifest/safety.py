# SPDX-License-Identifier: BSD-2-Clause
"""What makes a valid manifest unsafe, and the check that comes before every boot."""

import threading
import warnings
import weakref
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from capio.errors import HazardWarning
from capio.manifest import dma, queues
from capio.manifest.device import DMA_HAZARDS, Hazard
from capio.manifest.model import Acceptance, Access, Manifest, Mapping, Slice
from capio.manifest.places import effective, touched
from capio.manifest.reading import ManifestError, Problem, printable, some

_DANGERS = {
    Hazard.RESET: "can reset the device",
    Hazard.DMA_ADDRESS: "can aim DMA at any memory",
    Hazard.DMA_LENGTH: "can make DMA reach past the owner's memory",
    Hazard.DMA_FORMAT: "changes how the device reads descriptors or commands",
    Hazard.INTERRUPTS: "changes interrupts",
    Hazard.CONFIGURATION: "changes the device for every owner",
    Hazard.READ_EFFECT: "has a side effect",
    Hazard.SHARED_QUEUE: "can disturb another role",
    Hazard.SHARED_MEMORY: "shows another role's data",
}

_warned: set[str] = set()
_known: dict[int, list[tuple["Finding", bool]]] = {}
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
    offset: int = 0
    """Of a byte in the slice's region that has the hazard, as the slice has it."""
    reach: float = 0
    """How many bytes DMA can go past the rings and buffers. Infinite if nothing bounds it."""
    by_dma: bool = False
    """Whether the role has no slice of the field, but can have the device write it."""


@dataclass(frozen=True)
class Review:
    """All of a manifest's hazards, and what it says of them."""

    manifest: Manifest
    unaccepted: list[Finding]
    accepted: dict[Acceptance, list[Finding]]
    confined: list[Finding] = field(default_factory=list)
    """Granted, and made safe by padding, the IOMMU or `acknowledges`."""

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
    for finding, safe in _remembered(manifest):
        anywhere = takers.get((finding.hazard, None), result.unaccepted)
        taker = takers.get((finding.hazard, finding.register), anywhere)
        (result.confined if safe else taker).append(finding)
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


def _remembered(manifest: Manifest) -> list[tuple[Finding, bool]]:
    """A run asks several times for each scenario. A manifest never changes, but has no hash."""
    if (found := _known.get(id(manifest))) is None:
        found = _known[id(manifest)] = list(_findings(manifest))
        weakref.finalize(manifest, _known.pop, id(manifest), None)
    return found


def _findings(manifest: Manifest) -> Iterator[tuple[Finding, bool]]:
    """Each hazard that is granted, and whether something makes it safe."""
    confinement, aims_safely = dma.Confinement(manifest), dict[str, bool]()
    direct: set[tuple[str, str]] = set()
    for piece in effective(manifest):
        for finding, safe in _of_slice(manifest, piece, confinement):
            yield finding, safe
            if piece.access is Access.RW:
                direct.add((piece.role, finding.register))
            if finding.hazard is Hazard.DMA_ADDRESS:
                aims_safely[piece.role] = safe and aims_safely.get(piece.role, True)

    # An address that is not safe is a finding already, and all that follows from it is part of it.
    for piece in dma.dma_grants(manifest) if any(aims_safely.values()) else ():
        for finding, safe in _of_slice(manifest, piece, confinement):
            needs_cpu = finding.hazard is Hazard.READ_EFFECT
            news = (piece.role, finding.register) not in direct
            if aims_safely[piece.role] and news and not needs_cpu:
                yield replace(finding, by_dma=True), safe

    for piece, name, touch, whose in queues.intrusions(manifest):
        hazards = [Hazard.SHARED_QUEUE] * (piece.access is Access.RW)
        hazards += [Hazard.SHARED_MEMORY] * (manifest.regions[piece.region].kind == "dma")
        for hazard in hazards:
            yield Finding(piece, hazard, name, touch.aliased, whose, offset=touch.offset), False


def _of_slice(
    manifest: Manifest, piece: Slice, confinement: dma.Confinement
) -> Iterator[tuple[Finding, bool]]:
    for name, (stretch, offset, aliased) in touched(manifest, piece).items():
        register = stretch.register
        for hazard in stretch.hazards:
            if piece.access is Access.RO and hazard.access == "write":
                continue
            finding = Finding(piece, hazard, name, aliased, offset=offset)
            if register and register.acknowledges and _is_handlers(piece):
                yield finding, True
            elif register is None or hazard not in DMA_HAZARDS:
                yield finding, False
            elif escape := confinement.escape(piece.role, register, hazard):
                yield replace(finding, **escape._asdict()), False
            else:
                yield finding, True


def _is_handlers(piece: Slice) -> bool:
    return piece.handler is not Access.KERNEL


def _problem(found: list[Finding], mapping: Mapping) -> Problem:
    first = found[0]
    piece, hazard, names = first.piece, first.hazard, some(f.register for f in found)
    if hazard is Hazard.UNKNOWN:
        cause = f"it grants bytes that the map does not know, at {names}"
    else:
        verb = "reading" if hazard.access == "read" else "writing"
        route = ", through an alias," * all(finding.aliased for finding in found)
        cause = f"{verb} {names}{route} {_DANGERS[hazard]}"
    if first.by_dma:
        cause = f"it lets the device write all of {piece.region}, and {cause}"
    if first.detail:
        cause += f": {first.detail}"

    label = f"slice {piece.piece_of or piece.name}"
    if _is_handlers(piece):
        fix = "take it from the handler, which the driver writes"
    elif mapping is Mapping.PAGES:
        label, fix = f"region {piece.region}, mapped as pages", 'set mapping = "slices"'
    elif hazard in (Hazard.SHARED_QUEUE, Hazard.SHARED_MEMORY):
        fix = "give each queue to one role"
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
