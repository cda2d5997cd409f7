# SPDX-License-Identifier: BSD-2-Clause
"""The events of a trace. `None` in a field means that the emulator cannot tell."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

Access: TypeAlias = Literal["read", "write"]
Fault: TypeAlias = Literal[
    "tag", "seal", "bounds", "permission", "page-permission", "unmapped", "iommu"
]
Natural: TypeAlias = Annotated[int, Meta(ge=0)]


class Hex(int):
    """A number that can pass 2^53, and so is a hex string in JSON."""

    __slots__ = ()

    def __repr__(self) -> str:
        return hex(self)


def encode_hex(value: object) -> str:
    """The `enc_hook` that msgspec needs for structures with a `Hex`."""
    if isinstance(value, Hex):
        return hex(value)
    raise NotImplementedError(type(value))


def decode_hex(kind: type, value: object) -> Hex:
    """The `dec_hook` that msgspec needs for structures with a `Hex`."""
    if kind is not Hex:
        raise NotImplementedError(kind)
    if not isinstance(value, str) or not value.startswith("0x"):
        raise ValueError("Expected a hex string")
    return Hex(value, 16)


class Capability(Struct, frozen=True, gc=False):
    """The capability that authorised, or failed to authorise, an access."""

    register: str
    tag: bool
    base: Hex
    length: Hex
    address: Hex
    permissions: tuple[str, ...]
    otype: int


class _Event(Struct, frozen=True, gc=False, tag_field="event"):
    seq: int
    device: str | None
    region: str | None
    offset: Natural | None
    size: Natural | None
    access: Access

    def touches(self, region: str, offset: int, size: int) -> bool:
        """Whether the access overlaps these bytes. An unknown size counts as one byte."""
        return (
            self.region == region
            and self.offset is not None
            and self.offset < offset + size
            and offset < self.offset + (self.size or 1)
        )


class Mmio(_Event, frozen=True, tag="mmio"):
    """A CPU access that reached a device."""

    value: Hex
    register: str | None = None
    cpu: int | None = None
    el: int | None = None
    """0 for a process and 1 for the kernel. None also if another device made the access."""


class Dma(_Event, frozen=True, tag="dma"):
    """An access by `device`, as bus master."""

    paddr: Hex
    register: str | None = None
    target: str | None = None
    """The device whose region it reached."""

    @property
    def landed(self) -> bool:
        """False if bus mastering was off, or nothing is at that address."""
        return self.region != "unassigned"


class Blocked(_Event, frozen=True, tag="blocked"):
    """An access that a fault stopped."""

    fault: Fault
    cpu: int | None = None
    el: int | None = None
    pc: Hex | None = None
    vaddr: Hex | None = None
    paddr: Hex | None = None
    capability: Capability | None = None
    register: str | None = None
    iova: Hex | None = None
    """Of an `iommu` fault: the address that `device`, as bus master, asked for."""


Event: TypeAlias = Mmio | Dma | Blocked


def owner(event: Event) -> str | None:
    """The device whose region an event is in."""
    return event.target if isinstance(event, Dma) else event.device
