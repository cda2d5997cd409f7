# SPDX-License-Identifier: BSD-2-Clause
"""A checked manifest, and what it grants."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Self

from capio.manifest import blob
from capio.manifest.device import Device, Hazard, Region
from capio.manifest.positions import Where

DEFAULT_ROLE = "driver"


class Access(StrEnum):
    KERNEL = "kernel"
    RO = "ro"
    RW = "rw"


class Mapping(StrEnum):
    SLICES = "slices"
    PAGES = "pages"


@dataclass(frozen=True)
class Extent:
    """One repetition of a slice: the bytes of one capability."""

    name: str
    index: int
    region: str
    offset: int
    size: int
    access: Access
    role: str


@dataclass(frozen=True)
class Slice:
    """One [[slice]] table, or one piece of a table that gives a range."""

    name: str
    region: str
    offset: int
    size: int
    access: Access
    count: int = 1
    stride: int = 0
    role: str = DEFAULT_ROLE
    where: Where = field(default=(), compare=False, repr=False)
    """Its table in the file."""
    piece_of: str = field(default="", compare=False, repr=False)
    """The name of the range that it was cut from."""
    handler: Access = Access.KERNEL
    """The access of the role's interrupt handler."""

    def extent(self, index: int) -> Extent:
        offset = self.offset + index * self.stride
        return Extent(self.name, index, self.region, offset, self.size, self.access, self.role)

    def extents(self) -> Iterator[Extent]:
        return iter(self._extents)

    @cached_property
    def _extents(self) -> list[Extent]:
        return list(map(self.extent, range(self.count)))

    def spans(self) -> Iterator[range]:
        """The bytes of each repetition."""
        starts = (self.offset + index * self.stride for index in range(self.count))
        return (range(start, start + self.size) for start in starts)


@dataclass(frozen=True)
class Acceptance:
    """A hazard that the manifest takes on knowingly."""

    hazard: Hazard
    reason: str
    registers: tuple[str, ...] = ()
    """If none is named, wherever the hazard is."""
    where: Where = field(default=(), compare=False, repr=False)


@dataclass(frozen=True)
class Manifest:
    path: Path
    device: Device
    mapping: Mapping
    regions: dict[str, Region]
    """The device's regions, with the sizes and padding that this manifest gives them."""
    slices: tuple[Slice, ...]
    text: str = field(compare=False, repr=False)
    """The file as it was when it was loaded."""
    iommu: bool = False
    """Whether it needs an IOMMU to confine the device to its owner's memory."""
    accepted: tuple[Acceptance, ...] = field(default=(), compare=False)
    users: dict[str, int] = field(default_factory=dict)
    """By role, the only user who may claim it."""

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def roles(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(piece.role for piece in self.slices))

    def find(self, name: str, role: str = DEFAULT_ROLE) -> Slice | None:
        """Look a slice up by name, in any letter case. It may be a `kernel` one."""
        wanted = name.upper(), role.lower()
        return next((piece for piece in self.slices if (piece.name, piece.role) == wanted), None)

    def granted(self, role: str = DEFAULT_ROLE) -> list[Extent]:
        """List every capability that `role` gets, in the order of the file."""
        return [extent for piece in self._granted_slices(role) for extent in piece.extents()]

    def access_at(
        self, region: str, offset: int, size: int = 1, role: str = DEFAULT_ROLE
    ) -> Access:
        """Return the weakest access that the slices give `role` to any of `size` bytes.

        An alias and its target count as the same register. `mapping` is not considered.
        """
        if region not in self.regions:
            return Access.KERNEL
        pieces = [piece for piece in self._granted_slices(role) if piece.region == region]
        found = {
            _access_to(byte, pieces, self.regions[region]) for byte in range(offset, offset + size)
        }
        return next((access for access in Access if access in found), Access.KERNEL)

    def access_to(self, register: str, role: str = DEFAULT_ROLE) -> Access:
        """Return the best access that one slice gives `role` to all of a register, by any name.

        Of a field, it is that in any one entry. `mapping` is not considered.
        """
        return max(
            (piece.access for piece in self.covering(register, role)),
            key=list(Access).index,
            default=Access.KERNEL,
        )

    def covering(self, register: str, role: str = DEFAULT_ROLE) -> list[Slice]:
        """List the role's slices that have all of a register, or of a field in some entry."""
        wanted = self.device.register(register)
        region, size = self.regions[wanted.region], wanted.end - wanted.offset
        return [
            piece
            for piece in self._granted_slices(role)
            if piece.region == region.name
            and any(
                (offset - span.start) % region.entry_size + size <= piece.size
                for offset in region.spellings(wanted.offset)
                for span in piece.spans()
            )
        ]

    def for_handlers(self) -> Self:
        """Return what interrupt handlers get, as if each were a role called ROLE/handler."""
        slices = tuple(
            replace(piece, access=piece.handler, role=handler_of(piece.role))
            for piece in self.slices
            if piece.handler is not Access.KERNEL
        )
        return replace(self, slices=slices, mapping=Mapping.SLICES)

    def accepting(self, *hazards: Hazard | str, reason: str) -> Self:
        """Return this manifest, as if it had a further [[accept]] table."""
        more = tuple(Acceptance(Hazard(hazard), reason) for hazard in hazards)
        return replace(self, accepted=self.accepted + more)

    def to_blob(self) -> bytes:
        """Compile the manifest for the guest's kernel."""
        return blob.encode(self)

    def _granted_slices(self, role: str) -> list[Slice]:
        return [s for s in self.slices if s.role == role.lower() and s.access is not Access.KERNEL]


def handler_of(role: str) -> str:
    """What a role's interrupt handler is called. No role can have such a name."""
    return f"{role}/handler"


def process_of(role: str) -> str:
    """The role itself, or the one whose handler it is."""
    return role.partition("/")[0]


def _access_to(byte: int, pieces: list[Slice], region: Region) -> Access:
    spellings = region.spellings(next(region.resolve(byte, byte + 1))[0])
    for piece in pieces:
        for offset in spellings:
            index, within = divmod(offset - piece.offset, piece.stride or piece.size)
            if 0 <= index < piece.count and within < piece.size:
                return piece.access
    return Access.KERNEL
