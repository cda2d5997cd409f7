# SPDX-License-Identifier: BSD-2-Clause
"""`capio bundle`."""

import hashlib
import os
from pathlib import Path
from typing import Annotated

import typer

from capio import build, outputs
from capio.build import bundle, packing, prebuilt
from capio.cli.options import ToolchainOption
from capio.errors import InputError
from capio.text import PlainConsole

_ONLY_HYBRID = (
    "capio: warning: this bundle has no pure-capability programs, so it skips 'purecap/*'. "
    "`capio doctor --packages --toolchain` names the packages that building them needs"
)


def pack(
    file: Annotated[Path, typer.Argument(help="Where to write it.")] = Path("capio-bundle.tar.xz"),
    key: Annotated[
        bool,
        typer.Option(
            "--key", help="Only print the digest of capio's sources, to key a CI cache with."
        ),
    ] = False,
    with_toolchain: ToolchainOption = False,
) -> None:
    """Pack the emulator and the guest, for `capio build --from` on another machine."""
    terminal = PlainConsole()
    if key:
        terminal.say(prebuilt.key() + "-toolchain" * with_toolchain)
        return
    outputs.check_bundle(file)
    if not file.parent.is_dir() or not os.access(file.parent, os.W_OK):
        raise InputError(
            f"cannot write the bundle: {file.parent} is not a folder that you can write"
        )
    with build.display() as progress:
        contents = packing.gather(progress, with_toolchain=with_toolchain)
    outputs.check_bundle(file)  # the build may have taken minutes
    with terminal.working():
        bundle.write(contents, file)
    if not packing.has_purecap(contents):
        PlainConsole(stderr=True).say(_ONLY_HYBRID, "yellow")
    data = file.read_bytes()
    terminal.say(f"bundle  {file} ({len(data) / 1e6:.1f} MB)")
    terminal.say(f"sha256  {hashlib.sha256(data).hexdigest()}")
