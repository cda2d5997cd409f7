# SPDX-License-Identifier: BSD-2-Clause
"""Attacks and workloads, and how each is judged."""

from capio.scenarios.attack import Attack
from capio.scenarios.attack_scenario import AttackScenario, Control, Property
from capio.scenarios.catalogue import ATTACKS, SCENARIOS, select
from capio.scenarios.model import Cause, Outcome, Scenario, Verdict
from capio.scenarios.runner import Run, run, run_control
from capio.scenarios.verdict import Observations

__all__ = [
    "ATTACKS",
    "SCENARIOS",
    "Attack",
    "AttackScenario",
    "Cause",
    "Control",
    "Observations",
    "Outcome",
    "Property",
    "Run",
    "Scenario",
    "Verdict",
    "run",
    "run_control",
    "select",
]
