# SPDX-License-Identifier: BSD-2-Clause
"""`capio cc` and `capio pytest`, which hand their arguments and their exit status on."""

import os
import signal
import sys
from typing import Annotated, NoReturn

import typer

from capio import machine
from capio.build import compiler
from capio.cli.options import artifacts_for, checked
from capio.errors import InputError

_HANDLER = "--handler"

Arguments = Annotated[list[str] | None, typer.Argument(metavar="ARGUMENT...", show_default=False)]


def cc(arguments: Arguments = None) -> None:
    """Compile and link for the guest: gcc, with capio's headers and libraries.

    For example: capio cc driver.c -o driver. The arguments and the exit status are gcc's.
    With --handler it is clang, and makes an interrupt handler: capio cc --handler ack.c -o ack.o.
    """
    words = [word for word in arguments or [] if word != _HANDLER]
    if not words:
        raise InputError("cc needs the compiler's arguments, as in: capio cc driver.c -o driver")
    if words == arguments:
        find, command = compiler.find, compiler.command
    else:
        find, command = compiler.find_for_handlers, compiler.handler_command
    find()  # before a build, which may be long
    _become(command(artifacts_for(checked(machine.from_environment())).sdk(), words))


def run_pytest(arguments: Arguments = None) -> None:
    """Run the pytest that was installed with capio. The arguments and exit status are pytest's."""
    _become([sys.executable, "-P", "-m", "pytest", "-p", "capio.plugin", *(arguments or [])])


def _become(command: list[str]) -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it
    os.execv(command[0], command)
