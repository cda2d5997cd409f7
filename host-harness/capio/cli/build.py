# SPDX-License-Identifier: BSD-2-Clause
"""`capio build`."""

from pathlib import Path
from typing import Annotated

import typer

from capio import build, manifest
from capio.build import prebuilt
from capio.cli.options import QemuOption, ToolchainOption, checked
from capio.text import PlainConsole


def build_all(
    qemu: QemuOption = None,
    bundle: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="BUNDLE",
            help="Take them from a file of `capio bundle`, with no network or compiler.",
        ),
    ] = None,
    with_toolchain: ToolchainOption = False,
    policy: Annotated[
        str | None,
        typer.Option("--manifest", metavar="NAME|FILE", help="Build its device's pack too."),
    ] = None,
) -> None:
    """Build the emulator, the guest and the device packs, unless they are cached."""
    qemu = checked(qemu)
    devices = [manifest.load(policy).device] if policy else []
    if bundle:
        prebuilt.install(bundle)
    with build.display() as progress:
        artifacts = build.ensure(qemu=qemu, progress=progress)
        for folder in manifest.find_packs().values():
            artifacts.pack(folder, progress)
        tools = artifacts.purecap.tools(progress) if with_toolchain else None
        artifacts.images(devices, "purecap" if tools else "hybrid", progress)
        if tools:
            artifacts.sdk(abi="purecap", progress=progress)
    terminal = PlainConsole()
    terminal.say(f"emulator   {artifacts.qemu}")
    terminal.say(f"kernel     {artifacts.kernel}")
    terminal.say(f"initramfs  {artifacts.base.initramfs}")
    if tools:
        terminal.say(f"compiler   {tools.compiler}")
