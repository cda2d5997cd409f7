# SPDX-License-Identifier: BSD-2-Clause
"""A process and its machine at one moment, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from capio.audit.paging import AddressSpace
from capio.audit.spans import Spans
from capio.isa.capability import Capability


@dataclass(frozen=True)
class Place:
    """Named device memory: a BAR, a ring, a UART."""

    name: str
    paddr: int
    size: int


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    registers: Mapping[str, Capability]
    """Those that EL0 can read."""
    granules: Mapping[int, Capability]
    """Every tagged granule of the machine, by physical address."""
    space: AddressSpace
    ram: Spans
    """Main memory. All else is device memory, and so is any place within it."""
    places: Sequence[Place]
    """Where two overlap, the first counts."""
