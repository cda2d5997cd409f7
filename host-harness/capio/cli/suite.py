# SPDX-License-Identifier: BSD-2-Clause
"""Runs scenarios side by side, and reports them in order."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Self

import msgspec

from capio import build, machine, manifest, report, scenarios
from capio.cli.options import artifacts_for
from capio.manifest import Manifest
from capio.report import results
from capio.report.shards import Shard
from capio.scenarios import AttackScenario, Run, Scenario
from capio.scenarios.runner import FindingInterrupt, skip_reason
from capio.scenarios.sweep import Sweep


@dataclass(frozen=True)
class Plan:
    """What a command is to run."""

    selected: Sequence[Scenario]
    """By all the shards together."""
    ours: Sequence[Scenario]
    policies: Mapping[str, Manifest] | None
    """By scenario. With None, each attack runs under its control."""
    qemu: Path | None
    shard: Shard | None
    cpus: int

    @classmethod
    def make(
        cls,
        selected: Sequence[Scenario],
        policies: Mapping[str, Manifest] | None,
        qemu: Path | None,
        share: str | None = None,
        cpus: int = 1,
    ) -> Self:
        """`share` is the value of --shard."""

        def applies(scenario: Scenario) -> bool:
            return policies is None or not skip_reason(scenario, policies[scenario.name])

        shard = None if share is None else Shard.parse(share)
        ours = shard.take(selected, applies) if shard else selected
        return cls(selected, ours, policies, qemu, shard, cpus)

    @property
    def names(self) -> list[str]:
        """Those of this shard's scenarios."""
        return [scenario.name for scenario in self.ours]

    def manifests(self) -> list[Manifest]:
        """That of each scenario selected."""
        if self.policies is not None:
            return [self.policies[scenario.name] for scenario in self.selected]
        load = cache(manifest.load)
        return [load(s.control.manifest) for s in self.selected if isinstance(s, AttackScenario)]


@dataclass(frozen=True)
class Suite:
    """A plan, on its way into one folder."""

    plan: Plan
    recorder: report.Recorder
    control: scenarios.Control | None = None
    """Given if the plan's manifest is there to be breached."""
    _snapshots: machine.Snapshots = field(default_factory=machine.Snapshots)
    _coming: dict[str, Future[Run]] = field(default_factory=dict)

    def start(self, pool: ThreadPoolExecutor, artifacts: build.Artifacts) -> None:
        """The sweep is far the longest. Begun last, it would leave the other cores idle."""
        plan, manifests = self.plan, self.plan.manifests()
        for scenario in sorted(plan.ours, key=lambda scenario: not isinstance(scenario, Sweep)):
            self._coming[scenario.name] = pool.submit(self._run, scenario, artifacts)
        self.recorder.header = msgspec.structs.replace(
            results.header(artifacts, manifests[0] if plan.policies else None, manifests),
            cpus=plan.cpus,
            shard=plan.shard,
            selected=tuple(scenario.name for scenario in plan.selected),
        )

    def report(self, terminal: report.Terminal) -> list[Run]:
        """Wait for each result, record it and print it."""
        runs, started, width = [], time.monotonic(), max(map(len, self._coming))
        with terminal.working():
            for scenario in self.plan.ours:
                runs.append(self._coming[scenario.name].result())
                self.recorder.add(runs[-1])
                terminal.show(runs[-1], width)
        terminal.say(report.tally(runs, time.monotonic() - started, self.recorder.folder.path))
        return runs

    def salvage(self) -> None:
        """Record the results that have come in out of turn."""
        for future in self._coming.values():
            if not future.done() or future.cancelled():
                continue
            if (error := future.exception()) is None:
                self.recorder.add(future.result())
            elif isinstance(error, FindingInterrupt):
                self.recorder.add(error.run)

    def _run(self, scenario: Scenario, artifacts: build.Artifacts) -> Run:
        plan = self.plan
        policy = plan.policies[scenario.name] if plan.policies else None
        directory = self.recorder.folder.prepare(scenario.name, policy, plan.qemu, plan.cpus)
        if policy is not None:
            run = scenarios.run(
                scenario, policy, artifacts, directory, (), self._snapshots, plan.cpus
            )
            return replace(run, control=self.control)
        assert isinstance(scenario, AttackScenario)
        return scenarios.run_control(scenario, artifacts, directory, self._snapshots, plan.cpus)


@contextmanager
def running(jobs: int | None, *suites: Suite) -> Iterator[None]:
    """Build, and run the suites with one guest a core by default.

    On an error or Ctrl-C, what has not started never does, and what has ended is recorded.
    """
    artifacts = artifacts_for(suites[0].plan.qemu)
    pool = ThreadPoolExecutor(jobs or len(os.sched_getaffinity(0)))
    try:
        for suite in suites:
            suite.start(pool, artifacts)
        yield
    finally:
        try:
            pool.shutdown(cancel_futures=True)
        finally:
            for suite in suites:
                suite.salvage()
