# SPDX-License-Identifier: BSD-2-Clause
"""Each student's marks, and all of them as a CSV file."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from capio.teaching.lab import marking
from capio.teaching.lab.exercises import EXERCISES
from capio.teaching.lab.marking import Answer
from capio.teaching.lab.submissions import Submission
from capio.teaching.lab.workshop import Workshop
from capio.text import plain

_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# What a spreadsheet would take for a formula, a number, a truth value or a date.
_NOT_TEXT = re.compile(rf"[\W\d]|(true|false)\s*$|({_MONTH})[a-z]*[\W\d]*\d$", re.IGNORECASE)
# Where the decimal sign is a comma, a spreadsheet starts a cell after each semicolon.
_FORMULA_WITHIN = re.compile(r"(?<=;)(?=[\s\"]*[-+=@])")


@dataclass(frozen=True)
class Marks:
    """A point for each exercise."""

    student: str
    feedback: dict[str, str | None]
    """For each exercise that was marked, what is wrong, or None."""

    @property
    def total(self) -> int:
        return sum(why is None for why in self.feedback.values())

    @property
    def is_full(self) -> bool:
        return self.total == len(self.feedback)


def mark_all(workshop: Workshop, submissions: Sequence[Submission], seed: int) -> Iterator[Marks]:
    """Each as soon as it is known."""
    files = [item for submission in submissions for item in submission.files.items()]
    answers = [Answer(name, source) for name, source in files if isinstance(source, bytes)]
    verdicts = marking.mark(workshop, answers, seed)
    for submission in submissions:
        feedback = {
            name: next(verdicts) if isinstance(source, bytes) else _escaped(source)
            for name, source in submission.files.items()
        }
        yield Marks(_escaped(submission.student), feedback)
    next(verdicts, None)  # which ends the guest


def to_csv(everyone: Sequence[Marks]) -> bytes:
    """With a BOM, without which Excel does not read UTF-8."""
    stream = io.StringIO()
    table = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(["student", *EXERCISES, "total", "feedback"])
    for marks in everyone:
        known = marks.feedback
        points = [int(known[name] is None) if name in known else "" for name in EXERCISES]
        feedback = " | ".join(f"{name}.c: {why}" for name, why in known.items() if why)
        table.writerow([_as_text(marks.student), *points, marks.total, _as_text(feedback)])
    return stream.getvalue().encode("utf-8-sig")


def _escaped(text: str) -> str:
    return plain(text).plain.replace("\n", r"\n")


def _as_text(text: str) -> str:
    return "'" * bool(_NOT_TEXT.match(text)) + _FORMULA_WITHIN.sub("'", text)
