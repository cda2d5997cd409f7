# SPDX-License-Identifier: BSD-2-Clause
"""The commands that build and boot the guest."""

import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from capio import build, machine, manifest, report, scenarios
from capio.cli.options import QemuOption
from capio.report import demo as demo_report

DEFAULT_OUT = Path("capio-results")
CONTROL_MANIFEST = "e1000e-page"

OutOption = Annotated[Path, typer.Option(metavar="DIR", help="Where results and logs go.")]


def run(
    patterns: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATTERN", help="Globs such as 'attack/*'. Default: all."),
    ] = None,
    policy: Annotated[
        str, typer.Option("--manifest", metavar="NAME|FILE", help="What the driver may touch.")
    ] = manifest.DEFAULT,
    qemu: QemuOption = None,
    out: OutOption = DEFAULT_OUT,
) -> None:
    """Run scenarios, each in a fresh guest."""
    # A typing mistake must not cost the last results. A failed build must not leave them to be
    # taken for new ones.
    chosen, loaded, qemu = scenarios.select(patterns or []), manifest.load(policy), _checked(qemu)
    with report.claim(out) as folder:
        suite = _Suite(_artifacts(qemu), qemu, loaded, folder)
        runs = suite.report(report.Terminal(), map(suite.run, chosen))
    raise typer.Exit(report.exit_status(run.verdict.outcome for run in runs))


def demo(qemu: QemuOption = None, out: OutOption = DEFAULT_OUT / "demo") -> None:
    """Show the attacks blocked by slices, and succeeding with pages."""
    terminal, attacks, qemu = report.Terminal(), scenarios.select(["attack/*"]), _checked(qemu)
    attacks = [attack for attack in attacks if attack.name != "attack/sweep"]
    with ExitStack() as stack:
        folders = {
            name: stack.enter_context(report.claim(out / name))
            for name in (manifest.DEFAULT, CONTROL_MANIFEST)
        }
        artifacts = _artifacts(qemu)
        sliced, paged = (
            _Suite(artifacts, qemu, manifest.load(name), folder) for name, folder in folders.items()
        )
        # The controls run on a second core meanwhile, and are shown afterwards.
        background = ThreadPoolExecutor(1)
        stack.callback(background.shutdown, cancel_futures=True)
        control_runs = background.map(paged.run, attacks)

        terminal.print(demo_report.INTRODUCTION)
        terminal.say(f"\nWith slices (manifest {manifest.DEFAULT})", "bold")
        shown = [s for s in scenarios.SCENARIOS if s.name != "attack/sweep"]
        protected = sliced.report(terminal, map(sliced.run, shown))
        terminal.say(f"\nWith whole pages, where attacks should work ({CONTROL_MANIFEST})", "bold")
        controls = paged.report(terminal, control_runs)

    terminal.line()
    terminal.print(demo_report.comparison(protected, controls))
    terminal.say(demo_report.LEGEND)
    status = demo_report.status(protected, controls)
    if status:
        terminal.say("The demonstration did not go as it should: see above.", "bold red")
    else:
        terminal.say("Slices stopped every attack. Page protection stopped none.", "bold green")
    raise typer.Exit(status)


def list_scenarios(
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array.")] = False,
) -> None:
    """Name the scenarios."""
    terminal = report.Terminal()
    if as_json:
        entries = [{"name": s.name, "summary": s.summary} for s in scenarios.SCENARIOS]
        terminal.say(json.dumps(entries, indent=2))
        return
    width = max(len(scenario.name) for scenario in scenarios.SCENARIOS)
    for scenario in scenarios.SCENARIOS:
        terminal.say(f"{scenario.name:{width}}  {scenario.summary}")


def build_all(qemu: QemuOption = None) -> None:
    """Build the emulator and the guest, unless they are cached."""
    artifacts, terminal = _artifacts(_checked(qemu)), report.Terminal()
    terminal.say(f"emulator   {artifacts.qemu}")
    terminal.say(f"kernel     {artifacts.kernel}")
    terminal.say(f"initramfs  {artifacts.initramfs}")


def _checked(qemu: Path | None) -> Path | None:
    return machine.probe(qemu).path if qemu else None


def _artifacts(qemu: Path | None) -> build.Artifacts:
    with build.display() as progress:
        return build.ensure(qemu=qemu, progress=progress)


@dataclass(frozen=True)
class _Suite:
    """Scenarios under one manifest, into one folder."""

    artifacts: build.Artifacts
    given_qemu: Path | None
    policy: manifest.Manifest
    folder: report.Folder

    def run(self, scenario: scenarios.Scenario) -> scenarios.Run:
        directory = self.folder.prepare(scenario.name, self.policy, self.given_qemu)
        return scenarios.run(scenario, self.policy, self.artifacts, directory)

    def report(
        self, terminal: report.Terminal, coming: Iterable[scenarios.Run]
    ) -> list[scenarios.Run]:
        runs = []
        with terminal.working():
            for run in coming:
                terminal.show(run)
                runs.append(run)
        emulator = machine.probe(self.artifacts.qemu)
        self.folder.finish(report.document(runs, self.policy, self.artifacts, emulator))
        terminal.say(report.tally(runs, self.folder.path))
        return runs
