# SPDX-License-Identifier: BSD-2-Clause
"""What comes of running a scenario. The terminal, the files and the page are all made from this."""

from capio.results.model import (
    AttackInfo,
    Cause,
    ControlConfig,
    FindingInterrupt,
    Outcome,
    Run,
    Verdict,
)

__all__ = ["AttackInfo", "Cause", "ControlConfig", "FindingInterrupt", "Outcome", "Run", "Verdict"]
