# SPDX-License-Identifier: BSD-2-Clause
"""A driver's thread races the end of its own role's window."""

from capio.scenarios import RevocationRace

FAMILY = "Tokens"
SCENARIOS = (RevocationRace(),)
