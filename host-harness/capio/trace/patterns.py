# SPDX-License-Identifier: BSD-2-Clause
"""Patterns of registers, such as `IMS`, `TXD_*` or `TXD_ADDRESS[3]`, in upper case."""

import functools
import re
from collections.abc import Callable, Collection, Iterator
from fnmatch import fnmatchcase

from capio.errors import InputError
from capio.manifest import Device, Region, Register
from capio.manifest.device import MMIO_WORD
from capio.manifest.reading import quoted, unknown
from capio.manifest.rules import MAX_DMA_SIZE
from capio.trace.events import Event, owner
from capio.trace.maps import Maps
from capio.trace.selection import stem

_LONGEST_ACCESS = 1 << 16
_INDICES = re.compile(r"(\[(0|[1-9*?][0-9*?]{0,18})\])*")


def homes(pattern: str, devices: Collection[Device]) -> set[tuple[str, str]]:
    """Each device and region that has such a register. Raises InputError if none can."""
    name, indices = stem(pattern), pattern.removeprefix(stem(pattern))
    named = [
        ((device.name, register.region), _bounds(register, device.regions[register.region]))
        for device in devices
        for register in device.registers.values()
        if fnmatchcase(register.name, name)
    ]
    if not named:
        raise InputError(unknown("register", name, [r for one in devices for r in one.registers]))
    if not _INDICES.fullmatch(indices):
        raise InputError(
            f"{quoted(pattern)}: an index is a decimal number of up to 19 digits or a glob, "
            f"as in {name}[3]"
        )
    least = [_least(glob) for glob in re.findall(r"[^\[\]]+", indices)]
    if not (named := [(home, bounds) for home, bounds in named if len(least) <= len(bounds)]):
        raise InputError(f"{pattern} has more indices than {name} takes")
    found = {home for home, bounds in named if all(map(int.__lt__, least, bounds))}
    if not found:
        last = "".join(f"[{bound - 1}]" for bound in max(bounds for _, bounds in named))
        raise InputError(f"{pattern} is out of range: under any manifest, {name} ends by {last}")
    return found


def _bounds(register: Register, region: Region) -> list[int]:
    """How many values each index has: first that within a table, then a ring's entry."""
    table = [register.count] * (register.count > 1)
    return table + [MAX_DMA_SIZE // region.entry_size] * (region.kind == "dma")


def _least(glob: str) -> int:
    """No index that matches is below this."""
    digits = glob.replace("*", "")
    return int(re.sub(r"^\?(?=.)", "1", digits).replace("?", "0") or 0)


def touching(wanted: Collection[str], maps: Maps) -> Callable[[Event], bool]:
    """Whether any byte of an access is in a register that matches."""
    globs = [pattern.replace("[", "[[]") + tail for pattern in wanted for tail in ("", "[[]*")]

    @functools.lru_cache(maxsize=1 << 14)
    def matches(
        first: str | None, device: str | None, region: str | None, offset: int | None, size: int
    ) -> bool:
        names = [first] if first else []
        if (
            (found := maps.get(device))
            and region in found.regions
            and region
            and offset is not None
        ):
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
