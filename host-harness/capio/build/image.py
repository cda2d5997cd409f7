# SPDX-License-Identifier: BSD-2-Clause
"""A part of the guest's root file system, as guest/rules.mk builds it: the base, or a pack's."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from capio.build import cpio, initramfs, inputs, kbuild
from capio.build.files import Stamp, empty_folder, mirror, write
from capio.build.inputs import CROSS_COMPILE, HANDLER_COMPILER, Files
from capio.build.job import CPUS, Job

_EXTRAS_LIST = "extras.txt"

Settings = dict[str, object]
"""Variables for make."""


@dataclass(frozen=True)
class Image:
    """Its folder is read-only, and stays until this process exits."""

    folder: Path

    @property
    def initramfs(self) -> Path:
        return self.folder / "initramfs.cpio"

    @property
    def programs(self) -> Path:
        """The files that it adds to the guest, as they were before stripping."""
        return self.folder / "rootfs"

    @property
    def extras(self) -> Path:
        """Those that few guests need, and that the initramfs leaves out."""
        return self.folder / "extras"

    @property
    def sdk(self) -> Path:
        """A folder with include/ and lib/, for users' programs."""
        return self.folder / "sdk"


def read_sources(folder: Path, skip: Sequence[str] = ()) -> Files:
    """Python among them, such as the declaration of an attack, is the host's."""
    files = inputs.read_tree(folder, skip)
    return {name: file for name, file in files.items() if not name.endswith(".py")}


def make(
    job: Job,
    sources: Files,
    generated: Files,
    against: object,
    makefile: Path,
    settings: Settings,
) -> tuple[Image, list[str]]:
    """Run make on a copy of the sources. Returns what it built, and what it printed.

    `generated` goes to sdk/include first. `against` identifies all else that the build reads.
    """
    src, built = job.work / "src", Image(job.work / "obj")
    # make goes by mtimes, so it cannot see another kernel, other flags, a source file that has gone
    # or an object that was cut short. Starting again costs only seconds.
    stamp = Stamp(job.work / "built")
    rules = {name: file for name, file in sources.items() if name.endswith((".mk", "Makefile"))}
    key = inputs.key(against, rules, sorted(sources))
    empty_folder(built.programs if stamp.holds(key) else built.folder)
    stamp.clear()
    mirror(sources, src)
    mirror(generated, built.sdk / "include")
    tools = {"O": built.folder, "CLANG": HANDLER_COMPILER, "CROSS_COMPILE": CROSS_COMPILE}
    words = [f"{name}={value}" for name, value in {**tools, **settings}.items()]
    command = ["make", "-s", f"-j{CPUS}", "-f", str(makefile), *words]
    output = job.run(command, cwd=src, env=kbuild.ENVIRONMENT)
    stamp.set(key)
    return built, output


def publish(job: Job, built: Image, out: Image, under: list[cpio.Entry]) -> None:
    """Fill `out`. Its initramfs has the programs, stripped and less the extras, over `under`."""
    shutil.copytree(built.programs, out.programs, symlinks=True)
    shutil.copytree(built.sdk, out.sdk, symlinks=True)
    extras = (built.folder / _EXTRAS_LIST).read_text().split()
    for name in extras:
        write(out.extras / name, initramfs.stripped(job, out.programs / name))
    out.initramfs.write_bytes(initramfs.pack(job, out.programs, extras, under))
