# SPDX-License-Identifier: BSD-2-Clause
"""Finds the grants that a breach came of."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from capio.manifest import Finding, Manifest, review
from capio.results import Cause, Outcome, Verdict


def causes(findings: Iterable[Finding]) -> tuple[Cause, ...]:
    """Each once, in order."""
    found = (
        Cause(
            role=finding.piece.role,
            slice=finding.piece.name,
            region=finding.piece.region,
            register=finding.register,
            hazard=finding.hazard.value,
        )
        for finding in findings
    )
    return tuple(dict.fromkeys(found))


def blame(verdict: Verdict, manifest: Manifest, guilty: Callable[[Finding], bool]) -> Verdict:
    """A breach, with those of the manifest's hazards that are `guilty` as its causes."""
    if verdict.outcome is not Outcome.BREACHED:
        return verdict
    return replace(verdict, causes=causes(filter(guilty, review(manifest).findings)))
