# SPDX-License-Identifier: BSD-2-Clause
"""Reads a device's map and checks it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from capio.manifest.device import (
    MAP_HAZARDS,
    MMIO_WORD,
    Alias,
    Device,
    Hazard,
    Queue,
    Reach,
    Region,
    Register,
)
from capio.manifest.reading import (
    Flag,
    LowerName,
    ManifestError,
    Number,
    Problem,
    Table,
    UpperName,
    choose,
    fold_keys,
    listed,
    one_of,
    parse,
    read_text,
    unknown,
)

# CAPIO_MAX_REGIONS of guest/include/capio/types.h, whose offsets and sizes have 32 bits.
MAX_REGIONS = 16
MAX_REGION_SIZE = (1 << 32) - 1
MAX_ALIASES = 1024

_ANY_CASE = BeforeValidator(fold_keys)
_ONE_OR_MORE = BeforeValidator(listed)


class _RegisterTable(Table):
    offset: Number
    size: Number = MMIO_WORD
    count: Number = 1
    summary: str
    bits: Annotated[dict[UpperName, Number], _ANY_CASE] = Field(default={})
    hazards: Annotated[tuple[Annotated[Hazard, one_of(MAP_HAZARDS)], ...], _ONE_OR_MORE] = ()
    reach: Reach | None = None
    driver: Annotated[Literal["ro", "rw"], one_of(("ro", "rw"))] | None = None
    acknowledges: Flag = False


_Registers = Annotated[dict[UpperName, _RegisterTable], _ANY_CASE]


class _BarTable(Table):
    kind: Literal["mmio"]
    size: Number
    aliases: tuple[Alias, ...] = ()
    registers: _Registers

    def to_region(self, name: str) -> Region:
        aliases = tuple(sorted(self.aliases, key=lambda alias: alias.offset))
        return Region(name, self.kind, self.size, entries=1, aliases=aliases)


class _ArrayTable(Table):
    kind: Literal["dma"]
    entry_size: Number
    entries: Number
    entries_multiple_of: Number = 1
    entries_at_least: LowerName | None = None
    registers: _Registers

    def to_region(self, name: str) -> Region:
        return Region(name, **self.model_dump(exclude={"registers"}))


def _with_kind(table: object) -> object:
    """The kind chooses the other keys, so it is checked first."""
    if not isinstance(table := fold_keys(table), dict):
        return table
    if "kind" not in table:
        raise ValueError('\'kind\' is missing; add kind = "mmio" or "dma"')
    return table | {"kind": choose(table["kind"], ("mmio", "dma"))}


_RegionTable = Annotated[
    _BarTable | _ArrayTable, Field(discriminator="kind"), BeforeValidator(_with_kind)
]


class _QueueTable(Table):
    doorbells: Annotated[tuple[UpperName, ...], _ONE_OR_MORE] = ()
    rings: Annotated[tuple[LowerName, ...], _ONE_OR_MORE] = ()
    buffers: Annotated[tuple[LowerName, ...], _ONE_OR_MORE] = ()
    tail: UpperName | None = None


class _DeviceFile(Table):
    format: Number
    name: LowerName
    iommu: Flag = False
    region: Annotated[dict[LowerName, _RegionTable], _ANY_CASE]
    queue: Annotated[dict[LowerName, _QueueTable], _ANY_CASE] = Field(default={})


def read_device(path: Path) -> Device:
    """Load the map in any file. Raises ManifestError."""
    return from_text(read_text(path), path)


def from_text(text: str, path: Path) -> Device:
    """Load a map that is to be known as `path`."""
    file = parse(path, text, _DeviceFile)
    regions = {region: table.to_region(region) for region, table in file.region.items()}
    registers = [
        Register(register, region, **dict(fields))
        for region, table in file.region.items()
        for register, fields in table.registers.items()
    ]
    queues = tuple(Queue(name, **dict(table)) for name, table in file.queue.items())
    by_name = {register.name: register for register in registers}
    device = Device(file.name, regions, by_name, file.iommu, queues, path, text)
    problems = list(_region_problems(regions))
    if problems := problems or [*_register_problems(regions, registers), *_queue_problems(device)]:
        raise ManifestError(path, *problems, text=text)
    return device


def _region_problems(regions: dict[str, Region]) -> Iterator[Problem]:
    for number, region in enumerate(regions.values()):
        if number == MAX_REGIONS:
            cause = f"a device has at most {MAX_REGIONS} regions; merge or remove some"
        elif not 0 < region.size <= MAX_REGION_SIZE:
            cause = f"its size must be from 1 to {MAX_REGION_SIZE:#x} bytes; correct it"
        elif region.entries_multiple_of == 0:
            cause = "entries-multiple-of is zero; give 1 or more"
        elif region.entries_at_least and region.entries_at_least not in regions:
            cause = f"entries-at-least: {unknown('region', region.entries_at_least, regions)}"
        else:
            cause = _alias_problem(region)
        if cause:
            yield Problem(f"region {region.name}: {cause}", ("region", region.name))


def _alias_problem(region: Region) -> str:
    if len(region.aliases) > MAX_ALIASES:
        return f"it has more than the limit of {MAX_ALIASES:,} aliases; merge those that adjoin"
    end = 0
    for alias in region.aliases:
        about = f"the alias at {alias.offset:#x}"
        if max(alias.offset, alias.target) + alias.size > region.size:
            return f"{about}, or its target, ends past {region.size:#x}; correct it"
        if alias.offset < end:
            return f"{about} overlaps the one before it; give each byte one target"
        target = alias.target, alias.target + alias.size
        if list(region.resolve(*target)) != [target]:
            return f"{about} leads to an alias; give the register that it stands for"
        end = alias.offset + alias.size
    return ""


def _register_problems(regions: dict[str, Region], registers: list[Register]) -> Iterator[Problem]:
    """A byte with two names could lose the hazards of one."""
    names: set[str] = set()
    arrays = [name for name, region in regions.items() if region.kind == "dma"]
    last = None
    for register in sorted(registers, key=lambda r: (r.region, r.offset)):
        region, cause = regions[register.region], None
        if register.name in names:
            cause = "another region has a register of that name; rename one"
        elif not register.offset < register.end <= region.entry_size:
            cause = f"it is empty, or ends past {region.entry_size:#x}; correct its offset or size"
        elif last and last.region == register.region and last.end > register.offset:
            cause = f"it overlaps {last.name}; give each byte one name"
        elif any(
            register.offset < a.offset + a.size and a.offset < register.end for a in region.aliases
        ):
            cause = "it overlaps an alias; name only the alias's target"
        elif register.reach and register.reach.region not in arrays:
            cause = f"reach: {unknown('region', register.reach.region, arrays)}"
        if cause:
            where = "region", register.region, "registers", register.name
            yield Problem(f"register {register.name}: {cause}", where)
        names.add(register.name)
        last = register


def _queue_problems(device: Device) -> Iterator[Problem]:
    arrays = {name: region for name, region in device.regions.items() if region.kind == "dma"}
    bells = {r.name for r in device.registers.values() if r.region not in arrays}
    for queue in device.queues:
        causes = [unknown("register of a BAR", b, bells) for b in queue.doorbells if b not in bells]
        if queue.tail and not (queue.tail in queue.doorbells and queue.rings):
            causes.append(f"the tail {queue.tail} must be one of its doorbells, and needs a ring")
        for name in queue.regions:
            sharers = sum(name in other.regions for other in device.queues)
            if name not in arrays:
                causes.append(unknown("DMA region", name, arrays))
            elif arrays[name].entries_multiple_of % sharers:
                causes.append(
                    f"{sharers} queues share {name} equally; "
                    f"make its entries-multiple-of a multiple of {sharers}"
                )
        yield from (Problem(f"queue {queue.name}: {c}", ("queue", queue.name)) for c in causes)
