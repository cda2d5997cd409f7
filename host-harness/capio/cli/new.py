# SPDX-License-Identifier: BSD-2-Clause
"""`capio new`."""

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
# What the driver may touch. All else is denied. `capio manifest check policy.toml` says whether it
# is safe, and `capio manifest show policy.toml` draws it.
"""


def new(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Start a project of your own: a driver, an attack, a manifest and their tests."""
    files = _files()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if taken := sorted(files.keys() & {path.name for path in folder.iterdir()}):
            raise InputError(f"{folder} has {', '.join(taken)} already, so nothing was written")
        outputs.create({folder / name: text for name, text in files.items()})
    except OSError as error:
        raise InputError(f"cannot write a project in {folder}: {error.strerror}") from error
    terminal = PlainConsole()
    terminal.say(f"Wrote {', '.join(files)}. To run the tests:")
    place = f"./{folder}" if str(folder).startswith("-") else str(folder)
    terminal.say(f"    capio pytest {shlex.quote(place)}")


def _files() -> dict[str, str]:
    """The project is the user's, so it has none of our licence lines."""
    files = {
        path.name: re.sub(r"\A.*SPDX.*\n+", "", path.read_text(encoding="utf-8"))
        for path in sorted(_TEMPLATE.iterdir())
        if path.is_file()
    }
    default = manifest.load(manifest.DEFAULT).text
    return files | {"policy.toml": _POLICY_HEAD + default[default.index("\nformat = ") :]}
