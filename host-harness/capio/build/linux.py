# SPDX-License-Identifier: BSD-2-Clause
"""Build the guest's kernel: Debian's Linux source with guest/linux/ on it.

The product holds the image, Linux's own driver for the card, and in kdir/ all that building a
module for that image takes. Modules therefore never depend on the work tree, which another checkout
may have moved on.
"""

import shutil
from dataclasses import astuple
from functools import partial
from pathlib import Path, PurePosixPath

from capio import manifest
from capio.build import inputs, kbuild, tree
from capio.build.apt import Archive, Package, only_file
from capio.build.cache import Product, Versions
from capio.build.files import Stamp, empty_folder, write
from capio.build.inputs import CROSS_COMPILE, Files
from capio.build.job import CPUS, Job
from capio.build.session import Session
from capio.errors import TestbedError

PACKAGE = Package("linux", "linux-source-6.12", "6.12")
IMAGE = "Image"
KDIR = "kdir"
DRIVER = f"{manifest.DEFAULT}.ko"

_SHARED_HEADER = "include/capio/morello.h"
# Most of the source. Kconfig files stay, since Kconfig reads them whatever is enabled.
_UNUSED_CODE = (
    *("arch/arm/", "arch/[b-z]*/", "sound/", "fs/[bcjnox]*/", "fs/ext?/", "fs/smb/"),
    *("net/bluetooth/", "net/mac80211/", "net/netfilter/", "net/sunrpc/", "net/wireless/"),
    *("drivers/[eghmrsuwx]*/", "drivers/ac*/", "drivers/ata/", "drivers/block/", "drivers/clk/*/"),
    *("drivers/c[or]*/", "drivers/dma/", "drivers/i[23in]*/", "drivers/p[hil]*/", "drivers/video/"),
    *("drivers/net/[a-df-z]*/", "drivers/net/ethernet/[a-hj-z]*/"),
)
_UNUSED = (
    *(f"{folder}*.[chS]" for folder in _UNUSED_CODE),
    *("Documentation/*/*", "arch/*/boot/dts", "tools/perf", "tools/testing"),
)
# Neither changes the image. The build's own tools run for less time than they take to compile.
_QUICKER = ("HOSTCFLAGS=-O0", "KCFLAGS=-pipe -ftrack-macro-expansion=0")
_KDIR_FOLDERS = ("arch/arm64/include", "include", "scripts")


class Kernel:
    component = "linux"

    def __init__(self, guest: Path) -> None:
        self._changes = tree.Changes.read(guest / "linux")
        self._changes.overlay[_SHARED_HEADER] = inputs.read_file(guest / _SHARED_HEADER)
        self._fragment = inputs.read_file(guest / "linux" / "config")
        self._compiler = inputs.compiler_version(f"{CROSS_COMPILE}gcc")

    def obtain(self, session: Session, archive: Archive) -> Product:
        source = archive.fetch(PACKAGE)
        key = inputs.key(
            source.identity,
            astuple(self._changes),
            self._fragment,
            self._compiler,
            inputs.read_code("kbuild", "linux"),
        )
        return session.obtain(self.component, key, partial(self._build, source))

    def _build(self, source: Product, job: Job, out: Path) -> Versions:
        src, obj = job.work / "src", job.work / "obj"
        self._unpack(source, job, src)
        changed = tree.apply(job, src, self._changes)
        obj.mkdir(exist_ok=True)
        with kbuild.resumable(obj):
            self._configure(job, src, obj, changed)
            job.step("compiling")
            _make(job, src, obj, IMAGE, "modules")
        job.step("collecting headers")
        shutil.copy(obj / "arch/arm64/boot" / IMAGE, out)
        shutil.copy(obj / "vmlinux", out)
        shutil.copy(next(obj.glob(f"drivers/net/**/{DRIVER}")), out)
        _collect_kdir(src, obj, out / KDIR)
        return {**source.versions, "guest-compiler": self._compiler}

    def _unpack(self, source: Product, job: Job, src: Path) -> None:
        unpacked = Stamp(job.work / "unpacked")
        key = inputs.key(source.identity, self._compiler, _UNUSED)
        if unpacked.holds(key):
            return
        job.step("unpacking")
        unpacked.clear()
        package = empty_folder(job.work) / "package"
        job.run(["dpkg-deb", "--extract", only_file(source, "*.deb"), package])
        tree.unpack(job, package / "usr/src" / f"{PACKAGE.name}.tar.xz", src, _UNUSED)
        shutil.rmtree(package)
        unpacked.set(key)

    def _configure(self, job: Job, src: Path, obj: Path, changed: Files) -> None:
        configured = Stamp(job.work / "configured")
        menus = {k: v for k, v in changed.items() if PurePosixPath(k).name.startswith("Kconfig")}
        key = inputs.key(self._fragment, menus)
        if configured.holds(key):
            return
        job.step("configuring")
        configured.clear()
        fragment = job.work / "fragment"
        write(fragment, self._fragment)
        _make(job, src, obj, "tinyconfig")
        job.run([src / "scripts/kconfig/merge_config.sh", "-m", ".config", fragment], cwd=obj)
        _make(job, src, obj, "olddefconfig")
        if dropped := kbuild.dropped_options(fragment.read_text(), (obj / ".config").read_text()):
            raise TestbedError(
                "linux: Kconfig did not take these options of guest/linux/config. Each is "
                "misspelt, lacks a dependency, or is selected by another option:\n    "
                + "\n    ".join(dropped)
            )
        configured.set(key)


def _make(job: Job, src: Path, obj: Path, *targets: str) -> None:
    settings = [f"O={obj}", "ARCH=arm64", f"CROSS_COMPILE={CROSS_COMPILE}"]
    command = ["make", f"-j{CPUS}", *settings, *_QUICKER, *targets]
    job.run(command, cwd=src, env=kbuild.ENVIRONMENT, counter=kbuild.step_counter())


def _collect_kdir(src: Path, obj: Path, kdir: Path) -> None:
    unwanted = shutil.ignore_patterns("*.o", ".*.cmd", "dt-bindings", "dtc")
    for root in (src, obj):
        for folder in _KDIR_FOLDERS:
            shutil.copytree(root / folder, kdir / folder, ignore=unwanted, dirs_exist_ok=True)
    for name in ("Makefile", "arch/arm64/Makefile"):
        shutil.copy2(src / name, kdir / name)
    for name in (".config", "Module.symvers"):
        shutil.copy2(obj / name, kdir / name)
