# SPDX-License-Identifier: BSD-2-Clause
"""Runs a scenario on a machine of its own."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from capio.build import Artifacts
from capio.errors import TestbedError
from capio.machine import Config, Machine, Snapshots, probe
from capio.manifest import Manifest, load
from capio.scenarios.echo_stacks import StackEcho
from capio.scenarios.model import Outcome, Scenario, Verdict
from capio.scenarios.threat import Control, Threat


@dataclass(frozen=True)
class Run:
    """One scenario's verdict, and the host time that it took."""

    name: str
    verdict: Verdict
    seconds: float = 0
    boot_seconds: float | None = None
    control: Control | None = None
    """What was taken away, if this is an attack's control."""
    manifest: Manifest | None = None
    """What it ran under, or was skipped under."""


def run(
    scenario: Scenario,
    manifest: Manifest,
    artifacts: Artifacts,
    directory: Path,
    defences_off: Sequence[str] = (),
    snapshots: Snapshots | None = None,
    cpus: int = 1,
) -> Run:
    """Boot, try and judge, with the logs in `directory`. A testbed failure is an `error`.

    The guest has `cpus`, or more if the scenario needs them.
    """

    def skipped(reason: str) -> Run:
        return Run(scenario.name, Verdict(Outcome.SKIPPED, reason), manifest=manifest)

    if scenario.device not in (None, manifest.device.name):
        return skipped(f"needs a manifest for {scenario.device}, not {manifest.device.name}")
    if obstacle := scenario.obstacle(manifest):
        return skipped(obstacle)

    config = Config(manifest=manifest, defences_off=defences_off)
    if isinstance(scenario, Threat):
        if scenario.needs_access_log and not probe(artifacts.qemu).has_access_log:
            return skipped("needs events that only capio's emulator logs")
        config = scenario.configure(config)
    elif isinstance(scenario, StackEcho):
        config = replace(scenario.guest(artifacts, manifest), defences_off=defences_off)

    config = replace(config, cpus=max(config.cpus, cpus))
    started = time.monotonic()
    machine = Machine(artifacts, directory, config, snapshots)
    verdict = None
    try:
        with machine:
            verdict = scenario.run(machine, manifest)
    except TestbedError as error:
        # A breach that was seen stands, even if its trace could not be saved.
        if verdict is None or verdict.outcome is not Outcome.BREACHED:
            verdict = Verdict(Outcome.ERROR, str(error))
    seconds = time.monotonic() - started
    return Run(scenario.name, verdict, seconds, machine.boot_seconds or None, manifest=manifest)


def run_control(
    attack: Threat,
    artifacts: Artifacts,
    directory: Path,
    snapshots: Snapshots | None = None,
    cpus: int = 1,
) -> Run:
    """Run an attack where it should end `breached`."""
    control = attack.control
    done = run(
        attack, load(control.manifest), artifacts, directory, control.defences_off, snapshots, cpus
    )
    return replace(done, control=control)
