# SPDX-License-Identifier: BSD-2-Clause
"""The `capio` command."""

import sys
import traceback
import warnings
from typing import Annotated

import typer

import capio
from capio.cli.commands import SETTINGS, Group
from capio.errors import CapioError, HazardWarning, TestbedError
from capio.text import PlainConsole

app = typer.Typer(
    cls=Group,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    **SETTINGS,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        PlainConsole().say(f"capio {capio.__version__}")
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
    PlainConsole(stderr=True).say(f"capio: warning: {message}", "yellow")


def main() -> None:
    """Run the command line, and turn every failure into its exit status."""
    warnings.showwarning = _show_warning  # type: ignore[assignment]
    warnings.simplefilter("always", HazardWarning)
    try:
        app(prog_name="capio")
    except CapioError as error:
        PlainConsole(stderr=True).say(f"capio: {error}", "red")
        sys.exit(error.exit_status)
    except Exception:  # Python's own status for a crash is 1, which means a breach
        PlainConsole(stderr=True).say(traceback.format_exc())
        sys.exit(TestbedError.exit_status)
