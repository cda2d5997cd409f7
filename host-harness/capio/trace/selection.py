# SPDX-License-Identifier: BSD-2-Clause
"""The filters of `capio trace`."""

import functools
import re
from collections.abc import Callable, Collection, Iterator
from fnmatch import fnmatchcase
from typing import TypeAlias

from capio.errors import InputError
from capio.manifest import Device, device_names, load_device
from capio.manifest.device import MMIO_WORD
from capio.manifest.reading import unknown
from capio.trace.events import Blocked, Dma, Event, owner
from capio.trace.source import map_of

Test: TypeAlias = Callable[[Event], bool]

_LONGEST_ACCESS = 1 << 16
_INDICES = re.compile(r"(\[(0|[1-9*?][0-9*?]*)\])*")
_UNMAPPED_REGIONS = ("ram", "unassigned", *(f"bar{number}" for number in range(6)))


def kind(event: Event) -> str:
    """The `event` key."""
    return str(event.__struct_config__.tag)


def actor(event: Event, stock: bool = False) -> str | None:
    """Who made an access: "process", "kernel" or "device". None if the trace does not say.

    In our log an access with no CPU is a device's. QEMU-CHERI's, which is `stock`, names no CPU.
    """
    if isinstance(event, Dma) or (isinstance(event, Blocked) and event.fault == "iommu"):
        return "device"
    if event.el is None:
        return None if stock or isinstance(event, Blocked) else "device"
    return "kernel" if event.el else "process"


def fault(event: Event) -> str | None:
    """What stopped an access."""
    return event.fault if isinstance(event, Blocked) else None


def stem(register: str) -> str:
    """A register's name without its indices."""
    return register.partition("[")[0]


def unmapped(field: str, words: Collection[str]) -> Iterator[str]:
    """A warning for each "device" or "region" that is in no map, and so is probably misspelt.

    It is no error, since a log may have QEMU's own names.
    """
    known = list(device_names())
    if field == "region":
        known = sorted(
            {*_UNMAPPED_REGIONS, *(r for one in known for r in load_device(one).regions)}
        )
    return (unknown(field, word, known) for word in words if word.lower() not in known)


def touching(patterns: Collection[str]) -> Test:
    """Whether any byte of an access is in a register such as `IMS`, `TXD_*` or `TXD_ADDRESS[3]`.

    A name that no map has is refused, since finding nothing would look like good news.
    """
    wanted = [pattern.upper() for pattern in patterns]
    for pattern in wanted:
        _check_register(pattern)
    globs = [pattern.replace("[", "[[]") + tail for pattern in wanted for tail in ("", "[[]*")]

    @functools.lru_cache(maxsize=1 << 14)
    def matches(
        first: str | None, device: str | None, region: str | None, offset: int | None, size: int
    ) -> bool:
        names = [first] if first else []
        if (found := map_of(device)) and region in found.regions and region and offset is not None:
            is_padding = first is None and found.regions[region].kind == "dma"
            names += [] if is_padding else _names(found, region, offset, size)
        return any(fnmatchcase(name, glob) for name in names for glob in globs)

    return lambda e: matches(e.register, owner(e), e.region, e.offset, e.size or 1)


def _check_register(pattern: str) -> None:
    name, indices = stem(pattern), pattern.removeprefix(stem(pattern))
    devices = [load_device(device) for device in device_names()]
    dimensions = [
        (register.count > 1) + (device.regions[register.region].kind == "dma")
        for device in devices
        for register in device.registers.values()
        if fnmatchcase(register.name, name)
    ]
    if not dimensions:
        raise InputError(unknown("register", name, [r for one in devices for r in one.registers]))
    if not _INDICES.fullmatch(indices):
        raise InputError(f"{pattern}: an index is a decimal number or a glob, as in {name}[3]")
    if indices.count("[") > max(dimensions):
        raise InputError(f"{pattern} has more indices than {name} takes")


def _names(device: Device, region: str, at: int, size: int) -> Iterator[str]:
    area, end = device.regions[region], at + min(size, _LONGEST_ACCESS)
    while at < (min(end, area.size) if area.kind == "mmio" else end):
        within = device.resolve(region, at % area.entry_size)
        register = next(device.stretches(region, within)).register
        if name := device.name_at(region, at):
            yield name
        if register:
            at += register.size - (within - register.offset) % register.size
        else:
            at += MMIO_WORD - at % MMIO_WORD if area.kind == "mmio" else 1
