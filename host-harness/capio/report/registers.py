# SPDX-License-Identifier: BSD-2-Clause
"""A device's registers as a map: what a manifest grants, and what the runs did to each."""

from collections import defaultdict
from dataclasses import dataclass, field

from capio.manifest import Access, Manifest, Region, Register, effective
from capio.manifest.drawing import PAGE_SIZE
from capio.manifest.places import touched
from capio.report import evidence
from capio.report.cases import Case
from capio.report.summary import Summary
from capio.results import Outcome
from capio.text import counted

# These try everything, so they would colour the whole map alike.
_BROAD = ("attack/sweep", "attack/hazards", "stress/fuzz")
_OF_ATTACKS = {Outcome.BLOCKED, Outcome.REFUSED, Outcome.CONTAINED, Outcome.BREACHED}


@dataclass
class Tile:
    """A register, or with None all the bytes of a region that have no name."""

    register: Register | None
    name: str = "unnamed"
    access: Access = Access.KERNEL
    """The most that any role has to any of its bytes."""
    reads: int = 0
    writes: int = 0
    blocked: int = 0
    swept: int = 0
    """Blocked accesses by the scenarios that try everything."""
    refused: int = 0
    """Attacks on it that the kernel refused."""
    breached: bool = False
    """Whether an attack reached it, or got through by its grant."""
    stray_dma: int = 0
    stopped_dma: int = 0
    cases: list[Case] = field(default_factory=list)

    @property
    def notable(self) -> bool:
        return self.access is not Access.KERNEL or bool(self.cases)

    @property
    def mark(self) -> str:
        """The worst that happened to it, as a class of the page."""
        marks = {
            "reached dma": self.stray_dma,
            "reached": self.breached,
            "hit dma": self.stopped_dma,
            "hit": self.blocked,
            "denied": self.refused,
            "swept": self.swept,
        }
        return next((mark for mark, count in marks.items() if count), "")

    @property
    def story(self) -> str:
        """What happened to it, in words."""
        told = {
            "breached": self.breached,
            counted(self.stray_dma, "stray transfer") + " by DMA": self.stray_dma,
            counted(self.stopped_dma, "transfer") + " stopped by the IOMMU": self.stopped_dma,
            counted(self.reads, "read"): self.reads,
            counted(self.writes, "write"): self.writes,
            f"{self.blocked + self.swept:,} blocked": self.blocked + self.swept,
            f"{self.refused:,} refused": self.refused,
        }
        return ", ".join(words for words, count in told.items() if count)

    def note(self, case: Case) -> None:
        if case not in self.cases:
            self.cases.append(case)


@dataclass(frozen=True)
class Area:
    """A region, and its tiles by register."""

    region: Region
    tiles: dict[str | None, Tile]

    @property
    def rows(self) -> dict[int | None, list[Tile]]:
        """The tiles by page. The unnamed one is there only if it has something to show."""
        found: dict[int | None, list[Tile]] = defaultdict(list)
        for tile in self.tiles.values():
            if tile.register:
                found[tile.register.offset // PAGE_SIZE * PAGE_SIZE].append(tile)
            elif tile.notable:
                found[None].append(tile)
        return found


@dataclass(frozen=True)
class Map:
    """All runs under one manifest, the controls apart from the rest."""

    manifest: Manifest
    label: str
    controls: bool
    areas: dict[str, Area]
    cases: list[Case] = field(default_factory=list)
    elsewhere: Tile = field(default_factory=lambda: Tile(None, "other memory"))
    """What DMA was aimed at outside the device's regions."""

    @property
    def tiles(self) -> list[Tile]:
        """Those of registers."""
        return [t for area in self.areas.values() for t in area.tiles.values() if t.register]

    @property
    def notable(self) -> list[Tile]:
        every = (tile for area in self.areas.values() for tile in area.tiles.values())
        return [tile for tile in (*every, self.elsewhere) if tile.notable]

    @property
    def breaches(self) -> list[Case]:
        return [case for case in self.cases if case.outcome is Outcome.BREACHED]

    @property
    def unplaced(self) -> list[Case]:
        """The breaches that no tile shows."""
        shown = {c for tile in self.notable if tile.mark.startswith("reached") for c in tile.cases}
        return [case for case in self.breaches if case not in shown]

    @property
    def anonymous(self) -> bool:
        """Whether an emulator could not tell a process's accesses from the kernel's."""
        return any(case.part.document.emulator.unavailable for case in self.cases)

    def tile(self, region: str | None, register: str | None) -> Tile | None:
        """None if the device has no such region."""
        if (area := self.areas.get(region or "")) is None:
            return None
        return area.tiles.get(register and register.partition("[")[0], area.tiles[None])


def maps(summary: Summary) -> list[Map]:
    """One for each manifest, those that were breached first, and the controls' last.

    A run with a defence switched off says nothing of its manifest.
    """
    found: dict[tuple[bool, str, str], Map] = {}
    for case in summary.cases:
        weakened = case.entry.control and not case.entry.control.is_only_a_manifest
        if case.outcome is not Outcome.SKIPPED and not weakened and (manifest := case.manifest):
            label = summary.label(case.policy)
            if (key := (case.is_control, label, manifest.text)) not in found:
                found[key] = Map(manifest, label, case.is_control, _granted(manifest))
            found[key].cases.append(case)
            _record_accesses(found[key], case)
            _record_verdict(found[key], case)
    return sorted(found.values(), key=lambda one: (one.controls, not one.breaches))


def _granted(manifest: Manifest) -> dict[str, Area]:
    areas = {}
    for name, region in manifest.regions.items():
        registers = (stretch.register for stretch in manifest.device.stretches(name))
        tiles: dict[str | None, Tile] = {r.name: Tile(r, r.name) for r in registers if r}
        areas[name] = Area(region, tiles | {None: Tile(None, f"{name}, unnamed")})
    for piece in sorted(effective(manifest), key=lambda piece: piece.access is Access.RW):
        for stretch, *_ in touched(manifest, piece).values():
            named = stretch.register.name if stretch.register else None
            areas[piece.region].tiles[named].access = piece.access
    return areas


def _record_accesses(found: Map, case: Case) -> None:
    """The faults of a workload, as after a revocation, are no attacks."""
    seen, is_attack = case.seen, case.outcome in _OF_ATTACKS
    for place in {*seen.reads, *seen.writes, *seen.blocked}:
        if place[0] != found.manifest.device.name or (tile := found.tile(*place[1:])) is None:
            continue
        reads, writes = seen.reads[place], seen.writes[place]
        blocked = seen.blocked[place] * is_attack
        beyond = (reads and tile.access is Access.KERNEL) or (writes and tile.access != Access.RW)
        if case.name in _BROAD and not beyond:
            tile.swept += blocked
        elif reads or writes or blocked:
            tile.reads += reads
            tile.writes += writes
            tile.blocked += blocked
            tile.breached |= bool(beyond) and case.outcome is Outcome.BREACHED
            tile.note(case)


def _record_verdict(found: Map, case: Case) -> None:
    attempt, breached = evidence.attempt(case), case.outcome is Outcome.BREACHED
    aimed_at = found.tile(attempt.region, attempt.register) if attempt else None
    if aimed_at and case.outcome is Outcome.REFUSED:
        aimed_at.refused += 1
        aimed_at.note(case)
    blamed = (found.tile(cause.region, cause.register) for cause in case.entry.causes)
    for tile in filter(None, (aimed_at, *blamed) if breached else ()):
        tile.breached = True
        tile.note(case)

    for stray in evidence.strays(case):
        tile = found.tile(stray.region, stray.register) or found.elsewhere
        tile.stray_dma += 1
        tile.note(case)
    stopped = [one for one in case.seen.examples.values() if one.event.fault == "iommu"]
    if stopped and case.outcome in _OF_ATTACKS:
        start = evidence.origin(case, stopped[0])
        tile = (start and found.tile(start.region, start.register)) or found.elsewhere
        tile.stopped_dma += case.seen.stopped_dma
        tile.note(case)
