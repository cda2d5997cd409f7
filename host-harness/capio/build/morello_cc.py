# SPDX-License-Identifier: BSD-2-Clause
"""Build the pure-capability compiler: toolchain/compiler, against Debian's LLVM libraries."""

import shutil
from pathlib import Path

from capio.build import inputs
from capio.build.cache import Product, Versions
from capio.build.files import Stamp, empty_folder, mirror
from capio.build.job import CPUS, Job
from capio.build.session import Session

COMPONENT = "morello-cc"
BINARY = "bin/morello-cc"
STOCK_CLANG = "/usr/lib/llvm-19/bin/clang"


class Compiler:
    def __init__(self, folder: Path) -> None:
        self._sources = inputs.read_tree(folder, skip=["build", "include", "test"])
        self._llvm = inputs.compiler_version(STOCK_CLANG)

    def obtain(self, session: Session) -> Product:
        key = inputs.key(self._sources, self._llvm, inputs.read_code("morello_cc"))
        return session.obtain(COMPONENT, key, self._build)

    def _build(self, job: Job, out: Path) -> Versions:
        src, obj = job.work / "src", job.work / "obj"
        # make cannot see other flags, other libraries, or that a source has gone.
        rules = {n: file for n, file in self._sources.items() if n.endswith((".mk", "Makefile"))}
        configured, key = Stamp(job.work / "configured"), inputs.key(rules, self._llvm)
        if not configured.holds(key):
            configured.clear()
            empty_folder(obj)
            configured.set(key)
        (obj / BINARY).unlink(missing_ok=True)
        mirror(self._sources, src)
        job.step("compiling")
        job.run(["make", f"-j{CPUS}", f"O={obj}"], cwd=src)
        (out / BINARY).parent.mkdir()
        shutil.copy(obj / BINARY, out / BINARY)
        return {"llvm": self._llvm}
