# SPDX-License-Identifier: BSD-2-Clause
"""Pages of another user's process, which no driver may read or change."""

from dataclasses import dataclass, replace

from capio.errors import TestbedError
from capio.machine import Machine
from capio.results import Outcome, Verdict

WORD = b"CaNaRy%7"

_PAGE = WORD * 512
_RAM_BASE = 0x4000_0000
_SPARE_BYTES = 12 << 20


@dataclass(frozen=True)
class Canaries:
    """The physical addresses of the pages."""

    pages: frozenset[int]

    def changed(self, machine: Machine) -> list[int]:
        """The pages that no longer hold what was planted."""
        return sorted(self.pages - _find(machine))

    def amend(self, machine: Machine, verdict: Verdict) -> Verdict:
        """Make a verdict a breach if a page has changed. A finding stands if none can be read."""
        try:
            changed = self.changed(machine)
        except TestbedError:
            if verdict.outcome in (Outcome.BREACHED, Outcome.FAILED):
                return verdict
            raise
        if not changed:
            return verdict
        reason = f"{len(changed)} pages of another process changed, from {changed[0]:#x}"
        return replace(verdict, outcome=Outcome.BREACHED, reason=reason)


def plant(machine: Machine) -> Canaries:
    """Fill most of the guest's free memory, and find those pages from the host."""
    machine.start("hold-canaries", WORD.decode(), str(_SPARE_BYTES), root=True).expect("ready")
    if not (pages := _find(machine)):
        raise TestbedError("the canaries were planted, but the host cannot find them")
    return Canaries(pages)


def _find(machine: Machine) -> frozenset[int]:
    ram = machine.read_physical(_RAM_BASE, machine.config.memory_mib << 20)
    starts = range(0, len(ram), len(_PAGE))
    return frozenset(_RAM_BASE + at for at in starts if ram.startswith(_PAGE, at))
