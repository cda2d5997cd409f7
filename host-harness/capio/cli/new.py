# SPDX-License-Identifier: BSD-2-Clause
"""`capio new`."""

import os
import re
import shlex
from pathlib import Path
from typing import Annotated

import typer

from capio import manifest, outputs
from capio.errors import InputError
from capio.text import PlainConsole

_TEMPLATE = Path(__file__).parents[1] / "testing" / "template"
_POLICY_HEAD = """\
# What the driver may touch. All else is denied. `capio manifest show policy.toml` draws it, and
# `capio verify policy.toml --driver driver.c` judges it, which is the line to put in CI.
"""


def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    device: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Start from a map of this PCI device of the emulator."),
    ] = None,
    run: Annotated[
        bool, typer.Option("--run", help="Then run every scenario under its policy.")
    ] = False,
) -> None:
    """Start a project of your own: a driver, an attack, a manifest and their tests.

    With --device it has a map in place of the C, and needs no compiler.
    """
    files, advice = (_files(), "") if device is None else _for_device(device)
    try:
        if taken := sorted(name for name in files if os.path.lexists(folder / name)):
            raise InputError(f"{folder} has {', '.join(taken)} already, so nothing was written")
        for name in files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        outputs.create({folder / name: text for name, text in files.items()})
    except OSError as error:
        raise InputError(f"cannot write a project in {folder}: {error.strerror}") from error

    terminal = PlainConsole()
    place = f"./{folder}" if str(folder).startswith("-") else str(folder)
    terminal.say(f"Wrote {', '.join(files)}. To run the tests:")
    terminal.say(f"    capio pytest {shlex.quote(place)}")
    terminal.say("For the verdict on its policy:")
    terminal.say(f"    capio verify {shlex.quote(f'{place}/policy.toml')}")
    if device is not None:
        terminal.say(advice or "Its registers are placeholders, whose hazards nobody has reviewed.")
    if run:
        from capio import machine  # `new` alone is not to wait for the harness
        from capio.cli import scenarios

        policy, out = f"{place}/policy.toml", folder / scenarios.DEFAULT_OUT
        scenarios.run(policy=policy, qemu=machine.from_environment(), out=out)


def _for_device(name: str) -> tuple[dict[str, str], str]:
    """Only our own emulator can show the probe a device's DMA."""
    from capio import build
    from capio.cli import new_pack

    with build.display() as progress:
        qemu = build.ensure_emulator(progress=progress)
    return new_pack.files(qemu, name)


def _files() -> dict[str, str]:
    """The project is the user's, so it has none of our licence lines."""
    files = {
        path.name: re.sub(r"\A.*SPDX.*\n+", "", path.read_text(encoding="utf-8"))
        for path in sorted(_TEMPLATE.iterdir())
        if path.is_file()
    }
    default = manifest.load(manifest.DEFAULT).text
    return files | {"policy.toml": _POLICY_HEAD + default[default.index("\nformat = ") :]}
