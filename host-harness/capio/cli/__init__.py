# SPDX-License-Identifier: BSD-2-Clause
"""The `capio` command."""

import sys
import traceback
import warnings
from typing import Annotated

import typer

import capio
from capio import report
from capio.cli import audit, evaluate, isa, manifest, scenarios, serve, soak, stress
from capio.errors import CapioError, TestbedError
from capio.manifest import HazardWarning

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

app.command()(scenarios.run)
app.command()(scenarios.controls)
app.command()(scenarios.demo)
app.command("list")(scenarios.list_scenarios)
app.command("build")(scenarios.build_all)
app.add_typer(manifest.app, name="manifest")
app.command()(audit.audit)
app.command()(stress.stress)
app.command()(soak.soak)
app.command()(serve.serve)
app.command("eval")(evaluate.evaluate)
app.command()(isa.conformance)
app.command()(isa.differential)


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


def _show_warning(message: Warning | str, *place: object) -> None:
    report.Terminal(stderr=True).say(f"capio: warning: {message}", "yellow")


def main() -> None:
    """Run the command line, and turn every failure into its exit status."""
    warnings.showwarning = _show_warning  # type: ignore[assignment]
    warnings.simplefilter("always", HazardWarning)
    try:
        app(prog_name="capio")
    except CapioError as error:
        report.Terminal(stderr=True).say(f"capio: {error}", "red")
        sys.exit(error.exit_status)
    except Exception:  # Python's own status for a crash is 1, which means a breach
        report.Terminal(stderr=True).say(traceback.format_exc())
        sys.exit(TestbedError.exit_status)
