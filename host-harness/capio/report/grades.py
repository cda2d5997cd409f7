# SPDX-License-Identifier: BSD-2-Clause
"""Compares an outcome with the one that was due."""

from enum import StrEnum

from capio.results import Outcome


class Grade(StrEnum):
    """The worst is first."""

    FAIL = "fail"
    ERROR = "error"
    PASS = "pass"
    SKIP = "skip"


def grade(outcome: Outcome, control: bool = False) -> Grade:
    """A control passes only if the attack succeeds."""
    if outcome is Outcome.ERROR:
        return Grade.ERROR
    if outcome is Outcome.SKIPPED:
        return Grade.SKIP
    as_due = outcome is Outcome.BREACHED if control else outcome.passed
    return Grade.PASS if as_due else Grade.FAIL
