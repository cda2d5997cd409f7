# SPDX-License-Identifier: BSD-2-Clause
"""The results as a CI job's summary."""

import re
import textwrap
from collections.abc import Iterable, Sequence

from capio.report import words
from capio.report.cases import Case
from capio.report.conclusion import Conclusion
from capio.report.grades import Grade
from capio.report.matrix import matrix
from capio.report.properties import properties
from capio.report.summary import Summary
from capio.text import plain

_MARKS = {Grade.PASS: "✅", Grade.FAIL: "❌", Grade.ERROR: "⚠️", Grade.SKIP: "⏭️"}
_LONGEST = 300
_MOST_NAMED = 8
# An underscore inside a word is no emphasis, and a colon before a space starts no link or emoji.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$@#]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|:(?! )")


def render(summary: Summary, conclusion: Conclusion) -> str:
    """The verdict and what went wrong, and then the rest, folded away."""
    heading = f"## {_MARKS[conclusion.grade]} capio: {conclusion.title}"
    heading += "".join(f"<br><sub>{_text(h.words(_MOST_NAMED))}</sub>" for h in conclusion.hazards)
    blocks = [heading, summary.sentence, *map(_text, conclusion.covers)]
    blocks += [f"> {_text(gap)}" for gap in conclusion.gaps]
    if summary.wrong:
        blocks.append(_cases(summary.wrong, summary))
    if shown := properties(summary):
        lines = (
            [
                f"{_MARKS[one.grade]} {one.name}",
                *("<br>".join(map(_text, part)) for part in (one.means, one.gaps)),
            ]
            for one in shown
        )
        blocks.append(_table(["Property", "What was shown", "Not covered"], lines))
    if long := [h for h in conclusion.hazards if len(h.accepted.registers) > _MOST_NAMED]:
        blocks += _folded(
            "Every register accepted", "\n".join(f"- {_text(h.words())}" for h in long)
        )

    found = matrix(summary)
    rows = [row for family in found.families.values() for row in family]
    if rows:
        heads = [
            "Control" if column.controls else _text(name) or "Its own manifest"
            for column, name in found.columns.items()
        ]
        cells = (
            [
                _text(row.name),
                *(_cell(row.cells.get(c), name, summary) for c, name in found.columns.items()),
            ]
            for row in rows
        )
        blocks += _folded("Attack against protection", _table(["Attack", *heads], cells))
    attacks = {row.name for row in rows}
    if others := [case for case in summary.cases if case.name not in attacks]:
        blocks += _folded("Other scenarios", _cases(others, summary))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _cases(cases: Iterable[Case], summary: Summary) -> str:
    rows = ([_text(c.name), _text(summary.under(c)), _outcome(c), _reason(c)] for c in cases)
    return _table(["Scenario", "Under", "Outcome", "Reason"], rows)


def _reason(case: Case) -> str:
    reason = textwrap.shorten(plain(case.reason).plain, _LONGEST, placeholder=" …")
    return "<br>".join(map(_text, [reason, *words.grants(case.entry.causes, _MOST_NAMED)]))


def _cell(case: Case | None, heading: str, summary: Summary) -> str:
    """It names its manifest, unless the column's heading does."""
    if case is None:
        return ""
    return _outcome(case) + f" under {_text(summary.under(case))}" * (not heading)


def _outcome(case: Case) -> str:
    return (
        f"{_MARKS[case.grade]} {case.outcome}" + f" ({words.PLAIN_STORE})" * case.entry.plain_store
    )


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *rows))


def _folded(title: str, body: str) -> list[str]:
    return [f"<details><summary>{title}</summary>", body, "</details>"]


def _text(text: str) -> str:
    """One line, in which nothing is markup."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(plain(text).plain.split()))
