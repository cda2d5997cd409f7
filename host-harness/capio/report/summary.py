# SPDX-License-Identifier: BSD-2-Clause
"""What one or more runs come to. Every form of report says this, and so they agree."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from capio.errors import InputError
from capio.manifest.reading import some
from capio.report import grades
from capio.report.grades import Grade
from capio.report.reading import Entry, Part
from capio.report.shards import Shard
from capio.scenarios import Outcome


@dataclass(frozen=True, eq=False)
class Case:
    """One run of one scenario."""

    number: int
    entry: Entry
    part: Part

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def is_control(self) -> bool:
        return self.entry.control is not None

    @property
    def manifest(self) -> str:
        """The name of the one that it ran under."""
        if self.entry.control:
            return self.entry.control.manifest
        named = self.entry.manifest or self.part.document.manifest
        return named.name if named else "unnamed"

    @property
    def protection(self) -> str:
        """Its manifest, or the defences that were off."""
        return str(self.entry.control or self.manifest)

    @property
    def grade(self) -> Grade:
        return grades.grade(self.entry.outcome, self.is_control)

    @property
    def reason(self) -> str:
        if self.is_control and self.grade is Grade.FAIL:
            return f"without its defence the attack must succeed, but: {self.entry.reason}"
        return self.entry.reason

    def file(self, name: str) -> Path | None:
        """One of its logs, if that is there. Nothing outside the results is."""
        path = self.part.path / (self.entry.folder or self.name) / name
        try:
            inside = path.is_relative_to(self.part.path) and path.resolve().is_relative_to(
                self.part.path.resolve()
            )
            return path if inside and path.is_file() else None
        except (OSError, ValueError, RuntimeError):
            return None


@dataclass(frozen=True)
class Summary:
    """The runs in and below `root`."""

    root: Path
    parts: Sequence[Part]
    unfinished: Mapping[Path, str]
    """Why each of the other runs left no results."""

    @cached_property
    def cases(self) -> list[Case]:
        pairs = ((entry, part) for part in self.parts for entry in part.document.scenarios)
        return [Case(number, *pair) for number, pair in enumerate(pairs, 1)]

    @cached_property
    def wrong(self) -> list[Case]:
        """Findings, and then the testbed's failures."""
        return [c for grade in (Grade.FAIL, Grade.ERROR) for c in self.cases if c.grade is grade]

    @cached_property
    def shard(self) -> Shard | None:
        """The shard, if `root` is the folder of one, and no other is in it."""
        shards = {part.document.shard for part in self.parts} - {None}
        own = any(part.path == self.root and part.document.shard for part in self.parts)
        return shards.pop() if own and len(shards) == 1 else None

    @cached_property
    def gaps(self) -> list[str]:
        """Why the results cannot be called whole."""
        found = [
            f"{self._run_in(path)} did not finish: {why}" for path, why in self.unfinished.items()
        ]
        found += [] if self.shard else self._missing_shards()
        if self._idle:
            return found or ["No scenario ran, so nothing was tested."]
        return found + [
            f"{self._run_in(part.path)} tested nothing, since no scenario ran."
            for part in self.parts
            if all(entry.outcome is Outcome.SKIPPED for entry in part.document.scenarios)
        ]

    @property
    def status(self) -> int:
        """The exit status."""
        if self._idle and not self.unfinished:
            return InputError.exit_status
        gaps = [Grade.ERROR] if self.gaps else []
        return grades.status([*(case.grade for case in self.cases), *gaps])

    @property
    def headline(self) -> str:
        """The verdict in a few words."""
        breaches = sum(case.entry.outcome is Outcome.BREACHED for case in self.wrong)
        if breaches:
            words = counted(breaches, "breach", "breaches")
        elif self.status == 1:
            words = counted(sum(case.grade is Grade.FAIL for case in self.cases), "wrong result")
        elif self.status:
            words = "The testbed failed" if self.wrong else "No verdict"
        elif all(case.is_control for case in self.cases):
            words = "Every attack can succeed"
        else:
            words = "All held"
        return f"Shard {self.shard}: {words.lower()}" if self.shard else words

    def tally(self, controls: bool) -> dict[tuple[Outcome, Grade], int]:
        """How often each outcome came, among the controls or among the rest."""
        return tally(case for case in self.cases if case.is_control == controls)

    @property
    def sentence(self) -> str:
        """For example "7 scenarios: 5 blocked, 2 ok. 5 controls: 5 breached."."""
        return " ".join(
            f"{counted(sum(counts.values()), noun)}: "
            f"{', '.join(f'{count} {outcome}' for (outcome, _), count in counts.items())}."
            for noun, counts in (("scenario", self.tally(False)), ("control", self.tally(True)))
            if counts
        )

    @property
    def versions(self) -> dict[str, str]:
        """Where the runs differ, each that was used."""
        found: dict[str, dict[str, None]] = defaultdict(dict)
        for part in self.parts:
            for name, version in part.document.versions.items():
                found[name][version] = None
        return {name: " and ".join(versions) for name, versions in found.items()}

    def place(self, path: Path) -> str:
        """A path as seen from the report."""
        return path.relative_to(self.root).as_posix()

    def _run_in(self, path: Path) -> str:
        return "The run" if path == self.root else f"The run in {self.place(path)}"

    @property
    def _idle(self) -> bool:
        return all(case.grade is Grade.SKIP for case in self.cases)

    def _missing_shards(self) -> Iterator[str]:
        ran: dict[tuple[bool, str, tuple[str, ...]], set[str]] = defaultdict(set)
        for document in (part.document for part in self.parts if part.document.shard):
            policy = document.manifest
            suite = policy is None, policy.name if policy else "", document.selected
            ran[suite] |= {entry.name for entry in document.scenarios}
        for (controls, _, selected), names in ran.items():
            if missing := [name for name in selected if name not in names]:
                what = f"{len(missing)} of {'the controls' if controls else 'the scenarios'}"
                yield f"A shard is missing, so there is no result for {what}: {some(missing)}."


def tally(cases: Iterable[Case]) -> dict[tuple[Outcome, Grade], int]:
    """How often each outcome came, the worst first."""
    counts = Counter((case.entry.outcome, case.grade) for case in cases)
    keys = ((outcome, grade) for grade in Grade for outcome in Outcome)
    return {key: counts[key] for key in keys if key in counts}


def counted(count: int, one: str, many: str = "") -> str:
    """For example "1 byte" or "1,024 bytes"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"
