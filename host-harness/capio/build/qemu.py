# SPDX-License-Identifier: BSD-2-Clause
"""Build the emulator: Debian's QEMU source with qemu-patches/ on it."""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import astuple
from functools import partial
from pathlib import Path

from capio.build import inputs, model_headers, tree
from capio.build.apt import Archive, Package, only_file
from capio.build.cache import Product, Versions
from capio.build.files import Stamp, empty_folder, write
from capio.build.job import CPUS, Job, environment
from capio.build.session import Session

PACKAGE = Package("qemu", "qemu", "10.0", source=True)
BINARY = "qemu-system-morello"

# Debian's source lacks the firmware blobs and Python wheels that upstream's build expects.
_DEBIAN_PATCHES = ("skip-unpack-edk2-blobs.patch", "disable-pycotap.patch")
_UNUSED = ("roms",)
_PRECOMPILED = "precompiled"  # see qemu-patches/compile


class Emulator:
    component = "qemu"
    binary = BINARY
    loads_models = True

    def __init__(self, folder: Path) -> None:
        self._changes = tree.Changes.read(folder)
        lines = inputs.read_file(folder / "configure.args").data.decode().splitlines()
        self._arguments = [
            word for line in lines if (word := re.sub(r"(^|\s)#.*", "", line).strip())
        ]
        self._wrapper = inputs.read_file(folder / "compile").data
        self._compiler = inputs.compiler_version("gcc")

    def obtain(self, session: Session, archive: Archive) -> Product:
        source = archive.fetch(PACKAGE)
        key = inputs.key(
            source.identity,
            astuple(self._changes),
            self._arguments,
            self._compiler,
            self._wrapper,
            inputs.read_code("qemu", "model_headers"),
        )
        return session.obtain(self.component, key, partial(self._build, source))

    def _build(self, source: Product, job: Job, out: Path) -> Versions:
        src, obj = job.work / "src", job.work / "obj"
        self._unpack(source, job, src)
        debian = job.work / "debian" / "patches"
        patches = [(name, inputs.read_file(debian / name)) for name in _DEBIAN_PATCHES]
        tree.apply(job, src, tree.Changes(self._changes.overlay, patches + self._changes.patches))
        self._configure(job, src, obj)
        job.step("compiling")
        empty_folder(obj / _PRECOMPILED)
        job.run(["ninja", f"-j{CPUS}", self.binary], cwd=obj, counter=_ninja_steps)
        empty_folder(obj / _PRECOMPILED)
        job.run(["strip", "--strip-debug", "-o", out / self.binary, obj / self.binary])
        if self.loads_models:
            model_headers.pack(src, obj, out / model_headers.ARCHIVE)
        return source.versions

    def _unpack(self, source: Product, job: Job, src: Path) -> None:
        unpacked = Stamp(job.work / "unpacked")
        key = inputs.key(source.identity, self._compiler, self._wrapper, _UNUSED)
        if unpacked.holds(key):
            return
        job.step("unpacking")
        unpacked.clear()
        empty_folder(job.work)
        tree.unpack(job, only_file(source, "*.orig.tar.xz"), src, _UNUSED)
        tree.unpack(job, only_file(source, "*.debian.tar.xz"), job.work / "debian")
        unpacked.set(key)

    def _configure(self, job: Job, src: Path, obj: Path) -> None:
        # ninja reruns meson when it must, but never configure. The tree also borrows meson from the
        # Python environment that configured it, which may have been upgraded or deleted since.
        def key() -> str:
            script = inputs.read_file(src / "configure")
            return inputs.key(self._arguments, script, _meson_version(obj))

        configured = Stamp(job.work / "configured")
        if configured.holds(key()):
            return
        job.step("configuring")
        configured.clear()
        obj.mkdir(exist_ok=True)
        # configure would split the interpreter's path at any space.
        python = job.work / "python"
        script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n'
        write(python, inputs.File(os.fsencode(script), executable=True))
        write(compiler := job.work / "compile", inputs.File(self._wrapper, executable=True))
        tools = [f"--python={python}", f"--cc={compiler}", "--disable-download"]
        job.run([src / "configure", *tools, *self._arguments], cwd=obj)
        configured.set(key())


def _meson_version(obj: Path) -> str:
    try:
        command = [str(obj / "pyvenv/bin/meson"), "--version"]
        return subprocess.run(command, capture_output=True, text=True, env=environment()).stdout
    except OSError:
        return ""


def _ninja_steps(line: str) -> tuple[int, int] | None:
    match = re.match(r"\[(\d+)/(\d+)\] ", line)
    return (int(match[1]), int(match[2])) if match else None
