# SPDX-License-Identifier: BSD-2-Clause
"""Trying every register, and every hazard. The programs are in sweep/."""

from capio.scenarios import Hazards, Sweep

FAMILY = "Sweep"
SCENARIOS = (Sweep(), Hazards())
