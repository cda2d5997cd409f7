# SPDX-License-Identifier: BSD-2-Clause
"""Options that several commands share."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from capio import build, machine
from capio.build import toolchain
from capio.build.driver import Driver
from capio.build.executable import Abi
from capio.build.sdk import Sdk
from capio.build.toolchain import Toolchain
from capio.machine.emulator import ENVIRONMENT_VARIABLE
from capio.manifest import Device, Manifest

ToolchainOption = Annotated[
    bool, typer.Option("--toolchain", help="Include the toolchain for pure-capability C.")
]
PackOption = Annotated[
    str | None,
    typer.Option("--manifest", metavar="NAME|FILE", help="Add the scenarios of its device's pack."),
]
QemuOption = Annotated[
    Path | None,
    typer.Option(
        "--qemu",
        metavar="PATH",
        parser=machine.locate,
        envvar=ENVIRONMENT_VARIABLE,
        help="Use this qemu-system-morello, such as an unmodified QEMU-CHERI, and not ours. "
        "The word cheribuild finds the one that cheribuild installed.",
    ),
]
ManifestOption = Annotated[
    str, typer.Option("--manifest", metavar="NAME|FILE", help="What the driver may touch.")
]
DriverOption = Annotated[
    Path | None,
    typer.Option(
        "--driver",
        metavar="FILE",
        help="Your own driver in place of the pack's: a C file, or an executable for the guest.",
    ),
]
AbiOption = Annotated[
    Abi | None,
    typer.Option(
        help="With purecap, every pointer of the driver and its server is a capability. "
        "Default: hybrid, or what an executable --driver is."
    ),
]
OutOption = Annotated[Path, typer.Option(metavar="DIR", help="Where results and logs go.")]
JobsOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Guests at a time. Default: one a core.")
]
ShardOption = Annotated[
    str | None,
    typer.Option(metavar="I/N", help="Run only share I of N. `capio report` merges the shares."),
]


def checked(qemu: Path | None) -> Path | None:
    """The emulator that the user gave, once it is known to have Morello."""
    return machine.probe(qemu).path if qemu else None


def artifacts_for(qemu: Path | None) -> build.Artifacts:
    """Build what the cache lacks, showing progress."""
    with build.display() as progress:
        return build.ensure(qemu=qemu, progress=progress)


def find_toolchain() -> Toolchain:
    """Build it if the cache lacks it, showing progress."""
    with build.display() as progress:
        return toolchain.ensure(progress)


def sdk_for(qemu: Path | None, device: Device | None, abi: Abi) -> Sdk:
    """Build what the cache lacks of it, showing progress."""
    with build.display() as progress:
        return build.ensure(qemu=qemu, progress=progress).sdk(device, None, abi, progress)


def driver_for(
    path: Path | None, manifest: Manifest, qemu: Path | None, abi: Abi | None = None
) -> Driver | None:
    """The value of --driver, compiled against the manifest's pack."""
    return Driver(path, partial(sdk_for, qemu, manifest.device), abi) if path else None
