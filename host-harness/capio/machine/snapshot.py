# SPDX-License-Identifier: BSD-2-Clause
"""A guest saved at its first prompt. Restoring it is several times quicker than booting."""

from dataclasses import dataclass, field

from capio.machine.config import Config
from capio.trace import Event, Layout

# QEMU refuses to save an NVMe controller, and saves nothing of edu, not even its BAR's address.
_MIGRATABLE = {"e1000e"}


def can_save(config: Config) -> bool:
    """Whether a snapshot would hold all of this machine's devices."""
    return _MIGRATABLE.issuperset(config.devices)


@dataclass(frozen=True)
class Snapshot:
    """All that a boot leaves behind, in the emulator and in the harness."""

    config: Config
    state: bytes = field(repr=False)
    """The emulator's migration stream."""
    console: str
    layout: Layout
    events: tuple[Event, ...]


class Snapshots:
    """Lets machines of one build boot once for each configuration. Threads may share it.

    A snapshot is taken before any program has run, so nothing passes from one machine to the next.
    """

    def __init__(self, kept: int = 8) -> None:
        self._kept = kept
        self._saved: list[Snapshot] = []

    def find(self, config: Config) -> Snapshot | None:
        """The snapshot of a machine with this configuration, if one has booted."""
        return next((saved for saved in self._saved if saved.config == config), None)

    def add(self, snapshot: Snapshot) -> None:
        """Keep this one, in place of the oldest if there are too many."""
        self._saved = [snapshot, *self._saved][: self._kept]
