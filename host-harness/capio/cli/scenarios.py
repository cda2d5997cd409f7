# SPDX-License-Identifier: BSD-2-Clause
"""The commands that run and list scenarios."""

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from capio import manifest, report, scenarios
from capio.cli.options import QemuOption, artifacts_for, checked
from capio.cli.suite import Suite, workers
from capio.errors import InputError
from capio.report import attacks as attacks_report
from capio.report import demo as demo_report
from capio.report import folder as files
from capio.report.shards import Shard

DEFAULT_OUT = files.DEFAULT
MAX_CPUS = 4
"""CONFIG_NR_CPUS in guest/linux/config."""
CONTROL_MANIFEST = "e1000e-page"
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

OutOption = Annotated[Path, typer.Option(metavar="DIR", help="Where results and logs go.")]
Patterns = Annotated[
    list[str] | None,
    typer.Argument(metavar="PATTERN", help="Globs such as 'attack/*'. Default: all."),
]
JobsOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Guests at a time. Default: one a core.")
]
CpusOption = Annotated[
    int, typer.Option(min=1, max=MAX_CPUS, metavar="N", help="CPUs of each guest, at least.")
]
ShardOption = Annotated[
    str | None,
    typer.Option(metavar="I/N", help="Run only share I of N. `capio report` merges the shares."),
]


def run(
    patterns: Patterns = None,
    policy: Annotated[
        str | None,
        typer.Option(
            "--manifest",
            metavar="NAME|FILE",
            help="What the driver may touch. Default: the shipped one that each scenario names.",
        ),
    ] = None,
    qemu: QemuOption = None,
    out: OutOption = DEFAULT_OUT,
    jobs: JobsOption = None,
    shard: ShardOption = None,
    cpus: CpusOption = 1,
) -> None:
    """Run scenarios, each in a fresh guest."""
    chosen = scenarios.select(patterns or [])
    names = {s.name: s.manifest if policy is None else policy for s in chosen}
    loaded = {name: manifest.admit(manifest.load(name)) for name in dict.fromkeys(names.values())}
    first, *_ = loaded
    exceptions = {scenario: loaded[name] for scenario, name in names.items() if name != first}
    runs = _run(chosen, loaded[first], exceptions, qemu, out, jobs, shard, cpus)
    raise typer.Exit(report.exit_status(run.verdict.outcome for run in runs))


def controls(
    patterns: Patterns = None,
    qemu: QemuOption = None,
    out: OutOption = DEFAULT_OUT / "controls",
    jobs: JobsOption = None,
    shard: ShardOption = None,
    cpus: CpusOption = 1,
) -> None:
    """Run each attack without its defence, to show that it can succeed."""
    attacks = [s for s in scenarios.select(patterns or []) if isinstance(s, scenarios.Threat)]
    if not attacks:
        raise InputError("only attacks have controls, and no attack matches")
    runs = _run(attacks, None, {}, qemu, out, jobs, shard, cpus)
    tried = [run for run in runs if run.verdict.outcome is not scenarios.Outcome.SKIPPED]
    status = demo_report.status([], tried)
    if status:
        report.Terminal().say("An attack that cannot succeed proves nothing.", "bold red")
    raise typer.Exit(status)


def _run(
    chosen: Sequence[scenarios.Scenario],
    policy: manifest.Manifest | None,
    exceptions: Mapping[str, manifest.Manifest],
    qemu: Path | None,
    out: Path,
    jobs: int | None,
    share: str | None,
    cpus: int,
) -> list[scenarios.Run]:
    def applies(scenario: scenarios.Scenario) -> bool:
        under = exceptions.get(scenario.name, policy)
        return under is None or (
            scenario.device in (None, under.device.name) and not scenario.obstacle(under)
        )

    # A typing mistake must not cost the last results. A failed build must not leave them to be
    # taken for new ones.
    shard = None if share is None else Shard.parse(share)
    ours, names = shard.take(chosen, applies) if shard else chosen, [s.name for s in chosen]
    terminal, qemu = report.Terminal(), checked(qemu)
    with report.claim(out) as folder, report.reporting(out), workers(jobs) as pool:
        built = artifacts_for(qemu)
        suite = Suite(
            built, qemu, policy, folder, exceptions, shard=shard, selected=names, cpus=cpus
        )
        runs = suite.report(terminal, suite.start(pool, ours))
    terminal.say(f"Report: {out / report.PAGE_FILE}")
    if all(run.verdict.outcome is scenarios.Outcome.SKIPPED for run in runs):
        raise InputError("every scenario was skipped, so nothing was tested")
    return runs


def demo(qemu: QemuOption = None, out: OutOption = DEFAULT_OUT / "demo") -> None:
    """Show five attacks blocked by slices, and succeeding with pages."""
    terminal, qemu = report.Terminal(), checked(qemu)
    with ExitStack() as stack:
        stack.enter_context(files.lock(out))
        ours, theirs = (
            stack.enter_context(report.claim(out / name))
            for name in (manifest.DEFAULT, CONTROL_MANIFEST)
        )
        stack.enter_context(report.reporting(out, ours.path, theirs.path))
        artifacts, pool = artifacts_for(qemu), stack.enter_context(workers(None))
        sliced = Suite(artifacts, qemu, manifest.load(manifest.DEFAULT), ours)
        control = scenarios.Control(CONTROL_MANIFEST)
        paged = Suite(artifacts, qemu, manifest.load(CONTROL_MANIFEST), theirs, control=control)
        shown = scenarios.select(["inspect/slices", *DEMO_ATTACKS, "echo/raw"])
        coming = sliced.start(pool, shown), paged.start(pool, scenarios.select(DEMO_ATTACKS))

        terminal.print(demo_report.INTRODUCTION)
        terminal.say(f"\nWith slices (manifest {manifest.DEFAULT})", "bold")
        protected = sliced.report(terminal, coming[0])
        terminal.say(f"\nWith whole pages, where attacks should work ({CONTROL_MANIFEST})", "bold")
        exposed = paged.report(terminal, coming[1])

    terminal.line()
    terminal.print(demo_report.comparison(protected, exposed))
    terminal.say(demo_report.LEGEND)
    terminal.say(f"Report: {out / report.PAGE_FILE}")
    status = demo_report.status(protected, exposed)
    if status:
        terminal.say("The demonstration did not go as it should: see above.", "bold red")
    else:
        terminal.say("Slices stopped every attack. Page protection stopped none.", "bold green")
    raise typer.Exit(status)


def list_scenarios(
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array.")] = False,
    as_markdown: Annotated[
        bool, typer.Option("--markdown", help="Print the attacks as the manual's tables.")
    ] = False,
) -> None:
    """Name the scenarios."""
    terminal = report.Terminal()
    if as_json:
        terminal.say(json.dumps(list(map(_described, scenarios.SCENARIOS)), indent=2))
        return
    if as_markdown:
        terminal.say(attacks_report.markdown().rstrip())
        return
    width = max(len(scenario.name) for scenario in scenarios.SCENARIOS)
    for scenario in scenarios.SCENARIOS:
        terminal.say(f"{scenario.name:{width}}  {scenario.summary}")


def _described(scenario: scenarios.Scenario) -> dict[str, str]:
    entry = {"name": scenario.name, "summary": scenario.summary, "manifest": scenario.manifest}
    if isinstance(scenario, scenarios.Threat):
        entry |= {"property": scenario.protects, "defence": scenario.defence}
        entry |= {"control": str(scenario.control)}
    return entry
