# SPDX-License-Identifier: BSD-2-Clause
"""`capio cc` and `capio pytest`, which hand their arguments and their exit status on."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from capio import machine, manifest, quick_cc
from capio.build import compiler, purecap
from capio.cli.options import artifacts_for, checked, find_toolchain
from capio.errors import InputError

_HANDLER = "--handler"

Arguments = Annotated[list[str] | None, typer.Argument(metavar="ARGUMENT...", show_default=False)]


def cc(arguments: Arguments = None) -> None:
    """Compile and link for the guest: gcc, with capio's headers and libraries.

    For example: capio cc driver.c -o driver. The arguments and the exit status are gcc's.
    With -mabi=purecap it is capio's own compiler, and every pointer is a capability.
    With --handler it is clang, and makes an interrupt handler: capio cc --handler ack.c -o ack.o.
    With --manifest FILE it adds the pack of that manifest's device, and links with its driver.
    """
    policy, given = _take_manifest(arguments or [])
    words = [word for word in given if word != _HANDLER]
    if not words:
        raise InputError("cc needs the compiler's arguments, as in: capio cc driver.c -o driver")
    device = None if policy is None else manifest.load(policy).device
    if quick_cc.PURECAP_FLAG in words and words == given:
        quick_cc.become(_purecap(device).line(words))
    if any(word.startswith("-march=morello") for word in words):
        raise InputError(f"-march=morello needs {quick_cc.PURECAP_FLAG}: gcc compiles hybrid code")
    command: Callable[[Sequence[Path], Sequence[str]], list[str]]
    if words == given:
        find, command = compiler.find, compiler.command
    else:
        find, command = compiler.find_for_handlers, compiler.handler_command
    find()  # before a build, which may be long
    quick_cc.become(command(_sdk(device), words))


def _sdk(device: manifest.Device | None) -> list[Path]:
    return artifacts_for(checked(machine.from_environment())).sdk(device)


def _purecap(device: manifest.Device | None) -> quick_cc.Command:
    stamp, sdk = quick_cc.stamp(), _sdk(device)
    command = purecap.command(find_toolchain(), sdk)
    if device is None:
        purecap.remember(command, stamp)
    return command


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
    quick_cc.become(
        [sys.executable, "-P", "-m", "pytest", "-p", "capio.plugin", *(arguments or [])]
    )
