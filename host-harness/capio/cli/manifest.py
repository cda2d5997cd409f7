# SPDX-License-Identifier: BSD-2-Clause
"""The commands that help to write a manifest. None of them builds or boots anything."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from capio import manifest, trace
from capio.errors import InputError
from capio.manifest import difference, drawing, tables
from capio.manifest.reading import Problem
from capio.report import Terminal
from capio.report.folder import MANIFEST_FILE
from capio.trace import suggestion
from capio.trace.observation import Observations

app = typer.Typer(
    help="Check, draw, compare and suggest manifests.", no_args_is_help=True, rich_markup_mode=None
)

_UNSAFE = 1
_MAX_SHOWN = 50

Named = Annotated[str, typer.Argument(metavar="NAME|FILE", help="A shipped manifest, or yours.")]


@app.command()
def check(policy: Named) -> None:
    """Say what is wrong with a manifest. Exit status: 0 good, 1 unsafe, 2 invalid."""
    terminal = Terminal()
    try:
        loaded = manifest.load(policy)
    except manifest.ManifestError as error:
        Terminal(stderr=True).say(str(error), "red")
        raise typer.Exit(error.exit_status) from None
    result = _report(loaded)
    if result.unaccepted:
        raise typer.Exit(_UNSAFE)
    capabilities = sum(len(loaded.granted(role)) for role in loaded.roles)
    capabilities += len(loaded.for_handlers().slices)
    hazards = "only the hazards that it accepts" if result.findings else "no hazard"
    terminal.say(f"{loaded.path}: good: it grants {capabilities:,} slices, and {hazards}", "green")


@app.command()
def show(policy: Named) -> None:
    """List the grants, and draw them beside what whole pages would give."""
    loaded = manifest.load(policy)
    _print(drawing.lines(loaded))
    _report(loaded)


@app.command()
def diff(
    old: Annotated[str, typer.Argument(metavar="A", help="The manifest to start from.")],
    new: Annotated[str, typer.Argument(metavar="B", help="The manifest to compare with it.")],
) -> None:
    """Say which authority B gains or loses against A. Exit status: 1 if it gains any."""
    found = difference.compare(manifest.load(old), manifest.load(new))
    _print(found.lines())
    raise typer.Exit(int(found.gains))


@app.command()
def suggest(
    traces: Annotated[
        list[Path], typer.Argument(metavar="TRACE...", help="The trace.jsonl of a driver's run.")
    ],
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which, if a trace has several.")
    ] = None,
    policy: Annotated[
        str | None,
        typer.Option(
            "--manifest",
            metavar="NAME|FILE",
            help=f"What the driver ran under. Default: the {MANIFEST_FILE} beside a trace, if any.",
        ),
    ] = None,
) -> None:
    """Print the least manifest that covers a driver's traces. Exit status: 1 if it is unsafe."""
    ran_under = [_ran_under(path, policy) for path in traces]
    try:
        chosen = manifest.load_device(device.lower() if device else _only_device(traces, ran_under))
        ran_under = [one if one and one.device.name == chosen.name else None for one in ran_under]
        seen = Observations(chosen)
        for path, one in zip(traces, ran_under, strict=True):
            seen.take(trace.read(path), one)
    except trace.TraceError as error:
        raise InputError(str(error)) from None
    suggested = suggestion.suggest(seen, [one for one in ran_under if one])
    _print(suggested.text.splitlines())
    raise typer.Exit(_UNSAFE if _report(suggested).unaccepted else 0)


@app.command()
def schema() -> None:
    """Print the JSON Schema of a manifest, for editors."""
    _print(tables.schema().splitlines())


def _print(lines: Iterable[str]) -> None:
    Terminal().say("\n".join(lines))


def _report(loaded: manifest.Manifest) -> manifest.Review:
    """Print a manifest's hazards on standard error."""
    result, terminal = manifest.review(loaded), Terminal(stderr=True)

    def say(problems: list[Problem], style: str) -> None:
        for problem in problems[:_MAX_SHOWN]:
            terminal.say(problem.located(loaded.path, loaded.text), style)
        if len(problems) > _MAX_SHOWN:
            terminal.say(f"{loaded.path}: and {len(problems) - _MAX_SHOWN:,} more", style)

    say(result.warnings(), "yellow")
    say(result.problems(), "red")
    return result


def _ran_under(path: Path, policy: str | None) -> manifest.Manifest | None:
    beside = path.parent / MANIFEST_FILE
    return manifest.load(policy or beside) if policy or beside.is_file() else None


def _only_device(traces: list[Path], ran_under: list[manifest.Manifest | None]) -> str:
    found = {one.device.name for one in ran_under if one} or {
        event.device for path in traces for event in trace.read(path) if event.device
    }
    if len(found) != 1:
        names = " and ".join(sorted(found)) or "no device"
        raise InputError(f"the traces are of {names}; choose one with --device")
    return found.pop()
