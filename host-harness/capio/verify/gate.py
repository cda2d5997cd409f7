# SPDX-License-Identifier: BSD-2-Clause
"""Chooses what `capio verify` runs, and runs it into one report."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from capio import outputs, report, scenarios
from capio.build.driver import Driver
from capio.explore import Budget, baseline, explorations_of
from capio.manifest import Manifest, review
from capio.report import folder as files
from capio.report import sarif
from capio.report.conclusion import FINDING, conclude
from capio.report.publishing import findings_stand
from capio.report.summary import Summary
from capio.runner import Plan, Suite, Task, guests_at_a_time, running
from capio.scenarios import AttackScenario, Scenario, own_driver
from capio.scenarios.controls import set_up
from capio.scenarios.echo import RawEcho
from capio.scenarios.role_audit import audits_of
from capio.scenarios.skipped import Skipped
from capio.scenarios.slices import InspectSlices
from capio.verify.policy import Check, Diff

POLICY_FOLDER, CONTROLS_FOLDER = "policy", "controls"

# The time is only a guard, so that a slow device or host still gets its verdict.
_BUDGET, _QUICK_BUDGET = Budget(seconds=60, sequences=80_000), Budget(seconds=30, sequences=8_000)
_QUICK_COST = 2
_QUICK_PACKETS = 1500
_LEFT_OUT = "left out by --quick"
_UNSAFE = "the manifest is unsafe"


def plans(
    manifest: Manifest,
    base: Manifest | None,
    driver: Driver | None,
    qemu: Path | None,
    *,
    quick: bool,
    seed: int,
    jobs: int | None,
) -> tuple[Plan, Plan]:
    """That of the manifest itself, and that of its controls."""
    jobs = guests_at_a_time(jobs)
    budget = replace(_QUICK_BUDGET if quick else _BUDGET, seed=seed, jobs=jobs)
    attacks = [
        a for a in scenarios.find_attacks(manifest) if a.device in (None, manifest.device.name)
    ]
    others = [InspectSlices(), *audits_of(manifest, driver), *_work(manifest, driver, quick)]
    is_unsafe = bool(review(manifest).unaccepted)

    def task(scenario: Scenario) -> Task:
        is_attack = isinstance(scenario, AttackScenario)
        is_slow = quick and is_attack and (scenario.cost > _QUICK_COST or scenario.abi == "purecap")
        reason = (
            scenarios.skip_reason(scenario, manifest) or _UNSAFE * is_unsafe or _LEFT_OUT * is_slow
        )
        skipped = Skipped(scenario.name, scenario.summary, reason, scenario.protects)
        return Task(skipped if reason else scenario, manifest)

    static = [Check(), *([Diff(base)] if base else [])]
    replay = "verify", *(["--base", str(base.path.absolute())] if base else [])
    tasks = [Task(one, manifest, replay=replay, given=manifest) for one in static]
    tasks += map(task, [*others, *attacks])
    tasks += (Task(one, manifest) for one in explorations_of(manifest, budget, driver))
    tried = [one.scenario for one in tasks if isinstance(one.scenario, AttackScenario)]
    controls = [
        Task(one.scenario, one.manifest, one.config, ("controls", one.scenario.name), one.origin)
        for one in ([] if quick else set_up(tried, manifest))
    ]
    return Plan.make(tasks, qemu, driver=driver), Plan.make(controls, qemu)


def _work(manifest: Manifest, driver: Driver | None, quick: bool) -> Iterator[Scenario]:
    """What shows that the policy leaves a driver enough."""
    if driver or baseline.echoes(manifest, None):
        echo = RawEcho(count=_QUICK_PACKETS) if quick else RawEcho()
        yield own_driver.on_driver(echo, driver) if driver else echo
    elif workload := baseline.workload(manifest):
        yield workload


def run_gate(held: Plan, controls: Plan, out: Path, jobs: int | None) -> int:
    """Returns the exit status."""
    manifest, terminal = held.selected[0].manifest, report.Terminal()
    outputs.check(
        *(out / name for name in (*files.REPORT_FILES, files.UNFINISHED_FILE, sarif.FILE))
    )
    files.check(out / CONTROLS_FOLDER, controls.logs)  # before the other half is cleared
    known = [scenario.logs for scenario in scenarios.find_scenarios(manifest)]
    with (
        outputs.lock(out),
        report.claim(out / POLICY_FOLDER, held.logs, known) as ours,
        report.claim(out / CONTROLS_FOLDER, controls.logs, known) as theirs,
    ):
        suites = [Suite(held, report.Recorder(ours))]
        suites += [Suite(controls, report.Recorder(theirs))] * bool(controls.selected)
        recorders = [suite.recorder for suite in suites]
        with (
            report.reporting(out, scenarios.describe_attacks(manifest), *recorders) as published,
            running(jobs, *suites),
        ):
            for suite in suites:
                suite.report(terminal, brief=True)
        with findings_stand(lambda: published.status == FINDING):
            summary = Summary(out, [recorder.part for recorder in recorders])
            outputs.write(out / sarif.FILE, sarif.render(summary, conclude(summary), manifest))
    terminal.say(f"SARIF: {out / sarif.FILE}")
    return published.status
