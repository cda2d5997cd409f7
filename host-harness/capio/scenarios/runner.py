# SPDX-License-Identifier: BSD-2-Clause
"""Runs a scenario on a machine of its own."""

import time
from dataclasses import dataclass
from pathlib import Path

from capio.build import Artifacts
from capio.errors import TestbedError
from capio.machine import Config, Machine
from capio.manifest import Manifest
from capio.scenarios.model import Outcome, Scenario, Verdict


@dataclass(frozen=True)
class Run:
    """One scenario's verdict, and the host time that it took."""

    name: str
    verdict: Verdict
    seconds: float = 0
    boot_seconds: float | None = None


def run(scenario: Scenario, manifest: Manifest, artifacts: Artifacts, directory: Path) -> Run:
    """Boot, try and judge, with the logs in `directory`. A testbed failure is an `error`."""
    if obstacle := scenario.obstacle(manifest):
        return Run(scenario.name, Verdict(Outcome.SKIPPED, obstacle))

    started = time.monotonic()
    machine = Machine(artifacts, directory, Config(manifest=manifest))
    verdict = None
    try:
        with machine:
            verdict = scenario.run(machine, manifest)
    except TestbedError as error:
        # A breach that was seen stands, even if its trace could not be saved.
        if verdict is None or verdict.outcome is not Outcome.BREACHED:
            verdict = Verdict(Outcome.ERROR, str(error))
    return Run(scenario.name, verdict, time.monotonic() - started, machine.boot_seconds or None)
