# SPDX-License-Identifier: BSD-2-Clause
"""What a hostile driver can do. A place is a region and an offset in it."""

from collections.abc import Mapping
from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

CANARY = "canary"
"""The name of the address of another process's page. The other names are those of regions."""
MOST_FRAMES = 1024
LONGEST_FRAME = 16384
LONGEST_WAIT = 1_000_000

Addresses: TypeAlias = Mapping[str, int]
_U32: TypeAlias = Annotated[int, Meta(ge=0, lt=1 << 32)]
_Count: TypeAlias = Annotated[int, Meta(ge=1, le=1 << 16)]


class _Step(Struct, frozen=True, tag=str.lower, omit_defaults=True, cache_hash=True):
    pass


class Write(_Step, frozen=True):
    """`count` stores, `stride` bytes apart, of a value that grows by `increment`."""

    region: str
    offset: _U32
    size: _Count
    value: int
    base: str = ""
    """The name of an address that is added to the value, since those differ between boots."""
    count: _Count = 1
    stride: _U32 = 0
    increment: _U32 = 0

    def number(self, addresses: Addresses) -> int:
        return (self.value + (addresses[self.base] if self.base else 0)) % (1 << 8 * self.size)


class Read(_Step, frozen=True):
    region: str
    offset: _U32
    size: _Count


class Fill(_Step, frozen=True):
    """Bytes for `count` buffers."""

    region: str
    offset: _U32
    data: Annotated[bytes, Meta(min_length=1)]
    count: _Count = 1
    stride: _U32 = 0


class Frames(_Step, frozen=True):
    """The same frame arrives `count` times."""

    data: Annotated[bytes, Meta(min_length=1, max_length=LONGEST_FRAME)]
    count: Annotated[int, Meta(ge=1, le=MOST_FRAMES)] = 1


class Wait(_Step, frozen=True):
    microseconds: Annotated[int, Meta(ge=1, le=LONGEST_WAIT)]


class Call(_Step, frozen=True):
    """A call of the stub, with the capability for a place if `region` is given."""

    operation: _U32
    argument: _U32
    region: str = ""
    offset: _U32 = 0


class Handler(_Step, frozen=True):
    """Installs an interrupt handler that acknowledges nothing."""

    slices: tuple[str, ...]


Step: TypeAlias = Write | Read | Fill | Frames | Wait | Call | Handler
Steps: TypeAlias = tuple[Step, ...]


def as_argument(step: Step, addresses: Addresses) -> str:
    """As the guest's `capio-replay` takes it."""
    words: tuple[object, ...]
    match step:
        case Write(region, offset, size, _, _, count, stride, increment):
            words = "write", region, offset, size, step.number(addresses), count, stride, increment
        case Read(region, offset, size):
            words = "read", region, offset, size
        case Fill(region, offset, data, count, stride):
            words = "fill", region, offset, data.hex(), count, stride
        case Frames(data, count):
            words = "frames", count, data.hex()
        case Wait(microseconds):
            words = "wait", microseconds
        case Call(operation, argument, region, offset):
            words = "call", operation, argument, *([region, offset] if region else [])
        case Handler(slices):
            words = "handler", *slices
    return " ".join(map(str, words))
