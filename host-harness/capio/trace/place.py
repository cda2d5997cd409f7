# SPDX-License-Identifier: BSD-2-Clause
"""Bytes of a device that a question is about, by name or by offset."""

import re
from collections.abc import Callable
from typing import NamedTuple

from capio.errors import InputError
from capio.manifest import Manifest, Region
from capio.manifest.reading import unknown
from capio.trace.events import Event, owner

RAM = "ram"
"""What a trace calls memory that is in none of a device's regions."""

_NAME = re.compile(r"([^\[\]]+)((?:\[\d{1,9}\])*)")


class Span(NamedTuple):
    """Some bytes of a region."""

    region: str
    offset: int
    size: int


def spans(manifest: Manifest, name: str | Span) -> list[Span]:
    """The bytes of a register. A field such as TXD_ADDRESS is in every entry, unless indexed.

    Indexes are as in a trace: first that within a table of registers, then a ring's entry.
    """
    if not isinstance(name, str):
        return [_checked(_as_span(name), manifest)]
    device, parts = manifest.device, _NAME.fullmatch(name)
    word = parts[1].upper() if parts else name
    if parts is None or word not in device.registers:
        raise InputError(f"{device.name}: {unknown('register', word, device.registers)}")
    register = device.registers[word]
    region = manifest.regions[register.region]
    indexes = [int(index) for index in re.findall(r"\d+", parts[2])]

    def take(count: int) -> range:
        if not indexes:
            return range(count)
        if (index := indexes.pop(0)) >= count:
            raise InputError(f"{name}: the index must be below {count}")
        return range(index, index + 1)

    elements = take(register.count) if register.count > 1 else range(1)
    entries = take(region.entries) if region.kind == "dma" else range(1)
    if indexes:
        raise InputError(f"{name} has an index too many")
    start, size = register.offset + elements[0] * register.size, len(elements) * register.size
    return [Span(region.name, n * region.entry_size + start, size) for n in entries]


def matcher(where: str | Span, manifest: Manifest | None) -> tuple[str, Callable[[Event], bool]]:
    """The region that `where` is in, and a test of whether an event touches any byte of it."""
    if manifest is None:
        if isinstance(where, str):
            raise InputError(f"a trace needs its manifest to know where {where} is")
        span = _as_span(where)
        return span.region, lambda event: event.touches(*span)
    if where == RAM:
        return RAM, lambda event: event.region == RAM

    if isinstance(where, str) and (whole := manifest.regions.get(where)):
        wanted = [Span(where, 0, whole.size + whole.padding)]
    else:
        wanted = spans(manifest, where)
    region = manifest.regions[wanted[0].region]
    ranges = [piece for span in wanted for piece in _acted_on(region, span.offset, span.size)]
    home = manifest.device.name, region.name

    def matches(event: Event) -> bool:
        if (owner(event), event.region) != home or event.offset is None:
            return False
        touched = _acted_on(region, event.offset, event.size or 1)
        return any(low < end and start < high for low, high in touched for start, end in ranges)

    return region.name, matches


def width(where: str | Span, manifest: Manifest | None) -> int | None:
    """The bytes in a span, or in one register. None for a whole region."""
    if not isinstance(where, str):
        return _as_span(where).size
    if manifest is None or where == RAM or where in manifest.regions:
        return None
    return manifest.device.register(where.partition("[")[0]).size


def _acted_on(region: Region, offset: int, size: int) -> list[tuple[int, int]]:
    return list(region.resolve(offset, offset + size))


def _as_span(where: object) -> Span:
    match where:
        case str(region), int(offset), int(size):
            if offset < 0 or size < 1:
                raise InputError(f"{size} bytes at {offset:#x} are not within {region}")
            return Span(region, offset, size)
    raise InputError(f"a place is a name, or a Span of a region, an offset and a size: {where!r}")


def _checked(span: Span, manifest: Manifest) -> Span:
    region = manifest.regions.get(span.region)
    if region is None:
        raise InputError(unknown("region", span.region, manifest.regions))
    if span.offset + span.size > region.size + region.padding:
        raise InputError(f"{span.size} bytes at {span.offset:#x} are not within {span.region}")
    return span
