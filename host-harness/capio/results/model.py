# SPDX-License-Identifier: BSD-2-Clause
"""Outcomes, verdicts and runs."""

from dataclasses import dataclass
from enum import StrEnum

from msgspec import Struct

from capio.manifest import Manifest

CHECK, DIFF = "policy/check", "policy/diff"
"""The scenarios of `capio verify` that only read manifests."""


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


class Remark(Struct, frozen=True):
    """What is wrong with a line of a manifest."""

    line: int
    text: str


class Remarks(Struct, frozen=True):
    """The evidence of a scenario that only reads the manifest."""

    remarks: tuple[Remark, ...]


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

    def __post_init__(self) -> None:
        if not isinstance(self.outcome, Outcome) or not isinstance(self.reason, str):
            raise TypeError("a Verdict takes an Outcome, such as Outcome.OK, and then a sentence")
        if not isinstance(self.evidence, Struct | None):
            raise TypeError("the evidence of a Verdict is a msgspec.Struct")


@dataclass(frozen=True)
class ControlConfig:
    """What an attack's control ran under: a manifest's name, and the defences that were off."""

    manifest: str
    defences_off: tuple[str, ...] = ()
    hybrid: bool = False
    """Whether the C of a pure-capability attack ran as hybrid code."""

    @property
    def is_only_a_manifest(self) -> bool:
        return not (self.defences_off or self.hybrid)

    def __str__(self) -> str:
        under = f"capio.off={','.join(self.defences_off)}" if self.defences_off else self.manifest
        return under + ", hybrid" * self.hybrid


@dataclass(frozen=True)
class Run:
    """One scenario's verdict, and the host time that it took."""

    name: str
    verdict: Verdict
    seconds: float = 0
    boot_seconds: float | None = None
    origin: str | None = None
    """Whether its guest was booted, restored or rewound."""
    control: ControlConfig | None = None
    """What was taken away, if this is an attack's control."""
    manifest: Manifest | None = None
    """What it ran under, or was skipped under."""
    traced: bool = False
    """Whether its guest was to leave a trace."""
    failure: str = ""
    """How the testbed failed after the verdict, which stands."""
    protects: str = ""
    """Of an attack: which of the paper's four properties it tests."""


class FindingInterrupt(KeyboardInterrupt):
    """Ctrl-C came when a finding had been made, but not yet handed back."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run


@dataclass(frozen=True, kw_only=True)
class AttackInfo:
    """What a report says of an attack, beside its results."""

    name: str
    family: str
    summary: str
    defence: str
    manifest: str
    """The one that it runs under, unless the user gives another."""
