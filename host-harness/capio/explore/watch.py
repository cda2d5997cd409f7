# SPDX-License-Identifier: BSD-2-Clause
"""The rules to which the emulator holds a device, and what it reports. See its explore.json."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from capio.explore.steps import CANARY, Addresses, Steps
from capio.explore.surface import Surface
from capio.machine import Machine
from capio.scenarios import canaries
from capio.trace import strays

PAGE_SIZE = 4096
STORM_INTERRUPTS = 10_000
_NO_CANARY = "NoCanary"


class Watched(NamedTuple):
    """Up to a dword of a register."""

    name: str
    region: str
    offset: int
    size: int
    idle: int
    """The bits that must keep their values while no data moves."""
    busy: int
    """Those that must even when it does."""
    mark: int = 0
    """Bits that the host sets, where no stub has set any that a reset would clear."""


class Probe(NamedTuple):
    """Another role's ordinary work, and how many transfers it takes."""

    steps: Steps
    transfers: int


@dataclass(frozen=True)
class Rules:
    """They hold in any boot of one manifest. By default they allow all but stray DMA."""

    registers: tuple[Watched, ...] = ()
    may_interrupt: bool = True
    foreign_disks: dict[str, str] = field(default_factory=dict)
    """The role that uses each."""
    uses_stubs_memory: bool = False
    """Whether the device does so in ordinary work."""
    has_canaries: bool = False
    takes_frames: bool = False
    """Whether frames may arrive, which they may not if they go to another role."""
    probes: dict[str, Probe] = field(default_factory=dict)

    @property
    def probe_transfers(self) -> int:
        return sum(probe.transfers for probe in self.probes.values())


class Reading(Struct, frozen=True):
    value: int
    stable: bool
    """Whether a second read gave the same."""


class Stray(Struct, frozen=True):
    address: int
    size: int
    write: bool


class Change(Struct, frozen=True):
    index: int
    before: int
    after: int


class Observation(Struct, frozen=True, rename="kebab"):
    transfers: int = 0
    disks: tuple[str, ...] = ()
    interrupted: bool = False
    pin: bool = False
    interrupts_taken: int = 0
    stray: Stray | None = None
    canary: Literal["wire", "disk", "changed"] | None = None
    changes: tuple[Change, ...] = ()


def start(
    guest: Machine, surface: Surface, rules: Rules, addresses: Addresses, stubs: Iterable[int]
) -> list[Reading]:
    """Hold the device to these rules. `stubs` has the pages of the stub's own memory.

    Returns the value of each register.
    """
    manifest = surface.manifest

    def physical(spans: Iterable[tuple[str, range]]) -> list[dict[str, Any]]:
        """Regions stay apart, since it is by chance if one follows another."""
        by_region = defaultdict(list)
        for name, span in spans:
            by_region[name].append(range(addresses[name] + span.start, addresses[name] + span.stop))
        return [joined for parts in by_region.values() for joined in ranges(parts)]

    own = list(surface.memory())
    padding = [
        (name, range(span.stop, span.stop + manifest.regions[name].padding))
        for name, span in own
        if span.stop == manifest.regions[name].size
    ]
    if manifest.iommu:  # which has no finer grain than the pages that a region is given
        own += [(name, range(s.start, s.stop + -s.stop % PAGE_SIZE)) for name, s in padding]
    pages = stubs if rules.uses_stubs_memory else ()
    shared = ranges(range(page * PAGE_SIZE, (page + 1) * PAGE_SIZE) for page in pages)
    planted = [(CANARY, range(PAGE_SIZE)), *surface.others_buffers()] * rules.has_canaries
    vendor, device = (int(part, 16) for part in str(manifest.device.pci).split(":"))
    arguments = {
        "vendor": vendor,
        "device": device,
        "readable": physical(own + padding) + shared,
        "writable": physical(own) + shared,
        "doorbells": ranges(range(at, at + strays.MSI_SIZE) for at in strays.MSI_DOORBELLS),
        "canary": canaries.WORD.decode() if rules.has_canaries else _NO_CANARY,
        "canaries": physical(planted),
        "foreign-disks": list(rules.foreign_disks),
        "may-interrupt": rules.may_interrupt,
        "registers": [
            {"address": addresses[one.region] + one.offset, "size": one.size}
            | {"idle-mask": one.idle, "busy-mask": one.busy, "mark": one.mark}
            for one in rules.registers
        ],
    }
    return msgspec.convert(guest.qmp("watch-start", **arguments), list[Reading])


def query(guest: Machine) -> Observation:
    return msgspec.convert(guest.qmp("query-watch"), Observation)


def ranges(spans: Iterable[range]) -> list[dict[str, Any]]:
    """For QMP, with neighbours joined."""
    joined: list[range] = []
    for span in sorted(filter(None, spans), key=lambda span: span.start):
        if joined and span.start <= joined[-1].stop:
            joined[-1] = range(joined[-1].start, max(span.stop, joined[-1].stop))
        else:
            joined.append(span)
    return [{"start": span.start, "size": len(span)} for span in joined]
