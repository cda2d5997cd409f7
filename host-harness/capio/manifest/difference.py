# SPDX-License-Identifier: BSD-2-Clause
"""Compares two manifests by what each role can do, however the files put it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from capio.errors import InputError
from capio.manifest.device import Region, Stretch
from capio.manifest.model import Access, Manifest, Slice
from capio.manifest.reading import some
from capio.manifest.safety import effective, review

_LEVELS = list(Access)
_WORDS = "none", "ro", "rw"


@dataclass(frozen=True)
class Change:
    """Some bytes of a register, or of a field in all entries, to which a role's access differs."""

    role: str
    region: str
    register: str
    before: int
    after: int
    """Like `before`: 0 for no access, 1 for reading, 2 for writing too."""
    size: int


@dataclass(frozen=True)
class Difference:
    changes: list[Change]
    hazards_gained: dict[tuple[str, str], list[str]]
    """The registers, by role and hazard. Padding and the IOMMU count here."""
    hazards_lost: dict[tuple[str, str], list[str]]

    @property
    def gains(self) -> bool:
        """Whether any role can do something that it could not."""
        return bool(self.hazards_gained) or any(c.after > c.before for c in self.changes)

    def lines(self) -> Iterator[str]:
        """The difference for a terminal."""
        totals = []
        for sign, word, hazards in (
            ("+", "gained", self.hazards_gained),
            ("-", "lost", self.hazards_lost),
        ):
            changes = [c for c in self.changes if (c.after > c.before) == (sign == "+")]
            for role in dict.fromkeys([*(c.role for c in changes), *(r for r, _ in hazards)]):
                yield f"Role {role} {word}:"
                for c in (c for c in changes if c.role == role):
                    access = f"{_WORDS[c.before]} -> {_WORDS[c.after]}"
                    size = f"{c.size:>9,} byte{'s' * (c.size > 1)}"
                    yield f"{sign} {c.region:12} {c.register:20} {access:10} {size}"
                for (owner, hazard), names in hazards.items():
                    if owner == role:
                        yield f"{sign} hazard {hazard}: {some(names, 3)}"
                yield ""
            totals.append(
                f"{sum(c.size for c in changes):,} bytes and {len(hazards)} hazards {word}"
            )
        same = not (self.changes or self.hazards_gained or self.hazards_lost)
        yield "Both give the same authority." if same else "; ".join(totals) + "."


def compare(old: Manifest, new: Manifest) -> Difference:
    """What `new` gives that `old` does not, and the reverse."""
    if old.device.name != new.device.name:
        raise InputError(
            f"{old.path} is for {old.device.name} and {new.path} for {new.device.name}; "
            "compare two manifests of one device"
        )
    granted = effective(old), effective(new)
    changes = []
    for role, name in dict.fromkeys((s.role, s.region) for side in granted for s in side):
        region = max(old.regions[name], new.regions[name], key=lambda region: region.size)
        before, after = (_levels(side, role, region) for side in granted)
        counts: Counter[tuple[str, int, int]] = Counter()
        for stretch in old.device.stretches(name):
            was, now = _bytes_of(stretch, before, region), _bytes_of(stretch, after, region)
            if was != now:
                counts.update((stretch.name, a, b) for a, b in zip(was, now, strict=True) if a != b)
        changes += [Change(role, name, *key, size) for key, size in counts.items()]
    return Difference(changes, _hazards_only_in(new, old), _hazards_only_in(old, new))


def _levels(granted: list[Slice], role: str, region: Region) -> bytearray:
    """The role's access to each byte, with aliases resolved."""
    levels = bytearray(region.size)
    for piece in granted:
        if (piece.role, piece.region) == (role, region.name):
            level = bytes([_LEVELS.index(piece.access)])
            for extent in piece.extents():
                for low, high in region.resolve(extent.offset, extent.offset + extent.size):
                    levels[low:high] = level * (high - low)
    return levels


def _bytes_of(stretch: Stretch, levels: bytearray, region: Region) -> bytes:
    entries = range(0, region.size, region.entry_size)
    return b"".join(levels[entry + stretch.start : entry + stretch.end] for entry in entries)


def _hazards_only_in(one: Manifest, other: Manifest) -> dict[tuple[str, str], list[str]]:
    shared = {(f.piece.role, f.hazard, f.register) for f in review(other).findings}
    found: dict[tuple[str, str], list[str]] = {}
    for finding in review(one).findings:
        if (finding.piece.role, finding.hazard, finding.register) not in shared:
            found.setdefault((finding.piece.role, finding.hazard), []).append(finding.register)
    return found
