# SPDX-License-Identifier: BSD-2-Clause
"""Attacks and workloads, and how each is judged. A pack's scenarios.py imports from here."""

from capio.build import Artifacts
from capio.machine import Config
from capio.manifest import Manifest
from capio.results import Cause, Outcome, Run, Verdict
from capio.scenarios.attack import Attack
from capio.scenarios.attack_scenario import AttackScenario, Control, Property
from capio.scenarios.catalogue import ATTACKS, SCENARIOS, describe_attacks, select
from capio.scenarios.execution import run, run_control, skip_reason
from capio.scenarios.model import Scenario
from capio.testing import Guest
from capio.testing.judge import Attempt, Observations, judge
from capio.testing.witness import witness

__all__ = [
    "ATTACKS",
    "SCENARIOS",
    "Artifacts",
    "Attack",
    "AttackScenario",
    "Attempt",
    "Cause",
    "Config",
    "Control",
    "Guest",
    "Manifest",
    "Observations",
    "Outcome",
    "Property",
    "Run",
    "Scenario",
    "Verdict",
    "describe_attacks",
    "judge",
    "run",
    "run_control",
    "select",
    "skip_reason",
    "witness",
]
