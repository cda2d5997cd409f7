# SPDX-License-Identifier: BSD-2-Clause
"""Build the part of the guest that is the same for every device, with BusyBox under it."""

import shutil
from functools import partial
from pathlib import Path
from typing import NamedTuple

from capio.build import image, initramfs, inputs, linux
from capio.build.apt import Package, only_file
from capio.build.cache import Product, Versions
from capio.build.files import empty_folder, write
from capio.build.image import Image, Settings
from capio.build.inputs import HANDLER_COMPILER, Files
from capio.build.job import Job
from capio.build.session import Session

BUSYBOX = Package("busybox", "busybox-static", "1.37")


class Parts(NamedTuple):
    """What the guest is made from, besides our own sources."""

    kernel: Product
    busybox: Product
    lwip: Product
    memcached: Product


def read_sources(folder: Path) -> Files:
    """All of guest/, but for the folders of tests that have no build.mk: pytest builds those."""
    tests = folder / "tests"
    unbuilt = [path.name for path in tests.glob("*/") if not (path / "build.mk").exists()]
    built = image.read_sources(tests, skip=unbuilt)
    product = image.read_sources(folder, skip=["tests"])
    return product | {f"tests/{name}": file for name, file in built.items()}


def read_user_sources(folder: Path) -> Files:
    """Those, less the kernel's."""
    sources = read_sources(folder).items()
    return {name: file for name, file in sources if not name.startswith("linux/")}


class Guest:
    def __init__(self, folder: Path) -> None:
        self._sources = read_user_sources(folder)
        self._clang = inputs.compiler_version(HANDLER_COMPILER)

    def obtain(self, session: Session, parts: Parts) -> Product:
        against = [part.identity for part in parts], self._clang  # the kernel's has the compiler's
        key = inputs.key(
            against, self._sources, inputs.read_code("cpio", "guest", "image", "initramfs")
        )
        return session.obtain("guest", key, partial(self._build, parts, against))

    def _build(self, parts: Parts, against: object, job: Job, out: Path) -> Versions:
        job.step("compiling")
        settings: Settings = {
            "KDIR": parts.kernel.path / linux.KDIR,
            "LWIP": parts.lwip.path,
            "MEMCACHED": parts.memcached.path,
        }
        built, _ = image.make(job, self._sources, {}, against, Path("Makefile"), settings)

        job.step("packing")
        package = empty_folder(job.work / "busybox")
        job.run(["dpkg-deb", "--extract", only_file(parts.busybox, "*.deb"), package])
        busybox = (package / "usr/bin/busybox").read_bytes()
        image.publish(job, built, Image(out), initramfs.base(busybox))
        driver = initramfs.stripped(job, parts.kernel.path / linux.DRIVER)
        write(Image(out).extras / "lib/modules" / linux.DRIVER, driver)
        shutil.copy(parts.kernel.path / linux.IMAGE, out)  # the modules load into no other
        versions = {name: version for part in parts for name, version in part.versions.items()}
        return versions | {"handler-compiler": self._clang}
