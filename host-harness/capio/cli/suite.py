# SPDX-License-Identifier: BSD-2-Clause
"""Runs scenarios side by side, and reports them in order."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from capio import build, machine, manifest, report, scenarios
from capio.report.shards import Shard
from capio.scenarios.sweep import Sweep


@contextmanager
def workers(jobs: int | None) -> Iterator[ThreadPoolExecutor]:
    """One a core by default. On an error or Ctrl-C, what has not started never does."""
    pool = ThreadPoolExecutor(jobs or len(os.sched_getaffinity(0)))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


@dataclass(frozen=True)
class Suite:
    """Scenarios into one folder: under `policy`, or with None each attack under its control."""

    artifacts: build.Artifacts
    given_qemu: Path | None
    policy: manifest.Manifest | None
    folder: report.Folder
    exceptions: Mapping[str, manifest.Manifest] = field(default_factory=dict)
    """By name, the scenarios that run under another manifest than `policy`."""
    snapshots: machine.Snapshots = field(default_factory=machine.Snapshots)
    control: scenarios.Control | None = None
    """Given if `policy` is there to be breached."""
    shard: Shard | None = None
    selected: Sequence[str] = ()
    """The names of what all the shards run."""
    cpus: int = 1

    def start(
        self, pool: ThreadPoolExecutor, chosen: Iterable[scenarios.Scenario]
    ) -> dict[str, Future[scenarios.Run]]:
        """The sweep is far the longest. Begun last, it would leave the other cores idle."""
        chosen = list(chosen)
        order = sorted(chosen, key=lambda scenario: not isinstance(scenario, Sweep))
        coming = {scenario.name: pool.submit(self._run, scenario) for scenario in order}
        return {scenario.name: coming[scenario.name] for scenario in chosen}

    def report(
        self, terminal: report.Terminal, coming: Mapping[str, Future[scenarios.Run]]
    ) -> list[scenarios.Run]:
        runs, started = [], time.monotonic()
        with terminal.working():
            for future in coming.values():
                runs.append(future.result())
                terminal.show(runs[-1], max(map(len, coming)))
        emulator = machine.probe(self.artifacts.qemu)
        document = report.document(runs, self.policy, self.artifacts, emulator)
        document["cpus"] = self.cpus
        if self.shard:
            document |= {"shard": asdict(self.shard), "selected": self.selected}
        self.folder.finish(document)
        terminal.say(report.tally(runs, time.monotonic() - started, self.folder.path))
        return runs

    def _run(self, scenario: scenarios.Scenario) -> scenarios.Run:
        policy = self.exceptions.get(scenario.name, self.policy)
        directory = self.folder.prepare(scenario.name, policy, self.given_qemu, self.cpus)
        if policy is not None:
            run = scenarios.run(
                scenario, policy, self.artifacts, directory, (), self.snapshots, self.cpus
            )
            return replace(run, control=self.control)
        assert isinstance(scenario, scenarios.Threat)
        return scenarios.run_control(scenario, self.artifacts, directory, self.snapshots, self.cpus)
