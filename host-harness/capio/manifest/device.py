# SPDX-License-Identifier: BSD-2-Clause
"""Device maps: the regions of a device, and the names of the bytes in them."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from capio import paths
from capio.manifest.reading import (
    LowerName,
    ManifestError,
    Number,
    Table,
    UpperName,
    parse,
    read_text,
    unknown,
)

DEVICES = paths.MANIFESTS / "devices"
MMIO_WORD = 4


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
        area = self.regions[region]
        if area.kind == "dma":
            entry, offset = divmod(offset, area.entry_size)
            name = self._names.get((region, offset))
            return name and f"{name}[{entry}]"
        return self._names.get((region, self.resolve(region, offset)))

    @functools.cached_property
    def _names(self) -> dict[tuple[str, int], str]:
        return {
            (r.region, r.offset + byte): r.name if r.count == 1 else f"{r.name}[{byte // r.size}]"
            for r in self.registers.values()
            for byte in range(r.size * r.count)
        }


class _RegisterTable(Table):
    offset: Number
    size: Number = MMIO_WORD
    count: Number = 1
    summary: str
    bits: dict[UpperName, Number] = {}  # noqa: RUF012 (pydantic copies defaults)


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
    region: dict[LowerName, _BarTable | _ArrayTable]


def device_names() -> list[str]:
    return sorted(path.stem for path in DEVICES.glob("*.toml"))


@functools.cache
def load_device(name: str) -> Device:
    """Load the map of one of the devices in manifests/devices/."""
    if name not in device_names():
        raise ManifestError(DEVICES, unknown("device", name, device_names()))
    path = DEVICES / f"{name}.toml"
    file = parse(path, read_text(path), _DeviceFile)
    return Device(
        file.name,
        regions={region: table.to_region(region) for region, table in file.region.items()},
        registers={
            register: Register(register, region, **fields.model_dump())
            for region, table in file.region.items()
            for register, fields in table.registers.items()
        },
    )
