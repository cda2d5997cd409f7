# SPDX-License-Identifier: BSD-2-Clause
"""How much a guest may make the host keep. See docs/reference/limits.md."""

from dataclasses import asdict, dataclass, replace
from typing import Self

from capio.errors import InputError

MIB = 1 << 20
GIB = 1 << 30
_LARGEST = 1 << 60


@dataclass(frozen=True, kw_only=True)
class Limits:
    """In bytes, but for `windows`. A guest that reaches one is ended, with a `LimitError`."""

    log: int = GIB
    """The emulator's log of accesses, from which the trace is made."""
    capture: int = 2 * GIB
    """wire.pcap."""
    console: int = 64 * MIB
    """console.log."""
    messages: int = 64 * MIB
    """emulator.log."""
    frames: int = 256 * MIB
    """Frames from the guest that nothing has received yet."""
    output: int = 16 * MIB
    """One program's standard output and standard error together."""
    windows: int = 1 << 16
    """Windows that the guest's kernel has reported, open or closed."""

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not isinstance(value, int) or not 0 < value <= _LARGEST:
                raise InputError(
                    f"the limit `{name}` is a whole number from 1 to 2^60, not {value!r}"
                )

    def times(self, factor: int) -> Self:
        """For a run that is so many times as long. Only the log and the capture grow with that."""
        log, capture = (min(factor * size, _LARGEST) for size in (self.log, self.capture))
        return replace(self, log=log, capture=capture)


def in_units(size: int) -> str:
    """For example "16 MiB", or "1,000 bytes"."""
    for unit, name in (GIB, "GiB"), (MIB, "MiB"), (1 << 10, "KiB"):
        if size and size % unit == 0:
            return f"{size // unit:,} {name}"
    return f"{size:,} bytes"
