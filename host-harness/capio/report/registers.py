# SPDX-License-Identifier: BSD-2-Clause
"""A device's registers as a map: what a manifest grants, and what the runs did to each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from capio import manifest as manifests
from capio.manifest import Access, Manifest, Region, Register, effective, loader
from capio.manifest.drawing import PAGE_SIZE
from capio.report.activity import Activity
from capio.report.folder import MANIFEST_FILE
from capio.report.summary import Case, counted
from capio.scenarios import Outcome

# These try everything, so they would colour the whole map alike.
_BROAD = ("attack/sweep", "stress/fuzz")


@dataclass
class Tile:
    """A register, or with None all the bytes of a region that have no name."""

    register: Register | None
    access: Access = Access.KERNEL
    """The most that any role has to any of its bytes."""
    reads: int = 0
    writes: int = 0
    blocked: int = 0
    swept: int = 0
    """Blocked accesses by the scenarios that try everything."""
    breached: bool = False
    cases: list[Case] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.register.name if self.register else "unnamed"

    @property
    def notable(self) -> bool:
        return self.access is not Access.KERNEL or bool(self.cases)

    @property
    def story(self) -> str:
        """What happened to it, in words."""
        told = ["breached"] * self.breached
        told += [counted(self.reads, "read")] * bool(self.reads)
        told += [counted(self.writes, "write")] * bool(self.writes)
        if self.blocked + self.swept:
            told.append(f"{self.blocked + self.swept:,} blocked")
        return ", ".join(told)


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
    controls: bool
    areas: dict[str, Area]
    cases: list[Case]
    anonymous: bool

    @property
    def tiles(self) -> list[Tile]:
        """Those of registers."""
        return [t for area in self.areas.values() for t in area.tiles.values() if t.register]

    @property
    def notable(self) -> list[tuple[Region, Tile]]:
        return [(a.region, t) for a in self.areas.values() for t in a.tiles.values() if t.notable]


def manifest_of(case: Case) -> Manifest | None:
    """The copy in its folder, since the original may have changed. A control's is shipped."""
    try:
        if copy := case.file(MANIFEST_FILE):
            return _parsed(copy.read_text(), case.manifest)
        if case.is_control and case.manifest in manifests.shipped():
            return _shipped(case.manifest)
    except (OSError, UnicodeError, manifests.ManifestError):
        pass
    return None


@lru_cache(maxsize=32)
def _parsed(text: str, name: str) -> Manifest:
    return loader.from_text(text, Path(f"{name}.toml"))


_shipped = lru_cache(maxsize=32)(manifests.load)


def maps(seen: Mapping[Case, Activity]) -> Iterator[Map]:
    """One for each manifest. A run with a defence switched off says nothing of its manifest."""
    groups: dict[tuple[bool, str, str], tuple[Manifest, list[Case]]] = {}
    for case in sorted(seen, key=lambda case: case.is_control):
        weakened = case.entry.control and case.entry.control.defences_off
        tells = case.entry.outcome is not Outcome.SKIPPED and not weakened
        if tells and (manifest := manifest_of(case)):
            key = case.is_control, case.manifest, manifest.text
            groups.setdefault(key, (manifest, []))[1].append(case)
    for (controls, *_), (manifest, cases) in groups.items():
        areas = _granted(manifest)
        for case in cases:
            _record(areas, manifest.device.name, case, seen[case])
        yield Map(manifest, controls, areas, cases, any(seen[case].anonymous for case in cases))


def _granted(manifest: Manifest) -> dict[str, Area]:
    device, areas = manifest.device, {}
    for name, region in manifest.regions.items():
        registers = (stretch.register for stretch in device.stretches(name))
        tiles: dict[str | None, Tile] = {r.name: Tile(r) for r in registers if r}
        areas[name] = Area(region, tiles | {None: Tile(None)})
    for piece in sorted(effective(manifest), key=lambda piece: piece.access is Access.RW):
        area = areas[piece.region]
        for start, end in _spans(area.region, {(e.offset, e.size) for e in piece.extents()}):
            for stretch in device.stretches(piece.region, start, end):
                named = stretch.register.name if stretch.register else None
                area.tiles[named].access = piece.access
    return areas


def _spans(region: Region, extents: set[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """The bytes of a BAR, or of any one entry, that some extents cover."""
    entry = region.entry_size
    for start, size in {(offset % entry, min(size, entry)) for offset, size in extents}:
        yield from region.resolve(start, min(start + size, entry))
        if start + size > entry:
            yield 0, start + size - entry


def _record(areas: dict[str, Area], device: str, case: Case, seen: Activity) -> None:
    broad = case.name in _BROAD
    for place in {*seen.reads, *seen.writes, *seen.blocked}:
        if place[0] != device or (area := areas.get(place[1] or "")) is None:
            continue
        tile = area.tiles.get(place[2], area.tiles[None])
        reads, writes, blocked = seen.reads[place], seen.writes[place], seen.blocked[place]
        beyond = (reads and tile.access is Access.KERNEL) or (writes and tile.access != Access.RW)
        if broad and not beyond:
            tile.swept += blocked
            continue
        tile.reads += reads
        tile.writes += writes
        tile.blocked += blocked
        tile.breached |= bool(beyond)
        tile.cases.append(case)

    match case.entry.outcome, case.entry.evidence:
        case Outcome.BREACHED, {"attempt": {"region": str(region), "register": str(register)}}:
            if region in areas and (hit := areas[region].tiles.get(register.partition("[")[0])):
                hit.breached = True
                hit.cases += [case] * (case not in hit.cases)
