# SPDX-License-Identifier: BSD-2-Clause
"""What every attack declares: what it tests, what should stop it, and where it must succeed."""

from dataclasses import dataclass
from enum import StrEnum

from capio.manifest import DEFAULT
from capio.results import ControlConfig
from capio.scenarios.model import Scenario


class Property(StrEnum):
    """The four of the CAPIO paper's section 3.1.2."""

    ISOLATION = "isolation"
    UNFORGEABILITY = "unforgeability"
    PROVENANCE = "provenance"
    CONTAINMENT = "containment"


@dataclass(frozen=True)
class Control:
    """A shipped manifest, and defences to switch off, under which an attack must succeed."""

    manifest: str = "e1000e"
    defences_off: tuple[str, ...] = ()

    def __str__(self) -> str:
        return str(ControlConfig(self.manifest, self.defences_off))


PAGES = Control("e1000e-page")
PAPER = Control("e1000e-paper")


def without(*defences: str) -> Control:
    """The default manifest, with these defences off."""
    return Control(defences_off=defences)


@dataclass(frozen=True, kw_only=True)
class AttackScenario(Scenario):
    """A scenario that is an attack."""

    name: str
    summary: str
    device: str | None = "e1000e"
    manifest: str = DEFAULT
    protects: Property = Property.ISOLATION
    defence: str = "capability checks"
    control: Control = PAGES
    needs_access_log: bool = False
    cost: int = 1
