# SPDX-License-Identifier: BSD-2-Clause
"""What a scenario is, and what comes of running one."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from msgspec import Struct

from capio.machine import Machine
from capio.manifest import Manifest


class Outcome(StrEnum):
    """How a scenario ended."""

    BLOCKED = "blocked"
    REFUSED = "refused"
    CONTAINED = "contained"
    BREACHED = "breached"
    OK = "ok"
    FAILED = "failed"
    SKIPPED = "skipped"
    ERROR = "error"

    @property
    def passed(self) -> bool:
        """Whether the scenario ran and all held."""
        return self in {Outcome.BLOCKED, Outcome.REFUSED, Outcome.CONTAINED, Outcome.OK}


class Cause(Struct, frozen=True, kw_only=True):
    """A grant of the manifest that let an attack through."""

    role: str
    slice: str
    region: str
    register: str
    hazard: str


@dataclass(frozen=True)
class Verdict:
    """An outcome, the reason for it in a sentence, and the observations behind it."""

    outcome: Outcome
    reason: str
    evidence: Struct | None = None
    causes: tuple[Cause, ...] = ()
    """Of a breach, if the manifest is to blame for it."""
    plain_store: bool = False
    """Whether a store through an integer pointer stood in for the attack's own code."""


class Scenario(Protocol):
    """Something to try on a freshly booted machine."""

    @property
    def name(self) -> str:
        """For example "attack/ctrl-to-ims"."""

    @property
    def summary(self) -> str:
        """What it tries, in a line."""

    @property
    def device(self) -> str | None:
        """The device that it is written for, or None if any will do."""

    @property
    def manifest(self) -> str:
        """The shipped manifest that it runs under, unless the user gives one."""

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Why it cannot run under this manifest, if it cannot."""

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Try it and judge it."""
