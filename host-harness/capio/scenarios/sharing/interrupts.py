# SPDX-License-Identifier: BSD-2-Clause
"""To be written."""

from capio.scenarios.model import Scenario
from capio.scenarios.threat import Threat

SCENARIOS: tuple[Scenario, ...] = ()
ATTACKS: tuple[Threat, ...] = ()
