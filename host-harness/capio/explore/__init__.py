# SPDX-License-Identifier: BSD-2-Clause
"""Plays a hostile driver, to find out what a role can talk its device into."""

from capio.explore.campaign import Budget
from capio.explore.regression import assert_confined
from capio.explore.scenario import Explore, explorations_of

__all__ = ["Budget", "Explore", "assert_confined", "explorations_of"]
