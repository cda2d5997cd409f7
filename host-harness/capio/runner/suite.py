# SPDX-License-Identifier: BSD-2-Clause
"""Runs a plan's scenarios side by side, and reports them in order."""

import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from capio import build, machine, outputs, report, scenarios
from capio.build.progress import Progress
from capio.machine import saved
from capio.report import describing
from capio.report.folder import CONTROL_FILE
from capio.report.grades import Grade, grade
from capio.report.recorder import protect_other_command, protect_other_shard
from capio.results import FindingInterrupt, Run
from capio.runner.plan import Plan, Task

_SPARE_EMULATORS = 4
_SKIPS_LISTED = 20
"""More scenarios for other devices than this would bury the results."""


@dataclass(frozen=True)
class _Workers:
    """What the suites of one command share."""

    pool: ThreadPoolExecutor
    artifacts: build.Artifacts
    snapshots: machine.Snapshots | None
    progress: Progress
    close_bars: Callable[[], None]
    interrupt: threading.Event


class Suite:
    """A plan, on its way into one folder."""

    def __init__(self, plan: Plan, recorder: report.Recorder) -> None:
        self.plan = plan
        self.recorder = recorder
        self._coming: dict[str, Future[Run]] = {}
        self._close_bars: Callable[[], None] = lambda: None

    def start(self, workers: _Workers) -> None:
        """The longest go first. Begun last, they would leave the other cores idle.

        The rest go by their policy, so that a warm guest seldom has to load another.
        """
        plan, first = self.plan, self.plan.selected[0]
        self.recorder.header = msgspec.structs.replace(
            describing.header(
                workers.artifacts, None if first.replay else first.manifest, plan.manifests
            ),
            driver=describing.named_driver(plan.driver) if plan.driver else None,
            abi=plan.abi,
            cpus=plan.cpus,
            shard=plan.shard,
            options=plan.options,
            selected=tuple(task.scenario.name for task in plan.selected),
        )
        self._close_bars = workers.close_bars
        for task in sorted(plan.ours, key=lambda task: (-task.scenario.cost, task.guest)):
            self._coming[task.scenario.name] = workers.pool.submit(self._run, task, workers)

    def report(
        self, terminal: report.Terminal, unlisted: Collection[str] = (), brief: bool = False
    ) -> list[Run]:
        """Wait for each result and print it, but for those that the caller shows by itself.

        With `brief`, only what is wrong is printed.
        """
        runs, started, width = [], time.monotonic(), max(map(len, self._coming))
        self._await_bars()
        foreign = {
            task.scenario.name: task.scenario.device
            for task in self.plan.ours
            if task.scenario.device not in (None, task.manifest.device.name)
        }
        folded = foreign if len(foreign) > _SKIPS_LISTED else {}
        with terminal.working():
            for task in (one for one in self.plan.ours if one.scenario.name not in unlisted):
                runs.append(run := self.result(task.scenario.name))
                is_wrong = grade(run.verdict.outcome, bool(run.control)) in (
                    Grade.FAIL,
                    Grade.ERROR,
                )
                if is_wrong if brief else run.name not in folded:
                    terminal.show(run, width, task.scenario.details(run.verdict, task.manifest))
        for device, count in Counter(folded.values()).items():
            terminal.say(f"{count} skipped, which need a manifest for {device}", "yellow")
        results = self.recorder.source(self.recorder.folder.path)
        terminal.say(report.tally(runs, time.monotonic() - started, results))
        return runs

    def result(self, name: str) -> Run:
        """Wait for one scenario."""
        return self._coming[name].result()

    def _await_bars(self) -> None:
        """Lines that were printed among progress bars would garble them."""
        long = [self._coming[task.scenario.name] for task in self.plan.ours if task.scenario.steps]
        done, _ = wait(long, return_when=FIRST_EXCEPTION)
        self._close_bars()
        for future in done:
            future.result()

    def _run(self, task: Task, workers: _Workers) -> Run:
        """On a worker's thread. The result is recorded at once, though it may be out of turn."""
        plan, scenario = self.plan, task.scenario
        replay, given = (
            (task.replay, task.given) if task.replay else (scenario.replay, task.manifest)
        )
        again = [*replay, *["--fresh"] * plan.fresh]
        directory = self.recorder.folder.prepare(
            scenario.logs, again, given, plan.qemu, plan.cpus, plan.driver, plan.abi
        )
        if task.control and given and task.manifest is not given:
            outputs.write(directory / CONTROL_FILE, task.manifest.text, 0o444)

        def record(run: Run) -> Run:
            run = replace(run, control=task.control, protects=scenario.protects)
            self.recorder.add(run, scenario.logs, replay)
            return run

        def progress(done: int) -> None:
            if done < scenario.steps:
                status = build.Status(scenario.name, "running", "running", done, scenario.steps)
            else:
                status = build.Status(scenario.name, "done", "done")
            workers.progress(status)

        if scenario.steps:
            progress(0)
        try:
            return record(
                scenarios.run(
                    scenario,
                    task.manifest,
                    workers.artifacts,
                    directory,
                    task.control.defences_off if task.control else (),
                    workers.snapshots,
                    plan.cpus,
                    abi=plan.guest_abi,
                    progress=progress,
                    interrupt=workers.interrupt,
                )
            )
        except FindingInterrupt as interrupt:
            record(interrupt.run)
            raise


def guests_at_a_time(jobs: int | None) -> int:
    """The value of --jobs, which is one a core by default."""
    return jobs or len(os.sched_getaffinity(0))


@contextmanager
def running(jobs: int | None, *suites: Suite) -> Iterator[None]:
    """Build, and run the suites with one guest a core by default.

    On an error or Ctrl-C, what has not started never does, and what is running is stopped.
    """
    with build.display() as progress:
        artifacts = build.ensure(qemu=suites[0].plan.qemu, progress=progress)
        due = (task for suite in suites for task in suite.plan.ours)
        for task in {(one.manifest.device.folder, one.scenario.abi): one for one in due}.values():
            artifacts.images([task.manifest.device], suites[0].plan.guest_abi, progress)
            if task.scenario.abi == "purecap":
                artifacts.lack_of_purecap(task.manifest.device, progress)
    jobs = guests_at_a_time(jobs)
    # A checkpoint takes time, which only a guest that starts later can win back.
    is_queued = sum(len(suite.plan.ours) for suite in suites) > jobs
    warm = (jobs + _SPARE_EMULATORS) * is_queued
    with saved.shared(warm, suites[0].plan.fresh) as snapshots, ExitStack() as bars:
        progress = bars.enter_context(build.display())
        workers = _Workers(
            ThreadPoolExecutor(jobs), artifacts, snapshots, progress, bars.close, threading.Event()
        )
        try:
            for suite in suites:
                suite.start(workers)
            yield
        finally:
            workers.pool.shutdown(wait=False, cancel_futures=True)
            workers.interrupt.set()
            workers.pool.shutdown()


def run_suite(
    plan: Plan, out: Path, jobs: int | None = None, recorder: report.Recorder | None = None
) -> int:
    """Run a plan into a folder, report on it, and return the exit status.

    The folder's last results are removed before the build, so a failed build cannot leave them.
    """
    recorder = recorder or report.Recorder(report.Folder(out))
    if plan.selected:
        protect_other_command(recorder, plan.command)
    if plan.shard:
        protect_other_shard(recorder, plan.shard, plan.manifests)
    known = scenarios.find_scenarios(*plan.manifests)
    with (
        recorder.claim(plan.logs, [scenario.logs for scenario in known]),
        report.reporting(out, scenarios.describe_attacks(*plan.manifests), recorder) as published,
    ):
        if plan.ours:
            with running(jobs, suite := Suite(plan, recorder)):
                suite.report(report.Terminal())
    return published.status
