# SPDX-License-Identifier: BSD-2-Clause
"""The `capio` command."""

import sys
import traceback
import warnings
from typing import Annotated

import typer

import capio
from capio.cli import streams
from capio.cli.commands import SETTINGS, Group
from capio.errors import CapioError, HazardWarning, TestbedError, host_failure

app = typer.Typer(
    cls=Group,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    **SETTINGS,
)


def _show_version(wanted: bool) -> None:
    if not isinstance(wanted, bool):  # "False", from a Typer that pip was made to downgrade
        raise TestbedError(f"Typer {typer.__version__} misreads flags here: upgrade it")
    if wanted:
        typer.echo(f"capio {capio.__version__}")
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
    _say(f"capio: warning: {message}", "yellow")


def _show_unraisable(failure: "sys.UnraisableHookArgs") -> None:
    """An event loop that got no descriptors fails again when it is collected, with a traceback."""
    error = failure.exc_value
    if not (isinstance(error, AttributeError) and error.name == "_ssock"):
        sys.__unraisablehook__(failure)


def main() -> None:
    """Run the command line, and turn every failure into its exit status."""
    warnings.showwarning = _show_warning  # type: ignore[assignment]
    warnings.simplefilter("always", HazardWarning)
    sys.unraisablehook = _show_unraisable
    output = streams.install()
    status = _run()
    sys.stdout.flush()
    if output.failure:
        _complain(f"cannot write the output: {output.failure}")
    sys.exit(status or (TestbedError.exit_status if output.failure else 0))


def _run() -> int | str | None:
    try:
        app(prog_name="capio")
    except SystemExit as end:
        return end.code
    except Exception as error:  # Python's own status for a crash is 1, which means a breach
        shortage = host_failure(error)
        if isinstance(error, CapioError) and (not shortage or error.exit_status == 1):
            _complain(str(error))
            return error.exit_status
        if shortage:
            said = str(error) or type(error).__name__
            _complain(said if shortage in said else f"{said}\nThe host failed: {shortage}")
        else:
            _say(traceback.format_exc())
    return TestbedError.exit_status


def _complain(message: str) -> None:
    _say(f"capio: {message}", "red")


def _say(text: str, style: str = "") -> None:
    from capio.text import PlainConsole  # --help is not to wait for it

    PlainConsole(stderr=True).say(text, style)
