# SPDX-License-Identifier: BSD-2-Clause
"""`capio cc` and `capio pytest`, which hand their arguments and their exit status on."""

import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from capio import machine, manifest
from capio.build import compiler
from capio.cli.options import artifacts_for, checked
from capio.errors import InputError

_HANDLER = "--handler"

Arguments = Annotated[list[str] | None, typer.Argument(metavar="ARGUMENT...", show_default=False)]


def cc(arguments: Arguments = None) -> None:
    """Compile and link for the guest: gcc, with capio's headers and libraries.

    For example: capio cc driver.c -o driver. The arguments and the exit status are gcc's.
    With --handler it is clang, and makes an interrupt handler: capio cc --handler ack.c -o ack.o.
    With --manifest FILE it adds the pack of that manifest's device, and links with its driver.
    """
    policy, given = _take_manifest(arguments or [])
    words = [word for word in given if word != _HANDLER]
    if not words:
        raise InputError("cc needs the compiler's arguments, as in: capio cc driver.c -o driver")
    command: Callable[[Sequence[Path], Sequence[str]], list[str]]
    if words == given:
        find, command = compiler.find, compiler.command
    else:
        find, command = compiler.find_for_handlers, compiler.handler_command
    device = None if policy is None else manifest.load(policy).device
    find()  # before a build, which may be long
    _become(command(artifacts_for(checked(machine.from_environment())).sdk(device), words))


def _take_manifest(arguments: list[str]) -> tuple[str | None, list[str]]:
    """The value of --manifest, and the compiler's own arguments."""
    policy, rest, words = None, [], iter(arguments)
    for word in words:
        option, equals, value = word.partition("=")
        if option != "--manifest":
            rest.append(word)
        elif not (policy := value if equals else next(words, "")):
            raise InputError("--manifest needs a name or a file")
    return policy, rest


def run_pytest(arguments: Arguments = None) -> None:
    """Run the pytest that was installed with capio. The arguments and exit status are pytest's."""
    _become([sys.executable, "-P", "-m", "pytest", "-p", "capio.plugin", *(arguments or [])])


def _become(command: list[str]) -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it
    os.execv(command[0], command)
