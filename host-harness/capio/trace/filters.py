# SPDX-License-Identifier: BSD-2-Clause
"""The filters of `capio trace`.

Finding nothing looks like good news, so filters that no event could pass are refused.
"""

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping
from operator import attrgetter
from typing import get_args

from capio.errors import InputError
from capio.manifest.reading import quoted, unknown
from capio.trace import patterns, selection
from capio.trace.events import Access, Event, Fault, Mmio
from capio.trace.layout import lacks_place
from capio.trace.maps import Maps
from capio.trace.source import Source

CHOICES = {
    "event": ("mmio", "dma", "blocked"),
    "access": get_args(Access),
    "fault": get_args(Fault),
    "actor": ("process", "kernel", "device"),
}
_RAM = "ram"
_UNMAPPED_REGIONS = (_RAM, "unassigned", *(f"bar{number}" for number in range(6)))
_CPU = "process", "kernel"
# Who can make each kind of event, by its `event` and `fault`.
_ACTORS: dict[tuple[str, str | None], Collection[str]] = {
    ("mmio", None): CHOICES["actor"],
    ("dma", None): ("device",),
    **{("blocked", fault): _CPU for fault in CHOICES["fault"]},
    ("blocked", "unmapped"): ("process",),
    ("blocked", "iommu"): ("device",),
}

_Home = tuple[str, str]
"""A device, and one of its regions."""


class Filters:
    """An event must pass each filter, with any of its values."""

    def __init__(self, given: Mapping[str, Collection[str]], maps: Maps, first: int = 1) -> None:
        """`given` has the keys of `CHOICES`, "device", "region" and "register", or some of them."""
        self._maps = maps
        self._first = first
        self._words = {key: {word.lower() for word in words} for key, words in given.items()}
        self._patterns = [word.upper() for word in given.get("register", ())]
        self._words.pop("register", None)
        for key, choices in CHOICES.items():
            for stray in sorted(self._words.get(key, set()).difference(choices)):
                raise InputError(unknown(key, stray, choices))
        self._homes = {home for one in self._patterns for home in patterns.homes(one, maps.all())}
        self.doubts = dict(self._unmapped())
        """For each device or region that is in no map, a warning. A log may have QEMU's names."""
        self._check_possible()

    def __bool__(self) -> bool:
        return bool(self._words or self._patterns) or self._first > 1

    def select(self, source: Source) -> Iterator[Event]:
        """The events that pass. At the end, what the source lacks is an error or a caveat."""
        keys: dict[str, Callable[[Event], str | None]] = {
            "event": selection.kind,
            "fault": selection.fault,
            "actor": lambda event: selection.actor(event, source.stock),
        }
        events = self._watched(source) if self else iter(source)
        if self._homes and not any(self._allows("device", device) for device, _ in self._homes):
            source.caveats.append("that --register is another device's, so only DMA can match")
        by_place = self._patterns or self._words.keys() & {"device", "region"}
        if by_place and self._allows("event", "blocked") and self._allows("fault", "unmapped"):
            events = _noting_unplaced(events, source)
        for key, words in self._words.items():
            events = _among(events, keys.get(key, attrgetter(key)), words)
        if self._patterns:
            return filter(patterns.touching(self._patterns, source.maps), events)
        return events

    def _watched(self, source: Source) -> Iterator[Event]:
        """The events from the first on. Once all that is asked about has appeared, it is free."""
        devices = {*self._words.get("device", ()), *(device for device, _ in self._homes)}
        unseen: set[object] = {Mmio, *self.doubts, *(("device", name) for name in devices)}
        events, count = iter(source), 0
        for event in events:
            count = event.seq
            unseen -= {type(event), ("device", event.device), ("region", event.region)}
            if count >= self._first:
                yield event
                if not unseen:
                    break
        yield from events

        for key, word in sorted(filter(unseen.__contains__, self.doubts)):
            raise InputError(f"no map and no event of {source.path} has a {key} {quoted(word)}")
        self._check_across_devices(source, unseen)
        if self._first > max(count, 1):
            raise InputError(f"--from is {self._first}, but {source.path} ends at event {count}")
        if devices and all(("device", name) in unseen for name in devices):
            source.caveats.append(f"it has no event of {' or '.join(sorted(devices))} at all")
        if Mmio in unseen and count:
            source.caveats.append("it has no mmio event, so its log level may leave events out")
        if "actor" in self._words and source.stock:
            source.caveats.append("it does not say who made an mmio access, so --by omits those")

    def _check_across_devices(self, source: Source, unseen: set[object]) -> None:
        """One device reaches another's register only by DMA, in a guest that has both."""
        owners, asked = {device for device, _ in self._homes}, self._words.get("device")
        if not owners or not asked or owners & asked:
            return
        for side in asked, owners:
            if all(("device", name) in unseen for name in side):
                raise InputError(
                    f"no event can pass: that --register is the {' or '.join(sorted(owners))}'s, "
                    f"and {source.path} has no event of {' or '.join(sorted(side))}"
                )

    def _unmapped(self) -> Iterator[tuple[tuple[str, str], str]]:
        for key in self._words.keys() & {"device", "region"}:
            known = self._devices()
            if key == "region":
                known = sorted({*_UNMAPPED_REGIONS, *(region for _, region in self._all_homes())})
            for word in sorted(self._words[key].difference(known)):
                yield (key, word), unknown(key, word, known)

    def _check_possible(self) -> None:
        kinds = [
            (event, fault)
            for (event, fault), actors in _ACTORS.items()
            if self._allows("event", event)
            and self._allows("fault", fault)
            and any(self._allows("actor", actor) for actor in actors)
        ]
        if not kinds:
            raise InputError("no event can pass --event, --fault and --by together")
        if self.doubts or not (self._patterns or "region" in self._words):
            return
        anywhere = {*self._all_homes(), *itertools.product(self._devices(), _UNMAPPED_REGIONS)}
        homes = [home for home in self._homes or anywhere if self._allows("region", home[1])]
        if not homes:
            raise InputError("no event can pass: no such --register is in that --region")
        objections = [self._objection(*kind, home) for kind in kinds for home in sorted(homes)]
        if all(objections):
            raise InputError(f"no event can pass: {objections[0]}")

    def _objection(self, event: str, fault: str | None, home: _Home) -> str | None:
        """Why no event of this kind can be in that region."""
        device, region = home
        if fault == "iommu":
            return "DMA that the IOMMU stopped is in no region or register"
        found = self._maps.get(device)
        area = found.regions.get(region) if found else None
        if event == "mmio" and (region == _RAM or (area and area.kind == "dma")):
            return f"{region} is in RAM, where a CPU's accesses are not traced unless they fault"
        # The device of DMA is the bus master, which may reach another's region.
        if event != "dma" and not self._allows("device", device):
            return f"that --device has no such {'--register' if self._patterns else '--region'}"
        return None

    def _allows(self, key: str, word: str | None) -> bool:
        return key not in self._words or word in self._words[key]

    def _devices(self) -> list[str]:
        return [device.name for device in self._maps.all()]

    def _all_homes(self) -> Iterator[_Home]:
        return ((device.name, region) for device in self._maps.all() for region in device.regions)


def _noting_unplaced(events: Iterator[Event], source: Source) -> Iterator[Event]:
    for event in events:
        yield event
        if lacks_place(event):
            source.caveats.append(
                f"event {event.seq} is an unmapped fault with no known place, so it may be a match"
            )
            break
    yield from events


def _among(
    events: Iterator[Event], key: Callable[[Event], str | None], wanted: Collection[str]
) -> Iterator[Event]:
    return (event for event in events if key(event) in wanted)
