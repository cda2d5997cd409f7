# SPDX-License-Identifier: BSD-2-Clause
"""Draws what a manifest's slices give, beside what pages would give with them."""

import itertools
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from capio.manifest.device import MMIO_WORD, Hazard, Region
from capio.manifest.dma import dma_grants
from capio.manifest.model import Access, Extent, Manifest, Mapping
from capio.manifest.reading import some
from capio.manifest.safety import review

PAGE_SIZE = 4096
_WIDTH = 80
_CELLS = 32
_GAP, _WITHHELD, _HAZARD, _READ, _WRITE = _MARKS = b".-!RW"
"""In rising order: a cell of several bytes shows its highest."""
_LEGEND = "W read-write   R read-only   ! withheld hazard   - withheld   . no register"


class Exposure(NamedTuple):
    """Bytes of a region that a role gets."""

    by_slices: int
    by_pages: int
    """Of the fewest pages that hold those slices, as far as the region goes."""


def exposure(manifest: Manifest, role: str) -> dict[str, Exposure]:
    """For each region in which the role has a slice."""
    granted, found = manifest.granted(role), {}
    for region in manifest.regions.values():
        if extents := [extent for extent in granted if extent.region == region.name]:
            paged = sum(min(PAGE_SIZE, region.size - page) for page in _pages(extents))
            found[region.name] = Exposure(sum(extent.size for extent in extents), paged)
    return found


def lines(manifest: Manifest) -> Iterator[str]:
    """The whole picture, for 80 columns."""
    iommu = ", behind an IOMMU" * manifest.iommu
    yield f"Manifest {manifest.name}, for device {manifest.device.name}{iommu}"
    if manifest.mapping is Mapping.PAGES:
        yield "It maps pages: each region below is whole and writable, whatever its slices say."
    by_dma = dma_grants(manifest)
    for role in manifest.roles:
        yield from ("", f"Role {role}", *_grants(manifest, role))
        if regions := [piece.region for piece in by_dma if piece.role == role]:
            reach = ", ".join(regions) if manifest.iommu else "all memory"
            yield from _hanging("  By DMA it can also write ", reach)
    handlers = manifest.for_handlers()
    for role in handlers.roles:
        yield from ("", f"Interrupt handler {role}", *_grants(handlers, role))

    yield from ("", _LEGEND)
    granted = [extent for role in manifest.roles for extent in manifest.granted(role)]
    for region in manifest.regions.values():
        extents = [extent for extent in granted if extent.region == region.name]
        if extents and region.kind == "mmio":
            yield from ("", *_bar(manifest, region, extents))
        elif extents and len(list(manifest.device.stretches(region.name))) > 1:
            yield from ("", *_descriptor(manifest, region, extents))
    for role in manifest.roles:
        if found := exposure(manifest, role):
            yield from ("", *_totals(role, found))


def _pages(extents: list[Extent]) -> set[int]:
    return {
        page
        for extent in extents
        for page in range(
            extent.offset // PAGE_SIZE * PAGE_SIZE, extent.offset + extent.size, PAGE_SIZE
        )
    }


def _grants(manifest: Manifest, role: str) -> Iterator[str]:
    hazards: dict[str, list[str]] = defaultdict(list)
    for finding in review(manifest).findings:
        if finding.piece.role == role:
            hazards[finding.piece.name].append(finding.hazard)
    rows = [("Slice", "Place", "Bytes", "Access", "What it is")]
    for piece in (piece for piece in manifest.slices if piece.role == role):
        first = manifest.device.name_at(piece.region, piece.offset) or ""
        register = manifest.device.registers.get(first.partition("[")[0])
        meaning = register.summary if register else "not in the map"
        if piece.name in hazards:
            meaning = f"HAZARD: {some(hazards[piece.name], len(Hazard))}"
        size = f"{piece.count:,} x " * (piece.count > 1) + f"{piece.size:,}"
        rows.append((piece.name, f"{piece.region}+{piece.offset:#x}", size, piece.access, meaning))
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    for name, place, size, access, meaning in rows:
        head = f"  {name:{widths[0]}}  {place:{widths[1]}}  {size:>{widths[2]}}  {access:6}  "
        yield from _hanging(head, meaning)


def _hanging(head: str, text: str, margin: str = "") -> list[str]:
    indent = margin.ljust(len(head))
    width = max(_WIDTH, len(head) + 16)
    wrapped = textwrap.wrap(
        text, width, initial_indent=head, subsequent_indent=indent, break_on_hyphens=False
    )
    return wrapped or [head.rstrip()]


def _marks(manifest: Manifest, region: Region, extents: list[Extent]) -> bytearray:
    """A mark for each byte of a BAR, or of an entry: the most that any entry grants."""
    marks = bytearray([_GAP]) * region.entry_size
    for start, end, register in manifest.device.stretches(region.name):
        if register:
            marks[start:end] = bytes([_HAZARD if register.hazards else _WITHHELD]) * (end - start)
    for alias in region.aliases:
        marks[alias.offset : alias.offset + alias.size] = marks[alias.target :][: alias.size]
    for access, mark in (Access.RO, _READ), (Access.RW, _WRITE):
        shapes = {(e.offset % len(marks), e.size) for e in extents if e.access is access}
        for offset, size in shapes:
            for byte in range(offset, offset + min(size, len(marks))):
                marks[byte % len(marks)] = mark
    return marks


def _rule(title: str) -> str:
    return f"  +-- {title} ".ljust(_WIDTH - 2, "-")


def _bar(manifest: Manifest, region: Region, extents: list[Extent]) -> Iterator[str]:
    yield f"{region.name}: {region.size:,} bytes, drawn at a dword a character, less empty rows"
    marks, used = _marks(manifest, region, extents), _pages(extents)
    pages = range(0, region.size, PAGE_SIZE)
    for mapped, group in itertools.groupby(pages, key=used.__contains__):
        run = list(group)
        if not mapped:
            span = (
                f"page {run[0]:#07x}" if len(run) == 1 else f"{len(run)} pages from {run[0]:#07x}"
            )
            yield _rule(f"{span}: nothing granted")
        for page in run if mapped else ():
            yield _rule(f"page {page:#07x}")
            yield from _page(manifest, region, extents, marks, page)
    yield _rule(f"end {region.size:#07x}")


def _page(
    manifest: Manifest, region: Region, extents: list[Extent], marks: bytearray, page: int
) -> Iterator[str]:
    def name(offset: int) -> str:
        return (manifest.device.name_at(region.name, offset) or "").partition("[")[0]

    end, step = min(page + PAGE_SIZE, region.size), _CELLS * MMIO_WORD
    for row in range(page, end, step):
        offsets = range(row, min(row + step, end), MMIO_WORD)
        cells = bytes(marks[offset] for offset in offsets)
        if set(cells) != {_GAP}:
            here = [e for e in extents if e.offset < row + step and row < e.offset + e.size]
            roles = len(manifest.roles) > 1
            label = some((e.name + f"/{e.role}" * roles for e in here), 6)
            yield from _hanging(f"  | {row:#07x} {cells.decode():{_CELLS}}  ", label, "  |")

    extra: dict[Hazard, list[str]] = defaultdict(list)
    for offset in range(page, end, MMIO_WORD):
        if marks[offset] in (_HAZARD, _READ) and name(offset):
            for hazard in manifest.device.registers[name(offset)].hazards:
                extra[hazard].append(name(offset))
    if extra:
        yield "  | A writable page would also give:"
    for hazard in (hazard for hazard in Hazard if hazard in extra):
        yield from _hanging(f"  |   {hazard:14} ", some(extra[hazard]), "  |")


def _descriptor(manifest: Manifest, region: Region, extents: list[Extent]) -> Iterator[str]:
    scale = -(-region.entry_size // _CELLS)
    unit = "a byte" if scale == 1 else f"{scale} bytes"
    entries = "1 entry" if region.entries == 1 else f"{region.entries:,} entries"
    shape = f"{entries} of {region.entry_size} bytes"
    yield f"{region.name}: {shape}, drawn at {unit} a character"
    last = min(region.entries, max(1, PAGE_SIZE // region.entry_size)) - 1
    yield _rule(f"page 0x00000: entries 0 to {last}, the most that any grants")
    marks = _marks(manifest, region, extents)
    for stretch in manifest.device.stretches(region.name):
        start, end, _ = stretch
        parts = (marks[max(at, start) : min(at + scale, end)] for at in range(0, len(marks), scale))
        cells = "".join(chr(max(part, key=_MARKS.index)) if part else " " for part in parts)
        span = f"{start}" + f"-{end - 1}" * (end - start > 1)
        hazards = f" ({', '.join(stretch.hazards)})" if stretch.register and stretch.hazards else ""
        yield from _hanging(f"  | {span:>7} [{cells}]  ", stretch.name + hazards, "  |")
    if more := (region.size - 1) // PAGE_SIZE:
        yield _rule(f"page {PAGE_SIZE:#07x}: and so on, for {more:,} more")
    yield _rule(f"end {region.size:#07x}")


def _totals(role: str, found: dict[str, Exposure]) -> Iterator[str]:
    title = f"Bytes exposed to {role}"
    width = max(len(title), *(len(name) + 2 for name in found))
    yield f"{title:{width}}  {'by slices':>10}  {'by pages':>10}"
    total = Exposure(*map(sum, zip(*found.values(), strict=True)))
    for name, (sliced, paged) in [*found.items(), ("in all", total)]:
        yield f"  {name:{width - 2}}  {sliced:10,}  {paged:10,}  {paged / sliced:8,.1f} x"
