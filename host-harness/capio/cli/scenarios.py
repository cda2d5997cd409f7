# SPDX-License-Identifier: BSD-2-Clause
"""The commands that run and list scenarios."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from capio import manifest, outputs, report, scenarios
from capio.cli.options import (
    AbiOption,
    DriverOption,
    JobsOption,
    OutOption,
    PackOption,
    QemuOption,
    ShardOption,
    checked,
    driver_for,
)
from capio.errors import InputError
from capio.report import demo as demo_report
from capio.report import folder as files
from capio.runner import Plan, Suite, Task, run_suite, running
from capio.scenarios import own_driver, tables
from capio.scenarios.controls import describe, set_up
from capio.scenarios.skipped import unless_it_needs_a_manifest

DEFAULT_OUT = files.DEFAULT
MAX_CPUS = 4
"""CONFIG_NR_CPUS in guest/linux/config."""
CONTROL_MANIFEST = f"{manifest.DEFAULT}-page"
DEMO_ATTACKS = tuple(
    f"attack/{name}"
    for name in (
        "ctrl-to-ims",
        "write-status",
        "integer-pointer",
        "descriptor-address",
        "forge-slice",
    )
)
DEMO_IN_C = "purecap/ctrl-to-ims"

Patterns = Annotated[
    list[str] | None,
    typer.Argument(metavar="PATTERN", help="Globs such as 'attack/*'. Default: all."),
]
CpusOption = Annotated[
    int, typer.Option(min=1, max=MAX_CPUS, metavar="N", help="CPUs of each guest, at least.")
]
FreshOption = Annotated[
    bool, typer.Option("--fresh", help="Boot each guest, and rewind none. It is slower.")
]


def run(
    patterns: Patterns = None,
    policy: Annotated[
        str | None,
        typer.Option(
            "--manifest",
            metavar="NAME|FILE",
            help="What the driver may touch. Default: the one that each scenario names.",
        ),
    ] = None,
    qemu: QemuOption = None,
    out: OutOption = DEFAULT_OUT,
    jobs: JobsOption = None,
    shard: ShardOption = None,
    cpus: CpusOption = 1,
    own: DriverOption = None,
    abi: AbiOption = None,
    fresh: FreshOption = False,
) -> None:
    """Run scenarios, each in a fresh guest."""
    with report.checking_input(out):
        if abi and not own:
            raise InputError("--abi is for a --driver. Ours run so in the scenarios 'purecap/*'")
        given = [] if policy is None else [manifest.load(policy)]
        chosen = scenarios.select(patterns or [], *given)
        chosen = own_driver.for_driver(chosen, patterns or []) if own else chosen
        names = {s.name: s.manifest if policy is None else policy for s in chosen}
        loaded = {n: manifest.admit(manifest.load(n)) for n in dict.fromkeys(names.values())}
        qemu = checked(qemu)
        taker = next(filter(own_driver.takes_driver, chosen), chosen[0])
        if driver := driver_for(own, loaded[names[taker.name]], qemu, abi):
            chosen = own_driver.all_on_driver(chosen, driver, patterns or [])
        if not given:
            chosen = [unless_it_needs_a_manifest(one, loaded[one.manifest]) for one in chosen]
        tasks = [Task(scenario, loaded[names[scenario.name]]) for scenario in chosen]
        plan = Plan.make(tasks, qemu, shard, cpus, driver)
    _run(replace(plan, fresh=fresh), out, jobs)


def controls(
    patterns: Patterns = None,
    policy: Annotated[
        str | None,
        typer.Option(
            "--manifest",
            metavar="NAME|FILE",
            help="Derive each control from this. Default: from the one that each attack names.",
        ),
    ] = None,
    qemu: QemuOption = None,
    out: OutOption = DEFAULT_OUT / "controls",
    jobs: JobsOption = None,
    shard: ShardOption = None,
    cpus: CpusOption = 1,
    fresh: FreshOption = False,
) -> None:
    """Run each attack without its defence, to show that it can succeed."""
    with report.checking_input(out):
        given = [] if policy is None else [manifest.admit(manifest.load(policy))]
        attacks = _attacks_among(scenarios.select(patterns or [], *given))
        if not attacks:
            raise InputError("only attacks have controls, and no attack matches")
        tasks = [
            Task(
                one.scenario, one.manifest, one.config, ("controls", one.scenario.name), one.origin
            )
            for one in set_up(attacks, *given)
        ]
        plan = Plan.make(tasks, checked(qemu), shard, cpus)
    _run(replace(plan, fresh=fresh), out, jobs)


def _attacks_among(chosen: list[scenarios.Scenario]) -> list[scenarios.AttackScenario]:
    return [one for one in chosen if isinstance(one, scenarios.AttackScenario)]


def _run(plan: Plan, out: Path, jobs: int | None) -> NoReturn:
    if (status := run_suite(plan, out, jobs)) == InputError.exit_status:
        raise InputError("every scenario was skipped, so nothing was tested")
    raise typer.Exit(status)


def demo(qemu: QemuOption = None, out: OutOption = DEFAULT_OUT / "demo") -> None:
    """Show attacks blocked by slices, and succeeding with pages."""
    terminal, folders = report.Terminal(), (out / manifest.DEFAULT, out / CONTROL_MANIFEST)
    with report.checking_input(out, *folders):
        qemu = checked(qemu)

    chosen = scenarios.select(["inspect/slices", *DEMO_ATTACKS, DEMO_IN_C, "echo/raw"])
    loaded = {name: manifest.load(name) for name in {one.manifest for one in chosen}}
    held = Plan.make([Task(one, loaded[one.manifest]) for one in chosen], qemu)
    setups = set_up(_attacks_among(chosen))
    broken = Plan.make([Task(one.scenario, one.manifest, one.config) for one in setups], qemu)
    outputs.check(*(out / name for name in (*files.REPORT_FILES, files.UNFINISHED_FILE)))
    files.check(folders[1], broken.logs)  # before the first half's results are cleared
    with (
        outputs.lock(out),
        report.claim(folders[0], held.logs) as ours,
        report.claim(folders[1], broken.logs) as theirs,
    ):
        sliced = Suite(held, report.Recorder(ours))
        paged = Suite(broken, report.Recorder(theirs))
        with (
            report.reporting(
                out, scenarios.describe_attacks(), sliced.recorder, paged.recorder
            ) as published,
            running(None, sliced, paged),
        ):
            terminal.print(demo_report.INTRODUCTION)
            terminal.say(f"\nWith slices (manifest {manifest.DEFAULT})", "bold")
            protected = sliced.report(terminal, unlisted=[DEMO_IN_C])
            title = f"With whole pages, where attacks should work ({CONTROL_MANIFEST})"
            terminal.say(f"\n{title}", "bold")
            exposed = paged.report(terminal, unlisted=[DEMO_IN_C])
            terminal.line()
            terminal.print(demo_report.comparison(protected, exposed))
            terminal.say(demo_report.LEGEND)
            demo_report.show_in_c(terminal, sliced.result(DEMO_IN_C), paged.result(DEMO_IN_C))
    if not published.status:
        terminal.say("Slices stopped every attack. Page protection stopped none.", "bold green")
    raise typer.Exit(published.status)


def list_scenarios(
    policy: PackOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array.")] = False,
    as_markdown: Annotated[
        bool, typer.Option("--markdown", help="Print the attacks as the manual's tables.")
    ] = False,
) -> None:
    """Name the scenarios."""
    terminal, given = report.Terminal(), [] if policy is None else [manifest.load(policy)]
    found = scenarios.find_scenarios(*given)
    if as_json:
        terminal.say(json.dumps(list(map(_described, found)), indent=2))
        return
    if as_markdown:
        terminal.say(tables.markdown(*given).rstrip())
        return
    width = max(len(scenario.name) for scenario in found)
    for scenario in found:
        terminal.say(f"{scenario.name:{width}}  {scenario.summary}")


def _described(scenario: scenarios.Scenario) -> dict[str, str]:
    entry = {"name": scenario.name, "summary": scenario.summary, "manifest": scenario.manifest}
    if isinstance(scenario, scenarios.AttackScenario):
        entry |= {"property": scenario.protects, "defence": scenario.defence}
        entry |= {"control": describe(scenario)}
    return entry
