# SPDX-License-Identifier: BSD-2-Clause
"""Device maps: the regions of a device, and the names of the bytes in them."""

import bisect
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from capio import paths
from capio.manifest.reading import (
    Flag,
    LowerName,
    ManifestError,
    Number,
    Problem,
    Table,
    UpperName,
    listed,
    one_of,
    parse,
    read_text,
    unknown,
)

DEVICES = paths.MANIFESTS / "devices"
MMIO_WORD = 4


class Hazard(StrEnum):
    """Why a register is not for an untrusted driver."""

    RESET = "reset"
    DMA_ADDRESS = "dma-address"
    DMA_LENGTH = "dma-length"
    DMA_FORMAT = "dma-format"
    INTERRUPTS = "interrupts"
    CONFIGURATION = "configuration"
    READ_EFFECT = "read-effect"
    UNKNOWN = "unknown"
    """The hazard of bytes that are in no register."""


class Reach(Table):
    """The most `bytes` that a length field can make the device take from an entry of `region`."""

    region: LowerName
    bytes: Number


@dataclass(frozen=True)
class Register:
    """`count` adjacent registers of a BAR, or a field of every entry of a DMA region."""

    name: str
    region: str
    offset: int
    size: int
    count: int
    summary: str
    bits: dict[str, int]
    hazards: tuple[Hazard, ...] = ()
    reach: Reach | None = None
    driver: Literal["ro", "rw"] | None = None
    """The access to a field without which no driver can use its ring."""
    acknowledges: bool = False
    """Whether it is how an interrupt is acknowledged, and so no hazard in a handler's hands."""

    @property
    def end(self) -> int:
        return self.offset + self.size * self.count


class Stretch(NamedTuple):
    """Bytes of a BAR or of one entry: a register, or a gap between two."""

    start: int
    end: int
    register: Register | None

    @property
    def name(self) -> str:
        return self.register.name if self.register else "(unknown)"

    @property
    def hazards(self) -> tuple[Hazard, ...]:
        return self.register.hazards if self.register else (Hazard.UNKNOWN,)


class Alias(Table):
    """`size` bytes at `offset` that the device treats as those at `target`."""

    offset: Number
    size: Number
    target: Number


@dataclass(frozen=True)
class Region:
    """A BAR (kind "mmio", one entry), or an array in RAM that the device reaches (kind "dma")."""

    name: str
    kind: Literal["mmio", "dma"]
    entry_size: int
    entries: int
    padding: int = 0
    """Zeroed bytes after the region that belong to nobody else."""
    entries_multiple_of: int = 1
    entries_at_least: str | None = None
    aliases: tuple[Alias, ...] = ()

    @property
    def size(self) -> int:
        return self.entry_size * self.entries

    def resolve(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """Yield the ranges that the device acts on when bytes `start` to `end` are accessed."""
        for alias in self.aliases:
            low, high = max(start, alias.offset), min(end, alias.offset + alias.size)
            if low < high:
                if start < low:
                    yield start, low
                shift = alias.target - alias.offset
                yield low + shift, high + shift
                start = high
        if start < end:
            yield start, end


@dataclass(frozen=True)
class Device:
    name: str
    regions: dict[str, Region]
    """In the order of the stub, at the sizes that hold unless a manifest changes them."""
    registers: dict[str, Register]
    iommu: bool = False
    """Whether its stub can confine it with an IOMMU."""

    def register(self, name: str) -> Register:
        """Look a register up in any letter case. Raises KeyError."""
        return self.registers[name.upper()]

    def resolve(self, region: str, offset: int) -> int:
        """Return the offset that `offset` is an alias of, or itself."""
        return next(self.regions[region].resolve(offset, offset + 1))[0]

    def name_at(self, region: str, offset: int) -> str | None:
        """Name the register that holds a byte, as "IMS" or "TXD_ADDRESS[3]"."""
        if region not in self.regions:
            return None
        area, entry = self.regions[region], ""
        if area.kind == "dma":
            index, offset = divmod(offset, area.entry_size)
            entry = f"[{index}]"
        offset = self.resolve(region, offset)
        register = next((s.register for s in self.stretches(region, offset, offset + 1)), None)
        if register is None:
            return None
        element = f"[{(offset - register.offset) // register.size}]" * (register.count > 1)
        return register.name + element + entry

    def stretches(self, region: str, start: int = 0, end: int | None = None) -> Iterator[Stretch]:
        """Cut some bytes of a BAR, or of one entry, at the edges of its registers.

        An alias is a gap here: resolve it first.
        """
        layout = self._layouts[region]
        end = layout[-1].end if end is None else end
        for index in range(bisect.bisect(layout, start, key=lambda s: s.end), len(layout)):
            low, high, register = layout[index]
            if low >= end:
                return
            yield Stretch(max(low, start), min(high, end), register)

    @functools.cached_property
    def _layouts(self) -> dict[str, list[Stretch]]:
        layouts = {}
        for region in self.regions.values():
            layout, at = [], 0
            for register in sorted(self.registers.values(), key=lambda r: r.offset):
                if register.region == region.name:
                    layout.append(Stretch(at, register.offset, None))
                    layout.append(Stretch(register.offset, at := register.end, register))
            layout.append(Stretch(at, region.entry_size, None))
            layouts[region.name] = [stretch for stretch in layout if stretch.start < stretch.end]
        return layouts


class _RegisterTable(Table):
    offset: Number
    size: Number = MMIO_WORD
    count: Number = 1
    summary: str
    bits: dict[UpperName, Number] = {}  # noqa: RUF012 (pydantic copies defaults)
    hazards: Annotated[tuple[Annotated[Hazard, one_of(Hazard)], ...], BeforeValidator(listed)] = ()
    reach: Reach | None = None
    driver: Literal["ro", "rw"] | None = None
    acknowledges: Flag = False


class _BarTable(Table):
    kind: Literal["mmio"]
    size: Number
    aliases: tuple[Alias, ...] = ()
    registers: dict[UpperName, _RegisterTable]

    def to_region(self, name: str) -> Region:
        aliases = tuple(sorted(self.aliases, key=lambda alias: alias.offset))
        return Region(name, self.kind, self.size, entries=1, aliases=aliases)


class _ArrayTable(Table):
    kind: Literal["dma"]
    entry_size: Number
    entries: Number
    entries_multiple_of: Number = 1
    entries_at_least: LowerName | None = None
    registers: dict[UpperName, _RegisterTable]

    def to_region(self, name: str) -> Region:
        return Region(name, **self.model_dump(exclude={"registers"}))


class _DeviceFile(Table):
    format: Number
    name: LowerName
    iommu: Flag = False
    region: dict[LowerName, Annotated[_BarTable | _ArrayTable, Field(discriminator="kind")]]


def device_names() -> list[str]:
    return sorted(path.stem for path in DEVICES.glob("*.toml"))


@functools.cache
def load_device(name: str) -> Device:
    """Load the map of one of the devices in manifests/devices/."""
    if name not in device_names():
        raise ManifestError(DEVICES, unknown("device", name, device_names()))
    path = DEVICES / f"{name}.toml"
    text = read_text(path)
    file = parse(path, text, _DeviceFile)
    regions = {region: table.to_region(region) for region, table in file.region.items()}
    registers = [
        Register(register, region, **dict(fields))
        for region, table in file.region.items()
        for register, fields in table.registers.items()
    ]
    if problems := list(_problems(regions, registers)):
        raise ManifestError(path, *problems, text=text)
    by_name = {register.name: register for register in registers}
    return Device(file.name, regions, by_name, file.iommu)


def _problems(regions: dict[str, Region], registers: list[Register]) -> Iterator[Problem]:
    """A byte with two names could lose the hazards of one."""
    names: set[str] = set()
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
        elif register.reach and register.reach.region not in regions:
            cause = f"reach: {unknown('region', register.reach.region, regions)}"
        if cause:
            where = "region", register.region, "registers", register.name
            yield Problem(f"register {register.name}: {cause}", where)
        names.add(register.name)
        last = register
