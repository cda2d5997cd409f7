# SPDX-License-Identifier: BSD-2-Clause
"""The kinds of target that an attack on any device names, and a pack's choice for each."""

from dataclasses import dataclass
from enum import Enum


class Kind(Enum):
    """The value is what a manifest must have, for the reason of a skip."""

    DENIED = "a writable slice of a BAR that also has bytes which the role may not write"
    DENIED_FIELD = "a writable slice of a ring or a BAR that also has denied bytes"
    DENIED_FROM_BUFFER = "a writable slice of a DMA region, and a slice of a BAR"
    SECRET = "a slice of a BAR that also has bytes which the role may not read"
    READ_ONLY = "a read-only slice, which for an atomic access has 4 aligned bytes"
    OWN = "a writable slice of 4 aligned bytes or more"
    OWN_BUFFER = "a writable slice of 8 bytes or more of a DMA region"
    ABOVE = "a slice of a BAR with denied bytes above it"
    AFTER = "a writable slice with denied bytes just after it"
    BEFORE = "a writable slice with denied bytes just before it"
    ACROSS = "a writable slice whose end is next to denied bytes"
    AROUND = "a writable slice on a cache line that also has denied bytes"
    STRADDLE = "a writable slice whose last byte is followed by a denied one"
    NEXT_FIELD = "a writable slice of under 16 bytes of a DMA region, before a denied byte"
    ADDRESS_REGISTER = "a writable slice of a BAR in which the map marks a dma-address"
    ADDRESS_FIELD = "a writable slice of a ring in which the map marks a dma-address"
    RUNNING = "a slice of a BAR"


@dataclass(frozen=True)
class Prefer:
    """An entry of a pack's TARGETS. The fields are as in `Attack`."""

    register: str
    value: int | None = None
    start: tuple[str, ...] = ()
    shift: int = 0
