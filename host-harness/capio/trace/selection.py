# SPDX-License-Identifier: BSD-2-Clause
"""The filters of `capio trace`."""

import functools
from collections.abc import Callable, Collection, Iterator
from fnmatch import fnmatchcase
from typing import TypeAlias

from capio.errors import InputError
from capio.manifest.device import MMIO_WORD, Device, device_names, load_device
from capio.manifest.reading import unknown
from capio.trace.events import Blocked, Dma, Event, owner
from capio.trace.source import map_of

Test: TypeAlias = Callable[[Event], bool]

_LONGEST_ACCESS = 1 << 16


def kind(event: Event) -> str:
    """The `event` key."""
    return str(event.__struct_config__.tag)


def actor(event: Event) -> str | None:
    """Who made an access: "process", "kernel" or "device". None if the trace does not say."""
    if isinstance(event, Dma) or (isinstance(event, Blocked) and event.fault == "iommu"):
        return "device"
    if event.el is None:
        return None
    return "kernel" if event.el else "process"


def fault(event: Event) -> str | None:
    """What stopped an access."""
    return event.fault if isinstance(event, Blocked) else None


def stem(register: str) -> str:
    """A register's name without its indices."""
    return register.partition("[")[0]


def touching(patterns: Collection[str]) -> Test:
    """Whether any byte of an access is in a register such as `IMS`, `TXD_*` or `TXD_ADDRESS[3]`.

    A name that no map has is refused, since finding nothing would look like good news.
    """
    known = [name for device in device_names() for name in load_device(device).registers]
    wanted = [pattern.upper() for pattern in patterns]
    for pattern in wanted:
        if not any(fnmatchcase(name, stem(pattern)) for name in known):
            raise InputError(unknown("register", stem(pattern), known))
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
