# SPDX-License-Identifier: BSD-2-Clause
"""Compares two manifests by what each role can do, however the files put it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from capio.errors import InputError
from capio.manifest.device import Hazard, Region, Stretch
from capio.manifest.dma import dma_grants
from capio.manifest.model import Access, Manifest, Slice
from capio.manifest.places import effective
from capio.manifest.reading import some
from capio.manifest.safety import Finding, review

# A role's access to a byte. The last two are the same authority.
_NONE, _READ, _WRITE_BY_DMA, _WRITE = range(4)
_WORDS = "none", "ro", "rw by DMA", "rw"

_Findings = dict[tuple[str, Hazard, str], Finding]
"""By role, hazard and register."""


class Change(NamedTuple):
    """Some bytes of a register, or of a field in all entries, to which a role's access differs."""

    role: str
    region: str
    register: str
    before: int
    after: int
    size: int

    @property
    def is_by_dma(self) -> bool:
        """Whether it is a gain of no slice, but of what the role can have the device write."""
        return self.before < self.after == _WRITE_BY_DMA

    @property
    def access(self) -> str:
        """For example "none -> rw"."""
        return f"{_WORDS[self.before]} -> {_WORDS[self.after]}"


class Widening(NamedTuple):
    """A way in which a role's authority is greater in one manifest, other than by its bytes."""

    role: str
    kind: str
    text: str
    registers: Sequence[str] = ()


@dataclass(frozen=True)
class Difference:
    changes: list[Change]
    gained: list[Widening]
    lost: list[Widening]

    @property
    def gains(self) -> bool:
        """Whether any role can do something that it could not."""
        return bool(self.gained) or any(c.after > c.before for c in self.changes)

    def lines(self) -> Iterator[str]:
        """The difference for a terminal."""
        totals = []
        width = max((len(_access(change)) for change in self.changes), default=0)
        for sign, word, others in ("+", "gained", self.gained), ("-", "lost", self.lost):
            changes = [c for c in self.changes if (c.after > c.before) == (sign == "+")]
            for role in dict.fromkeys([c.role for c in changes] + [w.role for w in others]):
                yield f"Role {role} {word}:"
                for c in (c for c in changes if c.role == role):
                    size = f"{c.size:>9,} byte{'s' * (c.size > 1)}"
                    yield f"{sign} {c.region:12} {c.register:20} {_access(c):{width}} {size}"
                yield from (f"{sign} {w.kind} {w.text}" for w in others if w.role == role)
                yield ""
            hazards = sum(item.kind == "hazard" for item in others)
            parts = [
                f"{sum(c.size for c in changes):,} bytes",
                f"{hazards} hazard{'s' * (hazards != 1)}",
            ]
            parts += dict.fromkeys(f"some {w.kind}" for w in others if w.kind != "hazard")
            totals.append(f"{', '.join(parts[:-1])} and {parts[-1]} {word}")
        same = not (self.changes or self.gained or self.lost)
        yield "Both give the same authority." if same else "; ".join(totals) + "."


def check_comparable(old: Manifest, new: Manifest) -> None:
    """Raise InputError unless both are for one device."""
    if old.device.name != new.device.name:
        raise InputError(
            f"{old.path} is for {old.device.name} and {new.path} for {new.device.name}; "
            "compare two manifests of one device"
        )


def compare(old: Manifest, new: Manifest) -> Difference:
    """What `new` gives that `old` does not, and the reverse."""
    check_comparable(old, new)
    return Difference(list(_changes(old, new)), _widenings(old, new), _widenings(new, old))


def _access(change: Change) -> str:
    return change.access.ljust(len("none -> rw"))


def _changes(old: Manifest, new: Manifest) -> Iterator[Change]:
    sides = _grants(old), _grants(new)
    for role, name in dict.fromkeys(key for side in sides for key in side):
        region = max(old.regions[name], new.regions[name], key=lambda region: region.size)
        before, after = (_levels(side.get((role, name), []), region) for side in sides)
        counts: Counter[tuple[str, int, int]] = Counter()
        for stretch in old.device.stretches(name):
            was, now = _bytes_of(stretch, before, region), _bytes_of(stretch, after, region)
            if was != now:
                for (a, b), size in Counter(zip(was, now, strict=True)).items():
                    if a != b and min(a, b) < _WRITE_BY_DMA:
                        counts[stretch.name, a, b] += size
        yield from (Change(role, name, *key, size) for key, size in counts.items())


def _grants(manifest: Manifest) -> dict[tuple[str, str], list[tuple[int, Slice]]]:
    """By role and region, the slices with the access that each gives."""
    leveled = [(_WRITE if s.access is Access.RW else _READ, s) for s in effective(manifest)]
    leveled += [(_WRITE_BY_DMA, piece) for piece in dma_grants(manifest)]
    found: dict[tuple[str, str], list[tuple[int, Slice]]] = {}
    for level, piece in leveled:
        found.setdefault((piece.role, piece.region), []).append((level, piece))
    return found


def _levels(granted: list[tuple[int, Slice]], region: Region) -> bytearray:
    """The best access to each byte, with aliases resolved."""
    levels = bytearray([_NONE]) * region.size
    for level, piece in sorted(granted, key=lambda pair: pair[0]):
        for span in piece.spans():
            for low, high in region.resolve(span.start, span.stop):
                levels[low:high] = bytes([level]) * (high - low)
    return levels


def _bytes_of(stretch: Stretch, levels: bytearray, region: Region) -> bytes:
    entries = range(0, region.size, region.entry_size)
    return b"".join(levels[entry + stretch.start : entry + stretch.end] for entry in entries)


def _widenings(less: Manifest, more: Manifest) -> list[Widening]:
    few, many = _findings(less), _findings(more)
    return [*_hazards(few, many), *_reaches(less, more, few, many), *_users(less, more)]


def _findings(manifest: Manifest) -> _Findings:
    return {(f.piece.role, f.hazard, f.register): f for f in review(manifest).findings}


def _hazards(few: _Findings, many: _Findings) -> Iterator[Widening]:
    found: dict[tuple[str, Hazard], list[str]] = {}
    for role, hazard, register in (key for key in many if key not in few):
        found.setdefault((role, hazard), []).append(register)
    for (role, hazard), names in found.items():
        yield Widening(role, "hazard", f"{hazard}: {some(names, 3)}", names)


def _reaches(less: Manifest, more: Manifest, few: _Findings, many: _Findings) -> Iterator[Widening]:
    """DMA that gets out of the owner's memory under both, and further under `more`."""
    found: dict[tuple[str, str], list[str]] = {}
    thinner = [r.name for r in more.regions.values() if r.padding < less.regions[r.name].padding]
    for key in (key for key in many if key in few):
        (role, hazard, register), near, far = key, few[key].reach, many[key].reach
        if far > near:
            found.setdefault((role, f"{_beyond(near)} -> {_beyond(far)}"), []).append(register)
        elif far == math.inf and hazard is not Hazard.DMA_ADDRESS and thinner:
            # The map does not say how far this goes, so any padding may have been what held it.
            found.setdefault((role, f"less padding after {some(thinner)}"), []).append(register)
    for (role, how), names in found.items():
        yield Widening(role, "DMA reach", f"of {some(names, 3)}: {how}", names)


def _beyond(reach: float) -> str:
    if reach == math.inf:
        return "all memory"
    return f"{reach:,} bytes too far" if reach else "the device's own memory"


def _users(less: Manifest, more: Manifest) -> Iterator[Widening]:
    for role, user in less.users.items():
        if role in more.roles and more.users.get(role) != user:
            who = f"user {more.users[role]}" if role in more.users else "any user"
            yield Widening(role, "users", f"who may claim it: user {user} -> {who}")
