# SPDX-License-Identifier: BSD-2-Clause
"""Attacks and workloads, and how each is judged."""

from capio.scenarios.attack import Attack
from capio.scenarios.catalogue import SCENARIOS, select
from capio.scenarios.model import Outcome, Scenario, Verdict
from capio.scenarios.runner import Run, run
from capio.scenarios.verdict import Testimony

__all__ = [
    "SCENARIOS",
    "Attack",
    "Outcome",
    "Run",
    "Scenario",
    "Testimony",
    "Verdict",
    "run",
    "select",
]
