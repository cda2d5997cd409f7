# SPDX-License-Identifier: BSD-2-Clause
"""A checked manifest, and what it grants."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from capio.manifest import blob
from capio.manifest.device import Device, Region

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
    """One [[slice]] table."""

    name: str
    region: str
    offset: int
    size: int
    access: Access
    count: int = 1
    stride: int = 0
    role: str = DEFAULT_ROLE

    def extents(self) -> Iterator[Extent]:
        for index in range(self.count):
            offset = self.offset + index * self.stride
            yield Extent(self.name, index, self.region, offset, self.size, self.access, self.role)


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

    def to_blob(self) -> bytes:
        """Compile the manifest for the guest's kernel."""
        return blob.encode(self)

    def _granted_slices(self, role: str) -> list[Slice]:
        return [s for s in self.slices if s.role == role.lower() and s.access is not Access.KERNEL]


def _access_to(byte: int, pieces: list[Slice], region: Region) -> Access:
    target = next(region.resolve(byte, byte + 1))[0]
    spellings = [target] + [
        alias.offset + target - alias.target
        for alias in region.aliases
        if alias.target <= target < alias.target + alias.size
    ]
    for piece in pieces:
        for offset in spellings:
            index, within = divmod(offset - piece.offset, piece.stride or piece.size)
            if 0 <= index < piece.count and within < piece.size:
                return piece.access
    return Access.KERNEL
