# SPDX-License-Identifier: BSD-2-Clause
"""The commands that help to write a manifest. None of them builds or boots anything."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from capio import manifest
from capio.manifest import difference, drawing, headers, loader, tables
from capio.manifest.reading import Problem
from capio.text import PlainConsole

app = typer.Typer(
    help="Check, draw, compare and suggest manifests.", no_args_is_help=True, rich_markup_mode=None
)

_UNSAFE = 1
_MAX_SHOWN = 50

Named = Annotated[str, typer.Argument(metavar="NAME|FILE", help="A shipped manifest, or yours.")]


@app.command()
def check(
    files: Annotated[
        list[str],
        typer.Argument(metavar="NAME|FILE...", help="Shipped manifests, yours, or device maps."),
    ],
) -> None:
    """Say what is wrong with each file. Exit status: 0 all good, 1 unsafe, 2 invalid."""
    statuses = set(map(_check, files))
    raise typer.Exit(_UNSAFE if _UNSAFE in statuses else max(statuses))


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
            help="What the driver ran under. Default: the manifest.toml beside a trace, if any.",
        ),
    ] = None,
) -> None:
    """Print the least manifest that covers a driver's traces. Exit status: 1 if it is unsafe."""
    from capio.cli.suggest import from_traces  # `check` is not to wait for the traces' reader

    suggested = from_traces(traces, device, policy)
    _print(suggested.text.splitlines())
    raise typer.Exit(_UNSAFE if _report(suggested).unaccepted else 0)


@app.command()
def schema() -> None:
    """Print the JSON Schema of a manifest, for editors."""
    _print(tables.schema().splitlines())


def _check(name: str) -> int:
    try:
        loaded = loader.load_any(name)
        if isinstance(loaded, manifest.Device):
            headers.header(loaded)
    except manifest.ManifestError as error:
        PlainConsole(stderr=True).say(str(error), "red")
        return error.exit_status

    if isinstance(loaded, manifest.Device):
        registers = loaded.registers.values()
        hazardous = sum(bool(register.hazards) for register in registers)
        verdict = f"the map names {len(registers):,} registers, {hazardous:,} of them with a hazard"
    elif (result := _report(loaded)).unaccepted:
        return _UNSAFE
    else:
        capabilities = sum(s.count for s in loaded.slices if s.access is not manifest.Access.KERNEL)
        capabilities += len(loaded.for_handlers().slices)
        hazards = "only the hazards that it accepts" if result.findings else "no hazard"
        verdict = f"it grants {capabilities:,} slices, and {hazards}"
    PlainConsole().say(f"{loaded.path}: good: {verdict}", "green")
    if caveat := (loaded if isinstance(loaded, manifest.Device) else loaded.device).caveat:
        PlainConsole(stderr=True).say(f"warning: {caveat}", "yellow")
    return 0


def _print(lines: Iterable[str]) -> None:
    PlainConsole().say("\n".join(lines))


def _report(loaded: manifest.Manifest) -> manifest.Review:
    """Print a manifest's hazards on standard error."""
    result, terminal = manifest.review(loaded), PlainConsole(stderr=True)

    def say(problems: list[Problem], style: str) -> None:
        for problem in problems[:_MAX_SHOWN]:
            terminal.say(problem.located(loaded.path, loaded.text), style)
        if len(problems) > _MAX_SHOWN:
            terminal.say(f"{loaded.path}: and {len(problems) - _MAX_SHOWN:,} more", style)

    say(result.warnings(), "yellow")
    say(result.problems(), "red")
    return result
