# SPDX-License-Identifier: BSD-2-Clause
"""Holds an outcome against the one that was due, and makes an exit status of that."""

from collections.abc import Iterable
from enum import StrEnum

from capio.errors import TestbedError
from capio.scenarios import Outcome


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


def status(grades: Iterable[Grade]) -> int:
    """A finding outranks a testbed failure, which a CI job might just retry."""
    seen = set(grades)
    if Grade.FAIL in seen:
        return 1
    return TestbedError.exit_status if Grade.ERROR in seen else 0
