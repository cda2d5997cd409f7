# SPDX-License-Identifier: BSD-2-Clause
"""The Morello capability format, written apart from the emulator's so each checks the other."""

from dataclasses import dataclass, replace
from enum import IntFlag
from typing import Self

WORD = 1 << 64
SENTRY, LOAD_PAIR_BRANCH, LOAD_BRANCH = 1, 2, 3  # the object types that hardware unseals

_OTYPE_SHIFT, _PERMS_SHIFT = 31, 46
_SMALL = 1 << 30  # set when the exponent is zero, and so not stored


class Perm(IntFlag):
    """Permission bits."""

    GLOBAL = 1 << 0
    EXECUTIVE = 1 << 1
    MUTABLE_LOAD = 1 << 6
    BRANCH_SEALED_PAIR = 1 << 8
    SYSTEM = 1 << 9
    UNSEAL = 1 << 10
    SEAL = 1 << 11
    STORE_LOCAL = 1 << 12
    STORE_CAP = 1 << 13
    LOAD_CAP = 1 << 14
    EXECUTE = 1 << 15
    STORE = 1 << 16
    LOAD = 1 << 17


ALL_PERMS = (1 << 18) - 1


def _encode_bounds(base: int, limit: int) -> int:
    """Bits 94:64 for the tightest bounds that hold these."""
    if limit - base < 1 << 14:
        return _SMALL | limit % (1 << 14) << 16 | base % (1 << 16)
    for exponent in range(51):
        unit = 8 << exponent
        bottom, top = base // unit, -(-limit // unit)
        if top - bottom < 1 << 12:
            break
    stored = ~exponent % 64
    return (top % (1 << 11) << 3 | stored >> 3) << 16 | bottom % (1 << 13) << 3 | stored % 8


@dataclass(frozen=True, slots=True)
class Capability:
    """129 bits. `Capability(n)` is the integer n."""

    value: int = 0
    meta: int = 0
    tag: bool = False

    @classmethod
    def over(cls, base: int, length: int, perms: int = ALL_PERMS) -> Self:
        """A valid capability that points at `base`. Large bounds round outward."""
        return cls(base, perms << _PERMS_SHIFT | _encode_bounds(base, base + length), True)

    @property
    def perms(self) -> int:
        return self.meta >> _PERMS_SHIFT

    @property
    def otype(self) -> int:
        return self.meta >> _OTYPE_SHIFT & 0x7FFF

    @property
    def bounds(self) -> tuple[int, int]:
        """The base, and the limit just past the last byte."""
        bottom, top, exponent, implied = self.meta & 0xFFFF, self.meta >> 16 & 0x3FFF, 0, 0
        if not self.meta & _SMALL:
            exponent = ~(top % 8 << 3 | bottom % 8) % 64
            bottom, top, implied = bottom & ~7, top & ~7, 1 << 14
        if exponent > 50:
            return 0, WORD
        length = (top - bottom) % (1 << 14) + implied
        address = (self.value + (1 << 55)) % (1 << 56) - (1 << 55) >> exponent
        # The address lies between 1 and 2 eighths of 2^16 below the base, and the rest above.
        below = (1 << 13) + bottom % (1 << 13)
        base = (address - (address - bottom + below) % (1 << 16) + below << exponent) % WORD
        return base, base + (length << exponent)

    def at(self, value: int) -> Self:
        """The same bits and tag, with another address."""
        return replace(self, value=value % WORD)

    def without(self, perms: int) -> Self:
        return replace(self, meta=self.meta & ~(int(perms) << _PERMS_SHIFT))

    def sealed(self, otype: int) -> Self:
        """With this object type. Zero unseals."""
        return replace(self, meta=self.meta & ~(0x7FFF << _OTYPE_SHIFT) | otype << _OTYPE_SHIFT)

    def untagged(self) -> Self:
        return replace(self, tag=False)

    def __repr__(self) -> str:
        if not (self.meta or self.tag):
            return f"{self.value:#x}"
        base, limit = self.bounds
        return (
            f"<{self.tag:d}:{self.meta:016x}:{self.value:016x} [{base:#x}, {limit:#x}) "
            f"perms={self.perms:#x} otype={self.otype}>"
        )


NULL = Capability()
ROOT = Capability.over(0, WORD)
