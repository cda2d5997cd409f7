# SPDX-License-Identifier: BSD-2-Clause
"""What makes a manifest invalid. The kernel checks the same in guest/slicer/core/validate.c."""

from collections.abc import Iterator
from typing import NamedTuple

from capio.manifest.device import MMIO_WORD, Region
from capio.manifest.model import Access, Extent, Manifest, Slice
from capio.manifest.reading import Problem, unknown

MAX_SLICES = 65_536
MAX_ROLES = 32
MAX_HANDLER_SLICES = 5
MAX_DMA_SIZE = 4 << 20
_ALWAYS_EXACT_BELOW = 1 << 14


def bounds_alignment(size: int) -> int:
    """Return what the base and size of a Morello capability must be multiples of to be exact."""
    if size < _ALWAYS_EXACT_BELOW:
        return 1
    return 8 << (size >> 15).bit_length()


def problems(manifest: Manifest) -> list[Problem]:
    """Return all that the first failing check finds. Each check relies on those before it."""
    for check in (_check_regions, _check_limits, _check_slices, _check_names, _check_overlaps):
        if found := list(check(manifest)):
            return found
    return [*_check_handlers(manifest), *_check_iommu(manifest), *_check_users(manifest)]


def _about(piece: Slice, cause: str, *key: str) -> Problem:
    return Problem(f"slice {piece.name}: {cause}", piece.where + key)


def _check_regions(manifest: Manifest) -> Iterator[Problem]:
    for region in manifest.regions.values():
        if region.kind == "dma" and (cause := _region_problem(region, manifest)):
            yield Problem(f"region {region.name}: {cause}", ("region", region.name))


def _region_problem(region: Region, manifest: Manifest) -> str | None:
    if region.entries == 0:
        return "it needs at least one entry; raise entries"
    if region.entries % region.entries_multiple_of:
        return (
            f"the number of entries must be a multiple of {region.entries_multiple_of}, "
            f"or the device cuts it short; {region.entries} is not, so round it up"
        )
    if region.size + region.padding > MAX_DMA_SIZE:
        return (
            f"{region.size + region.padding:,} bytes with its padding "
            f"is more than the limit of {MAX_DMA_SIZE:,}; lower entries or padding"
        )
    if region.entries_at_least:
        other = manifest.regions[region.entries_at_least]
        if region.entries < other.entries:
            return (
                f"it needs an entry for each of the {other.entries} of {other.name}, "
                f"and has {region.entries}; set entries = {other.entries} in [region.{region.name}]"
            )
    return None


def _check_limits(manifest: Manifest) -> Iterator[Problem]:
    total = 0
    for piece in manifest.slices:
        total += piece.count
        if total > MAX_SLICES:
            yield _about(
                piece,
                f"count {piece.count:,} takes the manifest past the limit of {MAX_SLICES:,} "
                "slices; lower it, or grant fewer and larger slices",
            )
            break
    if len(manifest.roles) > MAX_ROLES:
        role = manifest.roles[MAX_ROLES]
        cause = (
            f"{role} makes {MAX_ROLES + 1} roles, more than the limit of {MAX_ROLES}; merge some"
        )
        yield _about(next(s for s in manifest.slices if s.role == role), cause, "role")


def _check_slices(manifest: Manifest) -> Iterator[Problem]:
    for piece in manifest.slices:
        if piece.region not in manifest.regions:
            yield _about(piece, unknown("region", piece.region, manifest.regions), "region")
        elif cause := _slice_problem(piece, manifest.regions[piece.region]):
            yield _about(piece, cause)


def _slice_problem(piece: Slice, region: Region) -> str | None:
    if piece.size == 0:
        return "size is zero; give its size in bytes, or remove the slice"
    if piece.count == 0:
        return "count is zero; give 1 or more, or remove the slice"
    if piece.count > 1 and piece.stride < piece.size:
        return (
            f"its repetitions overlap: count {piece.count} needs a stride "
            f"of at least the size, {piece.size}; raise stride"
        )
    end = piece.offset + (piece.count - 1) * piece.stride + piece.size
    if end > region.size:
        return (
            f"it ends at {end:#x}, outside region {region.name}, which has {region.size:#x} "
            "bytes; lower its offset, size or count"
        )

    shape = {"offset": piece.offset, "size": piece.size, "stride": piece.stride}

    def misaligned(unit: int) -> str:
        return ", ".join(f"{key} {value:#x}" for key, value in shape.items() if value % unit)

    if region.kind == "mmio" and (wrong := misaligned(MMIO_WORD)):
        return (
            f"a slice of {region.name} must be whole aligned dwords, since a narrower write "
            f"replaces the whole register; not a multiple of {MMIO_WORD}: {wrong}; "
            "grant whole registers"
        )
    unit = bounds_alignment(piece.size)
    if wrong := misaligned(unit):
        return (
            f"not exactly representable: a capability of {piece.size:,} bytes "
            f"would be rounded outward; not a multiple of {unit}: {wrong}; "
            f"align it, or cut it into slices of less than {_ALWAYS_EXACT_BELOW:,} bytes"
        )
    return None


class _Span(NamedTuple):
    """Bytes that an extent reaches once aliases are resolved."""

    start: int
    end: int
    extent: Extent
    piece: Slice

    @property
    def label(self) -> str:
        return self.piece.name + f"[{self.extent.index}]" * (self.piece.count > 1)

    @property
    def aliased(self) -> bool:
        return not self.extent.offset <= self.start < self.extent.offset + self.extent.size


def _check_overlaps(manifest: Manifest) -> Iterator[Problem]:
    for region in manifest.regions.values():
        spans = [
            _Span(start, end, extent, piece)
            for piece in manifest.slices
            if piece.region == region.name
            for extent in piece.extents()
            for start, end in region.resolve(extent.offset, extent.offset + extent.size)
        ]
        if clash := _first_clash(spans):
            first, second = clash
            register = manifest.device.name_at(region.name, second.start)
            aliased = first.aliased or second.aliased or first.extent == second.extent
            ranged = first.piece.piece_of or second.piece.piece_of
            fix = f"name it in the 'except' of {ranged}" if ranged else "grant those bytes once"
            yield Problem(
                f"slice {second.label}: it overlaps slice {first.label} "
                f"at {region.name}+{second.start:#x}"
                + (f" ({register})" if register else "")
                + (", through an alias" if aliased else "")
                + f"; {fix}",
                max(first.piece.where, second.piece.where),
            )


def _first_clash(spans: list[_Span]) -> tuple[_Span, _Span] | None:
    open_spans: list[_Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        open_spans = [other for other in open_spans if other.end > span.start]
        for other in open_spans:
            if not _may_share(other.extent, span.extent):
                return other, span
        open_spans.append(span)
    return None


def _may_share(one: Extent, other: Extent) -> bool:
    return one.role != other.role and one.access is other.access is Access.RO


def _check_names(manifest: Manifest) -> Iterator[Problem]:
    seen = set()
    for piece in manifest.slices:
        if (piece.role, piece.name) in seen:
            yield _about(
                piece, f"duplicate name in role {piece.role}; rename or remove one", "name"
            )
        seen.add((piece.role, piece.name))


def _check_handlers(manifest: Manifest) -> Iterator[Problem]:
    pieces = [piece for piece in manifest.slices if piece.handler is not Access.KERNEL]
    for number, piece in enumerate(pieces):
        if not manifest.device.has_interrupt:
            cause = f"the stub of {manifest.device.name} offers no interrupt; remove handler, "
            cause += "or mark the register that `acknowledges` in the map"
        elif piece.access is not Access.KERNEL:
            cause = 'a handler has its slices alone; set access = "kernel", or remove handler'
        elif manifest.regions[piece.region].kind != "mmio":
            cause = f"a handler gets only registers, and {piece.region} is memory; remove handler"
        elif piece.count > 1:
            cause = "a handler gets one capability for each slice; raise size in place of count"
        elif number == MAX_HANDLER_SLICES:
            cause = f"handlers get at most {MAX_HANDLER_SLICES} slices; merge or remove some"
        else:
            continue
        yield _about(piece, cause, "handler")


def _check_iommu(manifest: Manifest) -> Iterator[Problem]:
    if manifest.iommu and not manifest.device.iommu:
        cause = f"the stub of {manifest.device.name} cannot use an IOMMU; remove this key, "
        cause += "or give the map iommu = true too"
        yield Problem(f"iommu: {cause}", ("iommu",))
        return
    writers = [piece for piece in manifest.slices if piece.access is Access.RW]
    rival = next((piece for piece in writers if piece.role != writers[0].role), None)
    if manifest.iommu and rival:
        yield _about(
            rival,
            f"roles {writers[0].role} and {rival.role} could reach each other "
            "by DMA, since the IOMMU gives the device one address space; let only one role write, "
            "or drop `iommu` and keep the addresses in the kernel",
            "role",
        )


def _check_users(manifest: Manifest) -> Iterator[Problem]:
    roles = manifest.roles
    for role in (role for role in manifest.users if role not in roles):
        cause = unknown("role", role, roles) if roles else "no slice has a role; remove this table"
        yield Problem(f"role {role}: {cause}", ("role", role))
