# SPDX-License-Identifier: BSD-2-Clause
"""`capio cc` and `capio pytest`, which hand their arguments and their exit status on."""

import sys
from functools import partial
from typing import Annotated

import typer

from capio import machine, manifest, quick_cc
from capio.build import compiler
from capio.cli.options import checked, sdk_for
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
    sdk = partial(sdk_for, checked(machine.from_environment()), device)
    if words != given:
        compiler.find_for_handlers()  # before a build, which may be long
        quick_cc.become(compiler.handler_command(sdk("hybrid"), words))
    if (abi := compiler.abi_for(words)) == "hybrid":
        if any(word.startswith("-march=morello") for word in words):
            flag = quick_cc.PURECAP_FLAG
            raise InputError(f"-march=morello needs {flag}: gcc compiles hybrid code")
        compiler.find()
    stamp = quick_cc.stamp() if abi == "purecap" and device is None else None
    found = sdk(abi)
    if stamp:
        compiler.remember(found, stamp)
    quick_cc.become(compiler.command(found, words))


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
