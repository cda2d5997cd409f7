# SPDX-License-Identifier: BSD-2-Clause
"""The results of one or more commands, side by side. `conclusion` judges them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from capio.report.cases import Case, Part
from capio.report.grades import Grade
from capio.report.model import Policy
from capio.results import AttackInfo, Outcome
from capio.text import counted

_DIGEST_SHOWN = 7


@dataclass(frozen=True)
class Summary:
    """The results in and below `root`."""

    root: Path
    parts: Sequence[Part] = ()
    unfinished: Mapping[Path, str] = field(default_factory=dict)
    """By its folder, or its audit.json, why a command did not reach its end."""
    unreadable: Sequence[str] = ()
    """Why each of the other files of results could not be read."""
    merged: bool = False
    """Whether it speaks for all in `root`. If not, it is one command's account of itself."""
    attacks: Sequence[AttackInfo] = ()
    """Those that this capio knows."""

    @cached_property
    def cases(self) -> list[Case]:
        pairs = ((entry, part) for part in self.parts for entry in part.document.scenarios)
        return [Case(number, *pair) for number, pair in enumerate(pairs, 1)]

    @cached_property
    def kinds(self) -> dict[str, list[Case]]:
        """The cases that are each a "scenario", a "control" or an "audited role"."""
        found: dict[str, list[Case]] = {"scenario": [], "control": [], "audited role": []}
        for case in self.cases:
            kind = "control" if case.is_control else "scenario"
            found["audited role" if case.part.is_audit else kind].append(case)
        return found

    @cached_property
    def wrong(self) -> list[Case]:
        """Findings, and then the testbed's failures."""
        return [c for grade in (Grade.FAIL, Grade.ERROR) for c in self.cases if c.grade is grade]

    @cached_property
    def policies(self) -> list[Policy]:
        """The manifests under test. That of a control is there to be breached."""
        found = {_key(c.policy): c.policy for c in self.cases if not c.is_control}
        return list(found.values())

    @property
    def sentence(self) -> str:
        """For example "7 scenarios: 5 blocked, 2 ok. 5 controls: 5 breached."."""
        return " ".join(
            f"{counted(len(cases), kind)}: "
            f"{', '.join(f'{count} {outcome}' for (outcome, _), count in tally(cases).items())}."
            for kind, cases in self.kinds.items()
            if cases
        )

    @property
    def versions(self) -> dict[str, str]:
        """Where the runs differ, each that was used."""
        found: dict[str, dict[str, None]] = defaultdict(dict)
        for part in self.parts:
            for name, version in part.document.versions.items():
                found[name][version] = None
        return {name: " and ".join(versions) for name, versions in found.items()}

    def label(self, policy: Policy) -> str:
        """A manifest's name, with its digest if another file here has that name too."""
        namesakes = self._digests[policy.name]
        ambiguous = policy.digest and len(namesakes) > 1
        return f"{policy.name}@{policy.digest[:_DIGEST_SHOWN]}" if ambiguous else policy.name

    def protection(self, case: Case) -> str:
        """Its manifest, or what else its control took away."""
        control = case.entry.control
        return (
            self.label(case.policy) if not control or control.is_only_a_manifest else str(control)
        )

    def under(self, case: Case) -> str:
        """Its protection, and of several devices its own, unless the manifest's name says which."""
        protection, device = self.protection(case), case.policy.device
        unclear = len(self._devices) > 1 and device and protection.partition("-")[0] != device
        return f"{protection} on {device}" if unclear else protection

    def place(self, path: Path) -> str:
        """A path as seen from the report."""
        return path.relative_to(self.root).as_posix()

    @cached_property
    def _digests(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for case in self.cases:
            found[case.policy.name].update(filter(None, [case.policy.digest]))
        return found

    @cached_property
    def _devices(self) -> set[str]:
        return {case.policy.device for case in self.cases} - {""}


def _key(policy: Policy) -> tuple[str, str]:
    return policy.name, policy.digest


def tally(cases: Iterable[Case]) -> dict[tuple[Outcome, Grade], int]:
    """How often each outcome came, the worst first."""
    counts = Counter((case.outcome, case.grade) for case in cases)
    keys = ((outcome, grade) for grade in Grade for outcome in Outcome)
    return {key: counts[key] for key in keys if key in counts}
