# SPDX-License-Identifier: BSD-2-Clause
"""The toolchain for pure-capability C. Only what needs it builds it."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from capio import paths
from capio.build import inputs, morello_cc, musl, prebuilt, prerequisites
from capio.build.apt import Archive
from capio.build.cache import Component, Versions
from capio.build.progress import Progress
from capio.build.session import Lookup, NotCachedError, Session
from capio.errors import InputError, TestbedError
from capio.quick_cc import TOOLCHAIN_FILES, TOOLCHAIN_VARIABLE

TO_RUN = "purecap"
PARTS = ["toolchain", TO_RUN]
"""Of prerequisites.txt: what building it needs, and what running it needs."""

_LABELS = ("llvm", musl.PACKAGE.label)


@dataclass(frozen=True)
class Toolchain:
    """A prefix with bin/, include/ and lib/. One of the cache stays until this process exits."""

    prefix: Path
    versions: Versions
    origin: str
    """For people: "a build", "a bundle" or the variable that named it."""

    @cached_property
    def identity(self) -> str:
        """What the key of anything that it compiles must include."""
        return inputs.key([inputs.read_file(self.prefix / name) for name in TOOLCHAIN_FILES])

    @property
    def compiler(self) -> Path:
        """The native program, which takes gcc's options and adds nothing of capio's."""
        return self.prefix / morello_cc.BINARY


def ensure(progress: Progress | None = None) -> Toolchain:
    """The one in CAPIO_TOOLCHAIN, or else a bundle's, or else the cache's, built if need be."""
    found = _ready_made() or build(progress)
    if absent := prerequisites.missing([TO_RUN]):
        raise TestbedError(
            f"the pure-capability compiler needs {', '.join(absent.values())}. "
            f"Install that with: {prerequisites.remedy(absent)}"
        )
    return found


def build(progress: Progress | None = None) -> Toolchain:
    """The one of capio's own sources, from the cache if it is there."""
    return _obtain(Session(paths.cache_dir(), PARTS, progress))


def cached() -> Toolchain | None:
    """What `ensure` would give, if that takes no building."""
    try:
        return _ready_made() or _obtain(Lookup(paths.cache_dir(), (), None))
    except NotCachedError:
        return None


def absence() -> str | None:
    """Why a scenario must do without it. It rebuilds a toolchain, but never waits for the first."""
    if not (_ready_made() or Component(paths.cache_dir(), musl.COMPONENT).by_last_use()):
        return "needs the pure-capability toolchain: run `capio build --toolchain`"
    if absent := prerequisites.missing([TO_RUN]):
        return f"needs the pure-capability compiler's libraries: {prerequisites.remedy(absent)}"
    return None


def _obtain(session: Session) -> Toolchain:
    archive, library = Archive(session), musl.Library(paths.TOOLCHAIN)
    archive.fetch(musl.PACKAGE)  # so that a bad mirror shows before the long step
    compiler = morello_cc.Compiler(paths.TOOLCHAIN / "compiler").obtain(session)
    product = library.obtain(session, archive, compiler)
    return Toolchain(product.path, product.versions, "a build")


def _ready_made() -> Toolchain | None:
    if named := os.environ.get(TOOLCHAIN_VARIABLE):
        prefix = Path(named).expanduser().absolute()
        if lost := [name for name in TOOLCHAIN_FILES if not (prefix / name).is_file()]:
            raise InputError(f"{TOOLCHAIN_VARIABLE} names {prefix}, which has no {lost[0]}")
        return Toolchain(prefix, {}, TOOLCHAIN_VARIABLE)
    if (bundle := prebuilt.find()) and (prefix := bundle.path / prebuilt.TOOLCHAIN).is_dir():
        versions = {name: text for name, text in bundle.versions.items() if name in _LABELS}
        return Toolchain(prefix, versions, "a bundle")
    return None
