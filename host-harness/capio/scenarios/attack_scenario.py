# SPDX-License-Identifier: BSD-2-Clause
"""What every attack declares: what it tests, what should stop it, and where it must succeed."""

from dataclasses import dataclass
from enum import StrEnum

from capio.manifest import DEFAULT, Manifest
from capio.scenarios.model import Scenario


class Property(StrEnum):
    """The four of the CAPIO paper's section 3.1.2."""

    ISOLATION = "isolation"
    UNFORGEABILITY = "unforgeability"
    PROVENANCE = "provenance"
    CONTAINMENT = "containment"


@dataclass(frozen=True)
class Control:
    """What to take from the manifest under test, or from the guest, for an attack to succeed."""

    manifest: str = ""
    """One that is weakened so already. It serves unless the user gives a manifest."""
    defences_off: tuple[str, ...] = ()
    pages: bool = False
    """Map whole regions, in place of slices."""
    granted: bool = False
    """Grant the attack's target."""
    unpadded: bool = False
    """Remove the padding of every region."""
    hybrid: bool = False
    """Run the same C as hybrid code, for an attack that is otherwise pure-capability."""


PAGES = Control(pages=True)
GRANTED = Control(granted=True)
UNPADDED = Control(unpadded=True)
HYBRID = Control(hybrid=True)


def without(*defences: str) -> Control:
    """The same manifest, with these defences of the guest switched off."""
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

    def control_skip_reason(self, manifest: Manifest) -> str | None:
        """Why it could not succeed in its control, though it can be tried under this manifest."""
        return None

    def to_grant(self, manifest: Manifest) -> tuple[str, str] | None:
        """The role, and the register, for a control with `granted`."""
        return None
