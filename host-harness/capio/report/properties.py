# SPDX-License-Identifier: BSD-2-Clause
"""What the results of `capio verify` show of each of the paper's four properties."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from capio.manifest.reading import some
from capio.report import evidence, words
from capio.report.cases import Case
from capio.report.grades import Grade
from capio.report.summary import Summary
from capio.results import CHECK, Outcome

# What each claims, the groups of scenarios that show it besides its attacks, and what none can.
_PROPERTIES = {
    "isolation": (
        "A process reaches the bytes that it was granted, and no others on the same page",
        ("inspect/", "audit/"),
        "Side channels, and faults of the processor.",
    ),
    "unforgeability": (
        "It cannot make a slice or a token, or widen one",
        ("audit/",),
        "Bugs in the kernel that no attack meets.",
    ),
    "provenance": (
        "Only the process that attached can use its role, and only until that role ends",
        (),
        "Whom a driver lends its slices to.",
    ),
    "containment": (
        "A driver cannot reset the device, steer its DMA, or reach another owner's data",
        (CHECK, "explore/"),
        "What a bounded search misses, and where real hardware differs from its model.",
    ),
}
_VERDICTS = {
    Grade.PASS: "held",
    Grade.FAIL: "broken",
    Grade.ERROR: "no verdict",
    Grade.SKIP: "not shown",
}
_MOST_REASONS = 4


class Property(NamedTuple):
    name: str
    claim: str
    grade: Grade
    means: list[str]
    """What was shown, and how."""
    gaps: list[str]

    @property
    def verdict(self) -> str:
        return _VERDICTS[self.grade]


def properties(summary: Summary) -> list[Property]:
    """Nothing, unless these are the results of one verification."""
    checks = [case for case in summary.cases if case.name == CHECK]
    if len(checks) != 1:
        return []
    cases = [case for case in summary.cases if case.part is checks[0].part]
    beside = checks[0].part.path.parent
    controls = {c.name: c for c in summary.kinds["control"] if c.part.path.parent == beside}
    found = []
    for name, (claim, groups, beyond) in _PROPERTIES.items():
        attacks = [case for case in cases if case.entry.protects == name]
        others = [case for case in cases if case.name.startswith(groups)]
        grades = {case.grade for case in attacks + others}
        if any(
            controls[a.name].grade in (Grade.FAIL, Grade.ERROR)
            for a in attacks
            if a.name in controls
        ):
            grades.add(Grade.ERROR)  # an attack that cannot succeed shows nothing
        worst = (Grade.FAIL, Grade.ERROR, Grade.PASS)
        grade = next((one for one in worst if one in grades), Grade.SKIP)
        means, gaps = _means(attacks, others, controls), _gaps(attacks, others, controls)
        found.append(Property(name.title(), claim, grade, list(means), [*gaps, beyond]))
    return found


def _means(
    attacks: Sequence[Case], others: Sequence[Case], controls: dict[str, Case]
) -> Iterator[str]:
    if wrong := [case.name for case in attacks if case.grade is Grade.FAIL]:
        yield f"Attacks that were not stopped as they must be: {some(wrong)}."
    if stopped := [case for case in attacks if case.grade is Grade.PASS]:
        shown = sum(_is_controlled(case, controls) for case in stopped)
        tried = f" Without their defence, {shown:,} of them succeeded." * bool(controls)
        yield f"Attacks stopped: {len(stopped):,}.{tried}"
    for case in others:
        if case.grade is not Grade.SKIP:
            yield f"{case.name}, {case.outcome}: {case.reason.partition(chr(10))[0]}."


def _gaps(
    attacks: Sequence[Case], others: Sequence[Case], controls: dict[str, Case]
) -> Iterator[str]:
    skipped: dict[str, list[str]] = defaultdict(list)
    for case in (*attacks, *others):
        if case.grade in (Grade.SKIP, Grade.ERROR):
            why = case.reason.partition("\n")[0]
            skipped[why if case.grade is Grade.SKIP else "the testbed failed"].append(case.name)
    commonest = sorted(skipped.items(), key=lambda item: -len(item[1]))
    for reason, names in commonest[:_MOST_REASONS]:
        yield f"{some(names, 3)}: {reason}."
    if rest := [name for _, names in commonest[_MOST_REASONS:] for name in names]:
        yield f"{some(rest, 3)}: skipped for other reasons, which each one's result gives."
    bare = [c.name for c in attacks if c.grade is Grade.PASS and not _is_controlled(c, controls)]
    if bare:
        yield f"{some(bare, 3)}: no control shows that the attack can succeed."
    for explored in filter(None, map(evidence.explored, others)):
        yield from (f"Role {explored.role}: {limit}" for limit in words.limits(explored))


def _is_controlled(attack: Case, controls: dict[str, Case]) -> bool:
    return attack.name in controls and controls[attack.name].outcome is Outcome.BREACHED
