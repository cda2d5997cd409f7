# SPDX-License-Identifier: BSD-2-Clause
"""Stands in for a scenario that a command already knows it cannot run."""

from dataclasses import dataclass

from capio.machine import Machine
from capio.manifest import Manifest
from capio.results import Outcome, Verdict
from capio.scenarios.model import Scenario


@dataclass(frozen=True)
class Skipped(Scenario):
    name: str
    summary: str
    reason: str
    protects: str = ""

    def skip_reason(self, manifest: Manifest) -> str:
        return self.reason

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        return Verdict(Outcome.SKIPPED, self.reason)


def unless_it_needs_a_manifest(scenario: Scenario, default: Manifest) -> Scenario:
    """The scenario, if the manifest that it runs under by default is one for its device."""
    if scenario.device in (None, default.device.name):
        return scenario
    reason = f"needs --manifest, or a DEFAULT_MANIFEST in the pack {scenario.device}"
    return Skipped(scenario.name, scenario.summary, reason)
