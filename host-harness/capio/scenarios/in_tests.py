# SPDX-License-Identifier: BSD-2-Clause
"""Runs scenarios from pytest. See the `run_scenario` fixture in docs/guide/plugin.md."""

import glob
import itertools
from pathlib import Path

import pytest

from capio.build import Artifacts
from capio.build.executable import Abi
from capio.errors import InputError, TestbedError
from capio.machine import Snapshots
from capio.manifest import Manifest, load, shipped
from capio.results import Outcome, Verdict
from capio.scenarios.attack_scenario import AttackScenario
from capio.scenarios.catalogue import select
from capio.scenarios.controls import run_control
from capio.scenarios.execution import run
from capio.scenarios.model import Scenario
from capio.scenarios.skipped import unless_it_needs_a_manifest
from capio.trace.query import check_choice

__tracebackhide__ = True


class RunScenario:
    """The `run_scenario` fixture. Relative paths start at the folder of the test's file."""

    def __init__(self, artifacts: Artifacts, snapshots: Snapshots | None, logs: Path, folder: Path):
        self._artifacts = artifacts
        self._snapshots = snapshots
        self._logs = (logs / f"scenario-{number}" for number in itertools.count(1))
        self._folder = folder

    def __call__(
        self,
        scenario: Scenario | str,
        manifest: Manifest | Path | str | None = None,
        *,
        control: bool = False,
        abi: Abi = "hybrid",
    ) -> Verdict:
        """Fail unless it holds, or with `control` unless it succeeds. A skip skips the test.

        With abi="purecap" the guest's programs are pure-capability.
        """
        check_choice("abi", abi, Abi)
        if isinstance(manifest, Path | str):
            manifest = load(
                manifest if str(manifest).lower() in shipped() else self._folder / manifest
            )
        if isinstance(scenario, str):
            [scenario] = select([glob.escape(scenario)], *filter(None, [manifest]))
        logs = next(self._logs)
        if not control:
            if manifest is None:
                manifest = load(scenario.manifest)
                scenario = unless_it_needs_a_manifest(scenario, manifest)
            done = run(scenario, manifest, self._artifacts, logs, (), self._snapshots, abi=abi)
        elif abi != "hybrid":
            raise InputError("a control has the ABI of its attack, so it takes no abi")
        elif isinstance(scenario, AttackScenario):
            done = run_control(scenario, self._artifacts, logs, self._snapshots, manifest=manifest)
        else:
            raise InputError(f"only attacks have controls, and {scenario.name} is none")

        verdict = done.verdict
        what = scenario.name + f" in its control ({done.control})" * control
        if verdict.outcome is Outcome.SKIPPED:
            pytest.skip(f"{what}: {verdict.reason}")
        story = f"{what} ended {verdict.outcome}: {verdict.reason}\nThe logs are in {logs}"
        if verdict.outcome is Outcome.ERROR:
            raise TestbedError(story)
        if not (verdict.outcome is Outcome.BREACHED if control else verdict.outcome.passed):
            pytest.fail(story)
        return verdict
