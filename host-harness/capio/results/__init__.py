# SPDX-License-Identifier: BSD-2-Clause
"""What comes of running a scenario. The terminal, the files and the page are all made from this."""

from capio.results.model import (
    CHECK,
    DIFF,
    AttackInfo,
    Cause,
    ControlConfig,
    FindingInterrupt,
    Outcome,
    Remark,
    Remarks,
    Run,
    Verdict,
)

__all__ = [
    "CHECK",
    "DIFF",
    "AttackInfo",
    "Cause",
    "ControlConfig",
    "FindingInterrupt",
    "Outcome",
    "Remark",
    "Remarks",
    "Run",
    "Verdict",
]
