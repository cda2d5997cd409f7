# SPDX-License-Identifier: BSD-2-Clause
"""Device maps: the regions of a device, and the names of the bytes in them."""

import bisect
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from capio.manifest.reading import LowerName, Number, Table

MMIO_WORD = 4
MAX_DISKS = 4
DISK_BYTES = 16 << 20

DiskNoun: TypeAlias = Literal["disk", "namespace"]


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
    SHARED_QUEUE = "shared-queue"
    """That of writing a part of another role's queue."""
    SHARED_MEMORY = "shared-memory"
    """That of reading another role's descriptors or buffers."""

    @property
    def access(self) -> Literal["read", "write"]:
        """The least that it takes."""
        reads = Hazard.READ_EFFECT, Hazard.UNKNOWN, Hazard.SHARED_MEMORY
        return "read" if self in reads else "write"


DMA_HAZARDS = Hazard.DMA_ADDRESS, Hazard.DMA_LENGTH, Hazard.DMA_FORMAT
MAP_HAZARDS = tuple(h for h in Hazard if h not in (Hazard.SHARED_QUEUE, Hazard.SHARED_MEMORY))
"""Those that bytes have whoever gets them. The others come of how a manifest deals them out."""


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
    bits: dict[str, int] = field(hash=False)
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

    def spellings(self, offset: int) -> list[int]:
        """Every offset at which the device answers for the byte at `offset`, that one first."""
        aliases = (a for a in self.aliases if 0 <= offset - a.target < a.size)
        return [offset, *(alias.offset + offset - alias.target for alias in aliases)]


@dataclass(frozen=True)
class Queue:
    """What one owner drives. Queues that name the same region have equal parts of it, in order."""

    name: str
    doorbells: tuple[str, ...]
    rings: tuple[str, ...]
    buffers: tuple[str, ...]
    tail: str | None = None
    """The doorbell that takes an index into its first ring, if one does."""

    @property
    def regions(self) -> tuple[str, ...]:
        return self.rings + self.buffers


@dataclass(frozen=True)
class Disks:
    """What is behind a device whose backend is "disk"."""

    count: int = 1
    block_size: int = 512
    qemu_device: str | None = None
    """QEMU's name for each, if the device's bus does not tell."""
    called: DiskNoun = "disk"
    """How the names of their images start."""

    @property
    def blocks(self) -> int:
        """Of each."""
        return DISK_BYTES // self.block_size


@dataclass(frozen=True)
class Device:
    name: str
    regions: dict[str, Region]
    """In the order of the stub, at the sizes that hold unless a manifest changes them."""
    registers: dict[str, Register]
    iommu: bool = False
    """Whether its stub can confine it with an IOMMU."""
    queues: tuple[Queue, ...] = ()
    path: Path = field(default=Path(), compare=False)
    text: str = field(default="", compare=False, repr=False)
    """The file as it was when it was loaded."""
    pci: str | None = None
    """Its vendor and device ids, such as "8086:10c9". Without them it cannot boot."""
    backend: Literal["network", "disk"] | None = None
    disks: Disks = Disks()
    reset: Literal["pci", "stub"] = "pci"
    """With "stub", the stub resets it through its registers, so it needs no bridge."""
    qemu_device: str | None = None
    """QEMU's name for it, if that is not `name`."""
    qemu_properties: tuple[tuple[str, str], ...] = ()
    reviewed: bool = True
    """False if nobody has yet given its registers their hazards."""

    @property
    def caveat(self) -> str | None:
        """What a verdict that rests on this map must add."""
        if self.reviewed:
            return None
        return f"The map of {self.name} says reviewed = false, so its hazards are not known."

    @property
    def has_interrupt(self) -> bool:
        """Whether a driver may have a handler, which takes a way to acknowledge."""
        return any(register.acknowledges for register in self.registers.values())

    @property
    def folder(self) -> Path:
        """That of its pack."""
        return self.path.parent

    def register(self, name: str) -> Register:
        """Look a register up in any letter case. Raises KeyError."""
        return self.registers[name.upper()]

    def span(self, queue: Queue, region: Region) -> range:
        """The bytes that a queue has of one of its regions, at the size that `region` gives."""
        sharers = [other for other in self.queues if region.name in other.regions]
        size, index = region.size // len(sharers), sharers.index(queue)
        return range(index * size, (index + 1) * size)

    def resolve(self, region: str, offset: int) -> int:
        """Return the offset that `offset` is an alias of, or itself."""
        return next(self.regions[region].resolve(offset, offset + 1))[0]

    def name_at(self, region: str, offset: int) -> str | None:
        """Name the register that holds a byte, as "IMS" or "TXD_ADDRESS[3]"."""
        return self._names(region, offset)

    @functools.cached_property
    def _names(self) -> Callable[[str, int], str | None]:
        """A trace asks for the same few, again and again."""
        return functools.lru_cache(maxsize=4096)(self._name_at)

    def _name_at(self, region: str, offset: int) -> str | None:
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
