# SPDX-License-Identifier: BSD-2-Clause
"""`capio new`."""

import os
import re
import shlex
from pathlib import Path
from typing import Annotated

import typer

from capio import manifest, outputs, paths
from capio.errors import InputError
from capio.manifest.packs import packs_in
from capio.text import PlainConsole

_TEMPLATE = Path(__file__).parents[1] / "testing" / "template"
_POLICY_HEAD = """\
# What the driver may touch. All else is denied. `capio manifest check policy.toml` says whether it
# is safe, and `capio manifest show policy.toml` draws it.
"""


def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    device: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Start from a map of this PCI device of the emulator."),
    ] = None,
) -> None:
    """Start a project of your own: a driver, an attack, a manifest and their tests.

    For a device that capio does not ship, it has a map in place of the C, and needs no compiler.
    """
    is_shipped = device is None or device.lower() in packs_in(paths.DEVICES)
    files, advice = (_files(), "") if device is None or is_shipped else _for_device(device)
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
    if not is_shipped:
        terminal.say("For the verdict on its policy:")
        terminal.say(f"    capio run --manifest {shlex.quote(f'{place}/policy.toml')}")
        terminal.say(advice or "Its registers are placeholders, whose hazards nobody has reviewed.")
    elif device and device.lower() != manifest.DEFAULT:
        terminal.say(f"That project is for the {manifest.DEFAULT}, as the {device} has a pack.")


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
