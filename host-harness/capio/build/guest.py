# SPDX-License-Identifier: BSD-2-Clause
"""Build the guest's modules and programs, and pack them with BusyBox as its initramfs."""

import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

from capio import manifest
from capio.build import initramfs, inputs, kbuild, linux
from capio.build.apt import Package, only_file
from capio.build.cache import Product, Versions
from capio.build.files import Stamp, empty_folder, mirror
from capio.build.inputs import CROSS_COMPILE, HANDLER_COMPILER
from capio.build.job import CPUS, Job
from capio.build.session import Session

BUSYBOX = Package("busybox", "busybox-static", "1.37")
INITRAMFS = "initramfs.cpio"
PROGRAMS = "rootfs"
EXTRAS = "extras"
SDK = "sdk"


class Parts(NamedTuple):
    """What the guest is made from, besides our own sources."""

    kernel: Product
    busybox: Product
    lwip: Product
    memcached: Product


class Guest:
    def __init__(self, folder: Path) -> None:
        self._sources = inputs.read_tree(folder, skip=("linux", "tests"))
        self._clang = inputs.compiler_version(HANDLER_COMPILER)
        with tempfile.TemporaryDirectory() as generated:
            manifest.write_headers(Path(generated))
            self._headers = inputs.read_tree(Path(generated))

    def obtain(self, session: Session, parts: Parts) -> Product:
        key = inputs.key(
            [part.identity for part in parts],  # the kernel's includes the compiler's
            self._clang,
            self._sources,
            self._headers,
            inputs.read_code("cpio", "guest", "initramfs"),
        )
        return session.obtain("guest", key, partial(self._build, parts))

    def _build(self, parts: Parts, job: Job, out: Path) -> Versions:
        job.step("compiling")
        built = self._compile(parts, job)
        for folder in PROGRAMS, SDK:
            shutil.copytree(built / folder, out / folder, symlinks=True)
        shutil.copy(parts.kernel.path / linux.DRIVER, out / PROGRAMS / "lib/modules")
        job.step("packing")
        package = empty_folder(job.work / "busybox")
        job.run(["dpkg-deb", "--extract", only_file(parts.busybox, "*.deb"), package])
        image = initramfs.pack(job, out / PROGRAMS, (package / "usr/bin/busybox").read_bytes())
        (out / INITRAMFS).write_bytes(image)
        initramfs.set_extras_aside(job, out / PROGRAMS, out / EXTRAS)
        shutil.copy(parts.kernel.path / linux.IMAGE, out)  # the modules load into no other
        versions = {name: version for part in parts for name, version in part.versions.items()}
        return versions | {"handler-compiler": self._clang}

    def _compile(self, parts: Parts, job: Job) -> Path:
        src, gen, obj = job.work / "src", job.work / "gen", job.work / "obj"
        # make goes by mtimes, so it cannot see another kernel, a source file that has gone or
        # an object that was cut short. Starting again costs only seconds.
        built = Stamp(job.work / "built")
        identities = [part.identity for part in parts]
        key = inputs.key(identities, self._clang, sorted(self._sources), sorted(self._headers))
        empty_folder(obj / PROGRAMS if built.holds(key) else obj)
        built.clear()
        mirror(self._sources, src)
        mirror(self._headers, gen)
        settings = [
            f"O={obj}",
            f"KDIR={parts.kernel.path / linux.KDIR}",
            f"GEN={gen}",
            f"LWIP={parts.lwip.path}",
            f"MEMCACHED={parts.memcached.path}",
            f"CLANG={HANDLER_COMPILER}",
        ]
        command = ["make", f"-j{CPUS}", *settings, f"CROSS_COMPILE={CROSS_COMPILE}"]
        job.run(command, cwd=src, env=kbuild.ENVIRONMENT, counter=kbuild.step_counter())
        built.set(key)
        return obj
