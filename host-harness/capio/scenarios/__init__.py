# SPDX-License-Identifier: BSD-2-Clause
"""Attacks and workloads, and how each is judged."""

from capio.scenarios.attack import Attack
from capio.scenarios.catalogue import ATTACKS, SCENARIOS, select
from capio.scenarios.model import Cause, Outcome, Scenario, Verdict
from capio.scenarios.runner import Run, run, run_control
from capio.scenarios.threat import Control, Property, Threat
from capio.scenarios.verdict import Testimony

__all__ = [
    "ATTACKS",
    "SCENARIOS",
    "Attack",
    "Cause",
    "Control",
    "Outcome",
    "Property",
    "Run",
    "Scenario",
    "Testimony",
    "Threat",
    "Verdict",
    "run",
    "run_control",
    "select",
]
