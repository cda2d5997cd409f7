# SPDX-License-Identifier: BSD-2-Clause
"""The one rule for green.

The exit status, the terminal, results.json, audit.json, JUnit, the Markdown and the page all take
their verdict and their headline from `conclude`.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from capio.errors import InputError, TestbedError
from capio.manifest.reading import some
from capio.report import merging
from capio.report.cases import Case
from capio.report.grades import Grade
from capio.report.model import Accepted
from capio.report.shards import Shard
from capio.report.summary import Summary
from capio.results import CHECK, DIFF, Outcome
from capio.results.audit import AUDIT_FILE
from capio.text import counted

FINDING = 1
"""The exit status of a breach or a wrong result."""

_NAMED_SCENARIOS = 3
_NOT_RECORDED = ("not recorded; `capio manifest check` lists them",)
_OF_THE_POLICY = {CHECK: "the manifest is unsafe", DIFF: "authority was gained"}
_AUDIT_PASSED = "the audit passed for the CPU"


@dataclass(frozen=True)
class Hazard:
    """One that a manifest under test accepts."""

    manifest: str
    accepted: Accepted

    def words(self, most: int | None = None) -> str:
        """For example "mine accepts reset in CTRL: we need it", with at most so many registers."""
        hazard, names = self.accepted.hazard, self.accepted.registers
        where = some(names, most or len(names)) or "no register that it grants"
        return f"{self.manifest} accepts {hazard} in {where}: {self.accepted.reason}"


@dataclass(frozen=True)
class Conclusion:
    """What some results come to."""

    status: int
    grade: Grade
    """PASS is green. SKIP is a shard that held, which is no verdict on the suite."""
    title: str
    """The headline's first words. It goes on with `hazards`."""
    hazards: list[Hazard]
    covers: list[str]
    """What the verdict is about, and what it leaves out."""
    gaps: list[str]
    """Why the results cannot be called whole."""
    refusals: list[str]
    """Those of `gaps` that make the folder bad input."""

    @property
    def headline(self) -> str:
        """All of it, in one line."""
        return ". ".join([self.title, *(hazard.words() for hazard in self.hazards)])

    def to_json(self) -> dict[str, Any]:
        """The `verdict` of results.json and audit.json."""
        return {
            "green": self.grade is Grade.PASS,
            "status": self.status,
            "headline": self.headline,
            "covers": self.covers,
            "gaps": self.gaps,
        }


def conclude(summary: Summary) -> Conclusion:
    """A finding outranks all else, since a CI job might just retry a failure of the testbed."""
    refusals, missing = merging.check(summary) if summary.merged else ([], [])
    refusals = [*summary.unreadable, *refusals]
    unfinished = [
        f"{_command_at(path, summary)} did not finish: {why}"
        for path, why in summary.unfinished.items()
    ]
    idle = list(_idle(summary))
    gaps = [*refusals, *unfinished, *missing, *idle, *_after_findings(summary)]

    grades = {case.grade for case in summary.cases}
    if Grade.FAIL in grades:
        status = FINDING
    elif refusals or (_untested(summary) and not unfinished and Grade.ERROR not in grades):
        status = InputError.exit_status
    else:
        status = TestbedError.exit_status if gaps or Grade.ERROR in grades else 0

    shard = None if summary.merged else _shard(summary)
    grade = {0: Grade.SKIP if shard else Grade.PASS, FINDING: Grade.FAIL}.get(status, Grade.ERROR)
    tried = {summary.label(case.policy) for case in _ran(summary.cases) if not case.is_control}
    hazards = [
        Hazard(summary.label(policy), accepted)
        for policy in summary.policies
        if summary.label(policy) in tried
        for accepted in policy.accepted
    ]
    skipped = sum(case.grade is Grade.SKIP for case in summary.cases)
    words = [_verdict(summary, status, qualified=bool(skipped or hazards or shard))]
    words += [f"{skipped:,} skipped"] * bool(skipped)
    words += [f"{counted(len(hazards), 'hazard')} accepted"] * bool(hazards)
    title = ", ".join(words)
    title = f"Only shard {shard}: {title}" if shard else title[0].upper() + title[1:]
    covers = list(dict.fromkeys(_covers(summary, shard)))
    return Conclusion(status, grade, title, hazards, covers, gaps, refusals)


def _verdict(summary: Summary, status: int, qualified: bool) -> str:
    """Only what nothing qualifies may be called all."""
    scenarios, controls, roles = map(_ran, summary.kinds.values())
    if status == FINDING:
        findings = [case for case in (*scenarios, *controls) if case.grade is Grade.FAIL]
        words = [_OF_THE_POLICY[case.name] for case in findings if case.name in _OF_THE_POLICY]
        findings = [case for case in findings if case.name not in _OF_THE_POLICY]
        breaches = sum(case.outcome is Outcome.BREACHED for case in findings)
        words += [counted(breaches, "breach", "breaches")] * bool(breaches)
        words += [counted(len(findings) - breaches, "wrong result")] * (len(findings) > breaches)
        words += ["the audit failed"] * any(case.grade is Grade.FAIL for case in roles)
        return ", ".join(words)
    if status == TestbedError.exit_status and summary.wrong:
        return "the testbed failed"
    if status:
        return "no verdict"
    if scenarios:
        if all(case.name.startswith("explore/") for case in scenarios):
            return "nothing was found"
        held = f"{len(scenarios):,} held" if qualified else "all held"
        return held + f", {_AUDIT_PASSED}" * bool(roles)
    if roles:
        return _AUDIT_PASSED
    return f"{counted(len(controls), 'attack') if qualified else 'every attack'} can succeed"


def _ran(cases: list[Case]) -> list[Case]:
    return [case for case in cases if case.grade is not Grade.SKIP]


def _shard(summary: Summary) -> Shard | None:
    shards = (part.document.shard for part in summary.parts)
    return next((shard for shard in shards if shard and shard.count > 1), None)


def _untested(summary: Summary) -> bool:
    """Controls show that attacks can succeed. Alone they say nothing of any policy."""
    scenarios, controls, roles = map(_ran, summary.kinds.values())
    return not scenarios and (summary.merged if controls else not roles)


def _idle(summary: Summary) -> Iterator[str]:
    idle = [
        part
        for part in summary.parts
        if all(entry.outcome is Outcome.SKIPPED for entry in part.document.scenarios)
        and part.source not in summary.unfinished
    ]
    for part in idle:
        why = "it covered no role" if part.is_audit else "no scenario ran"
        yield f"{_command_at(part.source, summary)} tested nothing, since {why}."
    if _untested(summary) and _ran(summary.kinds["control"]):
        yield "No scenario ran, only controls, so no policy was tested."
    elif not (summary.parts or summary.unfinished or summary.unreadable):
        yield "No scenario ran, so nothing was tested."


def _after_findings(summary: Summary) -> Iterator[str]:
    for case in summary.wrong:
        if case.grade is Grade.FAIL and case.problem:
            yield f"{case.name} under {summary.under(case)}: {case.problem}"


def _covers(summary: Summary, shard: Shard | None) -> Iterator[str]:
    if scenarios := _ran(summary.kinds["scenario"]):
        names = list(dict.fromkeys(case.name for case in scenarios))
        what = ", ".join(names)
        if len(names) > _NAMED_SCENARIOS:
            groups = Counter(name.partition("/")[0] for name in names)
            listed = ", ".join(f"{count} {group}" for group, count in groups.items())
            what = f"the {len(names):,} scenarios that ran" + f" ({listed})" * (len(groups) > 1)
        policies = dict.fromkeys(summary.label(case.policy) for case in scenarios)
        yield f"This covers only {what}, under {', '.join(policies)}."
    elif _ran(summary.kinds["control"]):
        yield "Controls show that the attacks can succeed. They test no policy."
    yield from dict.fromkeys(caveat for policy in summary.policies for caveat in policy.caveats)
    for driver, abi in dict.fromkeys((p.document.driver, p.document.abi) for p in summary.parts):
        named = [f"{driver.name} ({driver.digest})"] if driver else []
        if words := named + ["pure-capability code"] * (abi == "purecap"):
            yield f"The driver was {', as '.join(words)}."
    if shard:
        shares = [part.document for part in summary.parts if part.document.shard == shard]
        ran, selected = len(shares[0].scenarios), len(shares[0].selected)
        yield (
            f"It is only a share, {ran} of the {selected} selected. "
            f"`capio report` on all {shard.count} shards gives the verdict."
        )
    for part in summary.parts:
        if part.is_audit and (roles := [c for c in summary.cases if c.part is part]):
            scope = f"The audit of {summary.label(roles[0].policy)} covers the CPU, and not DMA."
            left = "; ".join(_NOT_RECORDED if part.dma_hazards is None else part.dma_hazards)
            yield scope + f" DMA hazards that remain: {left}." * bool(left)


def _command_at(path: Path, summary: Summary) -> str:
    kind, folder = ("audit", path.parent) if path.name == AUDIT_FILE else ("run", path)
    return f"The {kind}" + f" in {summary.place(folder)}" * (folder != summary.root)
