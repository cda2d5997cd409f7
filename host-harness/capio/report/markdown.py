# SPDX-License-Identifier: BSD-2-Clause
"""The results as a CI job's summary."""

import re
import textwrap
from collections.abc import Iterable, Sequence

from capio.report.grades import Grade
from capio.report.matrix import matrix
from capio.report.summary import Case, Summary
from capio.text import plain

_MARKS = {Grade.PASS: "✅", Grade.FAIL: "❌", Grade.ERROR: "⚠️", Grade.SKIP: "⏭️"}
_LONGEST = 300


def render(summary: Summary) -> str:
    """The verdict and what went wrong, and then the rest, folded away."""
    grade = {0: Grade.PASS, 1: Grade.FAIL}.get(summary.status, Grade.ERROR)
    blocks = [f"## {_MARKS[grade]} capio: {summary.headline}", summary.sentence]
    blocks += [f"> {_text(gap)}" for gap in summary.gaps]
    if summary.wrong:
        blocks.append(_cases(summary.wrong))

    found = matrix(summary)
    rows = [row for family in found.families.values() for row in family]
    if rows:
        heads = [
            "Control" if column.controls else _text(name) or "Its own manifest"
            for column, name in found.columns.items()
        ]
        cells = (
            [_text(row.name), *(_outcome(row.cells.get(column)) for column in found.columns)]
            for row in rows
        )
        blocks += _folded("Attack against protection", _table(["Attack", *heads], cells))
    attacks = {row.name for row in rows}
    if others := [case for case in summary.cases if case.name not in attacks]:
        blocks += _folded("Other scenarios", _cases(others))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _cases(cases: Iterable[Case]) -> str:
    rows = ([_text(c.name), _text(c.protection), _outcome(c), _text(c.reason)] for c in cases)
    return _table(["Scenario", "Under", "Outcome", "Reason"], rows)


def _outcome(case: Case | None) -> str:
    return f"{_MARKS[case.grade]} {case.entry.outcome}" if case else ""


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *rows))


def _folded(title: str, body: str) -> list[str]:
    return [f"<details><summary>{title}</summary>", body, "</details>"]


def _text(text: str) -> str:
    """One line, in which nothing is markup."""
    line = textwrap.shorten(plain(text).plain, _LONGEST, placeholder=" …")
    return re.sub(r"[\\`*_\[\]<>|&~$@#:]", r"\\\g<0>", line)
