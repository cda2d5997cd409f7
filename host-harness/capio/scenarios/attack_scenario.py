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

    manifest: str = DEFAULT
    defences_off: tuple[str, ...] = ()

    def __str__(self) -> str:
        return str(ControlConfig(self.manifest, self.defences_off))


PAGES = Control(f"{DEFAULT}-page")
PAPER = Control(f"{DEFAULT}-paper")


def without(*defences: str) -> Control:
    """The default manifest, with these defences off."""
    return Control(defences_off=defences)


@dataclass(frozen=True, kw_only=True)
class AttackScenario(Scenario):
    """A scenario that is an attack."""

    name: str
    summary: str
    device: str | None = None
    manifest: str = DEFAULT
    family: str = ""
    """Its heading in tables. By default it is the FAMILY of its file, or else its pack's name."""
    protects: Property = Property.ISOLATION
    defence: str = "capability checks"
    control: Control = PAGES
    needs_access_log: bool = False
    cost: int = 1
