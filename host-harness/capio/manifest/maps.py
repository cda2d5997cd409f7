# SPDX-License-Identifier: BSD-2-Clause
"""Reads a device's map and checks it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field

from capio.manifest.device import (
    MAP_HAZARDS,
    MAX_DISKS,
    MMIO_WORD,
    Alias,
    Device,
    DiskNoun,
    Disks,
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
    quoted,
    read_text,
    unknown,
)

# CAPIO_MAX_REGIONS of guest/include/capio/types.h, whose offsets and sizes have 32 bits.
MAX_REGIONS = 16
MAX_REGION_SIZE = (1 << 32) - 1
MAX_ALIASES = 1024

_BLOCK_SIZES = tuple(512 << shift for shift in range(8))
# They place the device, connect it to the host, or take its DMA past the IOMMU.
_RESERVED_PROPERTIES = {
    *("driver", "id", "bus", "addr", "multifunction", "help", "romfile", "iommu_platform"),
    *("netdev", "mac", "drive", "chardev", "audiodev", "cryptodev"),
}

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


def _pci_ids(value: object) -> str:
    word = r"\s*(?:0x)?([0-9a-f]{4})\s*"
    if isinstance(value, str) and (ids := re.fullmatch(f"{word}:{word}", value.lower())):
        return ":".join(ids.groups())
    raise ValueError(
        f"{quoted(value)} is not a vendor and a device id; "
        'write them as `lspci -n` does, in quotes, such as "8086:10c9"'
    )


def _qemu_word(value: object) -> str:
    """With no comma or slash, it can neither add an option nor name a file in another folder."""
    if isinstance(value, str) and re.fullmatch(r"\w[\w.:+-]{0,63}", value.strip(), re.ASCII):
        return value.strip()
    raise ValueError(
        f"{quoted(value)} cannot be given to QEMU; "
        "use 1 to 64 of A-Z, a-z, 0-9, '_', '.', ':', '+' or '-', and start with no punctuation"
    )


def _property_name(value: object) -> str:
    if (name := _qemu_word(value)) in _RESERVED_PROPERTIES:
        raise ValueError(f"{name!r} is for capio to set; remove it")
    return name


def _property_value(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return _qemu_word(str(value) if isinstance(value, int) and value < 1 << 64 else value)


_QemuWord = Annotated[str, BeforeValidator(_qemu_word)]
_Properties = dict[
    Annotated[str, BeforeValidator(_property_name)],
    Annotated[str, BeforeValidator(_property_value)],
]


class _DisksTable(Table):
    count: Number = 1
    block_size: Number = 512
    qemu_device: _QemuWord | None = None
    called: Annotated[DiskNoun, one_of(get_args(DiskNoun))] = "disk"


class _DeviceFile(Table):
    format: Number
    name: LowerName
    pci: Annotated[str, BeforeValidator(_pci_ids)] | None = None
    backend: Annotated[Literal["network", "disk"], one_of(("network", "disk"))] | None = None
    disks: _DisksTable | None = None
    reset: Annotated[Literal["pci", "stub"], one_of(("pci", "stub"))] = "pci"
    qemu_device: _QemuWord | None = None
    qemu_properties: _Properties = Field(default={})
    iommu: Flag = False
    reviewed: Flag = True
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
    device = Device(
        *(file.name, regions, by_name, file.iommu, queues, path, text),
        reviewed=file.reviewed,
        pci=file.pci,
        backend=file.backend,
        disks=Disks(**dict(file.disks or {})),
        reset=file.reset,
        qemu_device=file.qemu_device,
        qemu_properties=tuple(file.qemu_properties.items()),
    )
    problems = [*_disk_problems(file), *_region_problems(regions)]
    if problems := problems or [*_register_problems(regions, registers), *_queue_problems(device)]:
        raise ManifestError(path, *problems, text=text)
    return device


def _disk_problems(file: _DeviceFile) -> Iterator[Problem]:
    if file.disks is None:
        return
    if file.backend != "disk":
        yield Problem('disks: the device has none; add backend = "disk"', ("disks",))
    if not 1 <= file.disks.count <= MAX_DISKS:
        yield Problem(f"disks: count must be from 1 to {MAX_DISKS}; correct it", ("disks", "count"))
    if file.disks.block_size not in _BLOCK_SIZES:
        cause = f"block-size must be a power of two from 512 to {_BLOCK_SIZES[-1]}; correct it"
        yield Problem(f"disks: {cause}", ("disks", "block-size"))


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
