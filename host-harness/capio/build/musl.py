# SPDX-License-Identifier: BSD-2-Clause
"""Build the pure-capability C library: Debian's musl with toolchain/libc on it.

The product is a whole prefix, with a copy of the compiler, which finds the rest from its own path.
"""

import shutil
from functools import partial
from pathlib import Path

from capio.build import inputs, morello_cc, tree
from capio.build.apt import Archive, Package, only_file
from capio.build.cache import Product, Versions
from capio.build.files import Stamp, empty_folder, mirror, write
from capio.build.job import CPUS, Job
from capio.build.session import Session

COMPONENT = "musl"
PACKAGE = Package("musl", "musl", "1.2.5", source=True)
LICENCE = "share/doc/musl/COPYRIGHT"

_FOLDERS = ("libc", "builtins", "compiler/include")


class Library:
    def __init__(self, toolchain: Path) -> None:
        self._sources = {
            f"{folder}/{name}": file
            for folder in _FOLDERS
            for name, file in inputs.read_tree(toolchain / folder, skip=["build"]).items()
        }

    def obtain(self, session: Session, archive: Archive, compiler: Product) -> Product:
        source = archive.fetch(PACKAGE)
        code = inputs.read_code("musl")
        key = inputs.key(source.identity, compiler.identity, self._sources, code)
        return session.obtain(COMPONENT, key, partial(self._build, source, compiler))

    def _build(self, source: Product, compiler: Product, job: Job, out: Path) -> Versions:
        musl, ours = job.work / "musl", job.work / "toolchain"
        obj, prefix = job.work / "obj", job.work / "prefix"
        _unpack(source, job, musl)
        mirror(self._sources, ours)
        changes = tree.Changes.read(ours / "libc")
        patches = _debians_patches(job.work / "debian/patches") + changes.patches
        tree.apply(job, musl, tree.Changes(changes.overlay, patches))

        # make sees a newer source or compiler, but not other flags or a file that has gone.
        rules = {n: file for n, file in self._sources.items() if n.endswith((".mk", "Makefile"))}
        configured, key = Stamp(job.work / "configured"), inputs.key(rules, sorted(self._sources))
        if not configured.holds(key):
            configured.clear()
            empty_folder(obj)
            empty_folder(prefix)
            configured.set(key)
        write(prefix / morello_cc.BINARY, inputs.read_file(compiler.path / morello_cc.BINARY))
        settings = [f"MUSL={musl}", f"CC={prefix / morello_cc.BINARY}", f"PREFIX={prefix}"]
        for part in "libc", "builtins":
            job.step(f"compiling {part}")
            job.run(["make", "-s", f"-j{CPUS}", f"O={obj / part}", *settings], cwd=ours / part)
        shutil.copytree(prefix, out, dirs_exist_ok=True)
        write(out / LICENCE, inputs.read_file(musl / "COPYRIGHT"))
        return compiler.versions | source.versions


def _unpack(source: Product, job: Job, musl: Path) -> None:
    unpacked, key = Stamp(job.work / "unpacked"), inputs.key(source.identity)
    if unpacked.holds(key):
        return
    job.step("unpacking")
    unpacked.clear()
    empty_folder(job.work)
    tree.unpack(job, only_file(source, "*.orig.tar.?z"), musl)
    tree.unpack(job, only_file(source, "*.debian.tar.?z"), job.work / "debian")
    unpacked.set(key)


def _debians_patches(folder: Path) -> list[tuple[str, inputs.File]]:
    """Some fix vulnerabilities."""
    lines = inputs.read_file(folder / "series").data.decode().splitlines()
    names = (words[0] for line in lines if (words := line.partition("#")[0].split()))
    return [(name, inputs.read_file(folder / name)) for name in names]
