# SPDX-License-Identifier: BSD-2-Clause
"""Long random runs against the guest's defences. docs/reference/stress.md has the method."""

from capio.stress.parts import Cycles, Evidence, Fuzz, Sharing, StressScenario

__all__ = ["Cycles", "Evidence", "Fuzz", "Sharing", "StressScenario"]
