# SPDX-License-Identifier: BSD-2-Clause
"""Runs a scenario on a machine of its own."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from capio.build import Artifacts
from capio.errors import TestbedError
from capio.machine import Config, Machine, Snapshots, probe
from capio.manifest import Manifest, load
from capio.scenarios.attack_scenario import AttackScenario, Control
from capio.scenarios.echo_stacks import StackEcho
from capio.scenarios.model import Outcome, Scenario, Verdict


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
    traced: bool = False
    """Whether its guest was to leave a trace."""
    failure: str = ""
    """How the testbed failed after the verdict, which stands."""


class FindingInterrupt(KeyboardInterrupt):
    """Ctrl-C came when a finding had been made, but not yet handed back."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run


def skip_reason(scenario: Scenario, manifest: Manifest) -> str | None:
    """Why it cannot run under this manifest, if it cannot."""
    if scenario.device not in (None, manifest.device.name):
        return f"needs a manifest for {scenario.device}, not {manifest.device.name}"
    return scenario.skip_reason(manifest)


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

    if reason := skip_reason(scenario, manifest):
        return skipped(reason)

    config = Config(manifest=manifest, defences_off=defences_off)
    if isinstance(scenario, AttackScenario):
        if scenario.needs_access_log and not probe(artifacts.qemu).has_access_log:
            return skipped("needs events that only capio's emulator logs")
        config = scenario.configure(config)
    elif isinstance(scenario, StackEcho):
        config = replace(scenario.guest(artifacts, manifest), defences_off=defences_off)

    config = replace(config, cpus=max(config.cpus, cpus))
    machine = Machine(artifacts, directory, config, snapshots)
    return execute(scenario.name, manifest, machine, lambda: scenario.run(machine, manifest))


def execute(name: str, manifest: Manifest, machine: Machine, judge: Callable[[], Verdict]) -> Run:
    """Boot the machine, have it judged, and close it, for every command that gives a verdict.

    A finding stands, whatever fails after it. Any other verdict rests on a guest that ended well.
    """
    started, verdict = time.monotonic(), None

    def result(verdict: Verdict, failure: str = "") -> Run:
        return Run(
            name,
            verdict,
            seconds=time.monotonic() - started,
            boot_seconds=machine.boot_seconds or None,
            manifest=manifest,
            traced=machine.keeps_trace,
            failure=failure,
        )

    try:
        with machine:
            verdict = judge()
    except (Exception, KeyboardInterrupt) as error:
        if isinstance(error, FindingInterrupt):
            verdict = error.run.verdict
        if verdict and verdict.outcome in {Outcome.BREACHED, Outcome.FAILED}:
            if isinstance(error, KeyboardInterrupt):
                raise FindingInterrupt(result(verdict)) from error
            return result(verdict, str(error) or repr(error))
        if not isinstance(error, TestbedError):
            raise
        verdict = Verdict(Outcome.ERROR, str(error))
    assert verdict is not None
    return result(verdict)


def run_control(
    attack: AttackScenario,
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
