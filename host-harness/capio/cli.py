# SPDX-License-Identifier: BSD-2-Clause
"""The `capio` command."""

import json
import sys
import traceback
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

import capio
from capio import build, machine, manifest, report, scenarios
from capio.errors import CapioError, TestbedError
from capio.machine.emulator import ENVIRONMENT_VARIABLE
from capio.report import demo as demo_report

DEFAULT_OUT = Path("capio-results")
CONTROL_MANIFEST = "e1000e-page"

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

QemuOption = Annotated[
    Path | None,
    typer.Option(
        metavar="PATH",
        envvar=ENVIRONMENT_VARIABLE,
        help="Use this qemu-system-morello, such as an unmodified QEMU-CHERI, and not ours.",
    ),
]
OutOption = Annotated[Path, typer.Option(metavar="DIR", help="Where results and logs go.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        report.Terminal().say(f"capio {capio.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """An emulated Morello machine for testing CHERI-sliced device access.

    Exit status: 0 all held, 1 a breach or a wrong result, 2 bad input, 3 the testbed failed.
    """


@app.command()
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
    # First, so that no failure below can leave old results to be taken for new ones.
    with report.claim(out) as folder:
        chosen, loaded = scenarios.select(patterns or []), manifest.load(policy)
        suite = _Suite(_artifacts(qemu), qemu, loaded, folder)
        runs = suite.report(report.Terminal(), map(suite.run, chosen))
    raise typer.Exit(report.exit_status(run.verdict.outcome for run in runs))


@app.command()
def demo(qemu: QemuOption = None, out: OutOption = DEFAULT_OUT / "demo") -> None:
    """Show the attacks blocked by slices, and succeeding with pages."""
    terminal, attacks = report.Terminal(), scenarios.select(["attack/*"])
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
        protected = sliced.report(terminal, map(sliced.run, scenarios.SCENARIOS))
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


@app.command("list")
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


@app.command("build")
def build_all(qemu: QemuOption = None) -> None:
    """Build the emulator and the guest, unless they are cached."""
    artifacts, terminal = _artifacts(qemu), report.Terminal()
    terminal.say(f"emulator   {artifacts.qemu}")
    terminal.say(f"kernel     {artifacts.kernel}")
    terminal.say(f"initramfs  {artifacts.initramfs}")


def _artifacts(qemu: Path | None) -> build.Artifacts:
    checked = machine.probe(qemu).path if qemu else None  # before minutes of building
    with build.display() as progress:
        return build.ensure(qemu=checked, progress=progress)


@dataclass(frozen=True)
class _Suite:
    """Scenarios under one manifest, into one folder."""

    artifacts: build.Artifacts
    given_qemu: Path | None
    policy: manifest.Manifest
    folder: report.Folder

    def run(self, scenario: scenarios.Scenario) -> scenarios.Run:
        options = ["--manifest", str(self.policy.path.absolute())]
        if self.given_qemu:
            options += ["--qemu", str(self.given_qemu.absolute())]
        directory = self.folder.prepare(scenario.name, options)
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


def main() -> None:
    """Run the command line, and turn every failure into its exit status."""
    try:
        app(prog_name="capio")
    except CapioError as error:
        report.Terminal(stderr=True).say(f"capio: {error}", "red")
        sys.exit(error.exit_status)
    except Exception:  # Python's own status for a crash is 1, which means a breach
        report.Terminal(stderr=True).say(traceback.format_exc())
        sys.exit(TestbedError.exit_status)
