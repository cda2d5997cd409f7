# SPDX-License-Identifier: BSD-2-Clause
"""What every attack declares: what it tests, what should stop it, and where it must succeed."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum

from capio.machine import Config, Machine
from capio.manifest import DEFAULT, Manifest
from capio.scenarios.model import Verdict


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
        return f"capio.off={','.join(self.defences_off)}" if self.defences_off else self.manifest


PAGES = Control("e1000e-page")
PAPER = Control("e1000e-paper")


def without(*defences: str) -> Control:
    """The default manifest, with these defences off."""
    return Control(defences_off=defences)


@dataclass(frozen=True, kw_only=True)
class AttackScenario(ABC):
    """A scenario that is an attack."""

    name: str
    summary: str
    device: str | None = "e1000e"
    manifest: str = DEFAULT
    protects: Property = Property.ISOLATION
    defence: str = "capability checks"
    control: Control = PAGES
    needs_access_log: bool = False
    """Whether it rests on events that an unmodified QEMU-CHERI does not log."""

    def configure(self, config: Config) -> Config:
        """The machine that it needs."""
        return config

    @abstractmethod
    def skip_reason(self, manifest: Manifest) -> str | None:
        """Why it cannot run under this manifest, if it cannot."""

    @abstractmethod
    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Try it and judge it."""
