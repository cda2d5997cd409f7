# SPDX-License-Identifier: BSD-2-Clause
"""The baseline of the benchmarks: the same QEMU and Linux, built alike, with no patch of ours."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from capio import paths
from capio.build import Artifacts
from capio.build.apt import Archive
from capio.build.inputs import File
from capio.build.linux import IMAGE, Kernel
from capio.build.progress import Progress
from capio.build.qemu import Emulator
from capio.build.session import Session
from capio.build.tree import Changes

CPU = "neoverse-n1"
"""What Morello is, less its capabilities."""

_DEVICES = "configs/devices/{}-softmmu/default.mak"


class PlainEmulator(Emulator):
    component = "qemu-plain"
    binary = "qemu-system-aarch64"
    loads_models = False

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        devices = _without_ours(self._changes.overlay[_DEVICES.format("morello")])
        self._changes = Changes({_DEVICES.format("aarch64"): devices}, [])
        self._arguments = [word.replace("morello", "aarch64") for word in self._arguments]


class PlainKernel(Kernel):
    component = "linux-plain"

    def __init__(self, guest: Path) -> None:
        super().__init__(guest)
        self._changes = Changes({}, [])
        self._fragment = _without_ours(self._fragment)


def ensure(ours: Artifacts, progress: Progress | None = None) -> Artifacts:
    """Build what the cache lacks of the baseline. Its programs are the same as ours."""
    session = Session(paths.cache_dir(), ["guest", "emulator"], progress)
    archive = Archive(session)
    emulator, kernel = session.side_by_side(
        partial(PlainEmulator(paths.QEMU_PATCHES).obtain, session, archive),
        partial(PlainKernel(paths.GUEST).obtain, session, archive),
    )
    return replace(
        ours,
        qemu=emulator.path / PlainEmulator.binary,
        kernel=kernel.path / IMAGE,
        versions=emulator.versions | kernel.versions,
    )


def _without_ours(options: File) -> File:
    return File(re.sub(rb"(?m)^CONFIG_\w*(MORELLO|CAPIO)\w*=.*\n", b"", options.data))
