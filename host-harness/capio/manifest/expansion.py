# SPDX-License-Identifier: BSD-2-Clause
"""Turns a [[slice]] table into slices, with the device's map filling in what it leaves out."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from capio.manifest.device import MAP_HAZARDS, Device, Region, Register, Stretch
from capio.manifest.model import Slice
from capio.manifest.positions import Where
from capio.manifest.reading import NAME_SIZE, unknown
from capio.manifest.tables import SliceTable

# Bytes that the map does not know are cut to this size, which any capability bounds exactly.
_CHUNK = 0x2000
_T = TypeVar("_T")


class SliceError(Exception):
    """A table makes no slice, because of its `key`."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(cause)
        self.key = key


def expand(
    table: SliceTable, where: Where, device: Device, regions: dict[str, Region]
) -> list[Slice]:
    """Return one slice, or the pieces of a range. Raises SliceError."""
    name = _required(table.name or table.register_, "name")
    register = device.registers.get(table.register_ or name)
    placed = table.offset is not None or table.except_ is not None
    if register is None and (table.register_ or not (placed or table.region)):
        cause = unknown("register", table.register_ or name, device.registers)
        raise SliceError("register" if table.register_ else "name", cause)
    region_name = _required(table.region or (register.region if register else None), "region")
    if region_name not in regions:
        raise SliceError("region", unknown("region", region_name, regions))
    region = regions[region_name]

    if table.except_ is not None:
        offset = table.offset or 0
        size = _given(table.size, region.entry_size - offset)
    else:
        offset = _required(_given(table.offset, register.offset if register else None), "offset")
        size = _required(_given(table.size, _size(register, table) if register else None), "size")
    # A field that is given by name, like a range, is that of every entry.
    every_entry = region.kind == "dma" and (table.offset is None or table.except_ is not None)
    count = _given(table.count, region.entries if every_entry else 1)
    natural = region.entry_size if every_entry else size if table.offset is None else 0
    stride = _given(table.stride, natural) if count > 1 else 0
    piece = Slice(name, region.name, offset, size, table.access, count, stride, table.role, where)
    piece = replace(piece, handler=table.handler)

    if table.except_ is not None:
        return _cut(piece, table.except_, device, region)
    for named in register, device.registers.get(name):
        if named:
            _check_place(piece, named, device, region)
    return [piece]


def _given(value: int | None, default: _T) -> int | _T:
    return default if value is None else value


def _required(value: _T | None, key: str) -> _T:
    if value is None:
        raise SliceError(key, f"{key!r} is missing; add it, or name a register of the device")
    return value


def _size(register: Register, table: SliceTable) -> int:
    """A table of registers is one capability, unless the slice picks from it."""
    whole = table.offset is None and (table.count is None or register.count == 1)
    return register.size * (register.count if whole else 1)


def _check_place(piece: Slice, register: Register, device: Device, region: Region) -> None:
    """A slice with a register's name starts in that register, or in an alias of it."""
    offset = device.resolve(region.name, piece.offset)
    if region.kind == "dma":
        offset %= region.entry_size
    if region.name != register.region or not register.offset <= offset < register.end:
        there = device.name_at(region.name, piece.offset) or "no register"
        raise SliceError(
            "offset" if region.name == register.region else "region",
            f"its name is at odds with its offset: {register.name} is at "
            f"{register.region}+{register.offset:#x}, and {region.name}+{piece.offset:#x} is "
            f"{there}; leave the region and offset out, or rename the slice",
        )


def _cut(whole: Slice, exceptions: tuple[str, ...], device: Device, region: Region) -> list[Slice]:
    """Give each register of a range a slice of its name, so that a driver finds it."""
    start, end = whole.offset, whole.offset + whole.size
    if not start < end <= region.entry_size:
        part = f"an entry of {region.name}" if region.kind == "dma" else f"region {region.name}"
        cause = f"the range is of size zero or outside {part}, of {region.entry_size:#x} bytes"
        raise SliceError("size", f"{cause}; correct its offset or size")
    if whole.count > 1 and (region.kind != "dma" or whole.stride % region.entry_size):
        raise SliceError("count", "a range repeats only entry by entry; remove count and stride")

    parts = list(_parts(start, end, device, region))
    hazards = {hazard.upper() for hazard in MAP_HAZARDS}
    inside = {stretch.name for _, stretch in parts}
    for word in exceptions:
        if word in device.registers and word not in inside:
            raise SliceError("except", f"{word} is not in the range; remove it, or move the range")
        if word not in device.registers and word not in hazards:
            known = [*device.registers, *sorted(hazards)]
            raise SliceError("except", unknown("register or hazard", word, known))

    left_out = set(exceptions)
    pieces: dict[str, Slice] = {}
    for offset, stretch in parts:
        if left_out.isdisjoint([stretch.name, *map(str.upper, stretch.hazards)]):
            name = stretch.name
            if stretch.register is None or name in pieces:
                suffix = f".{offset:X}"
                name = whole.name[: NAME_SIZE - 1 - len(suffix)] + suffix
            size = stretch.end - stretch.start
            pieces[name] = replace(whole, name=name, offset=offset, size=size, piece_of=whole.name)
    if not pieces:
        raise SliceError("except", "nothing is left of the range; except less, or remove it")
    return list(pieces.values())


def _parts(start: int, end: int, device: Device, region: Region) -> Iterator[tuple[int, Stretch]]:
    """Yield each offset at which a piece starts, and the bytes that it acts on there.

    An alias of bytes that the range has anyway is passed over.
    """
    at = start
    for low, high in region.resolve(start, end):
        shift, at = at - low, at + high - low
        kept = [(low, min(high, start)), (max(low, end), high)] if shift else [(low, high)]
        for first, last in kept:
            for stretch in device.stretches(region.name, first, last) if first < last else ():
                step = stretch.end - stretch.start if stretch.register else _CHUNK
                for cut in range(stretch.start, stretch.end, step):
                    yield cut + shift, Stretch(cut, min(cut + step, stretch.end), stretch.register)
