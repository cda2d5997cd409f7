# SPDX-License-Identifier: BSD-2-Clause
"""lwIP, libevent and memcached, from their authors' releases. The guest's Makefile links them."""

import shutil
from functools import partial
from pathlib import Path
from typing import NamedTuple

from capio import paths
from capio.build import inputs, tree
from capio.build.apt import Archive, Upstream, only_file
from capio.build.cache import Product, Versions
from capio.build.files import empty_folder
from capio.build.inputs import CROSS_COMPILE
from capio.build.job import CPUS, Job
from capio.build.session import Session
from capio.build.toolchain import Toolchain

LWIP = Upstream("lwip", "lwip", "2.2")
LIBEVENT = Upstream("libevent", "libevent", "2.1")
MEMCACHED = Upstream("memcached", "memcached", "1.6")

_CROSS = (f"--host={CROSS_COMPILE.rstrip('-')}", "--disable-dependency-tracking")
_LIBEVENT_OPTIONS = ("--disable-shared", "--disable-openssl", "--disable-debug-mode")
_MEMCACHED_OPTIONS = ("--disable-extstore", "--disable-docs", "--disable-coverage")


class _Variant(NamedTuple):
    """What differs between the ABIs."""

    variables: tuple[str, ...]
    """For configure."""
    needs_alignment: bool
    changes: tree.Changes
    """To memcached."""


def obtain_lwip(session: Session, archive: Archive) -> Product:
    """Give lwIP's src/. The guest compiles it, since our lwipopts.h shapes every object."""
    source = archive.fetch(LWIP)

    def build(job: Job, out: Path) -> Versions:
        shutil.copytree(_unpack(job, source, "lwip") / "src", out, dirs_exist_ok=True)
        return source.versions

    return session.obtain("lwip", inputs.key(source.identity, inputs.read_code("network")), build)


def obtain_memcached(session: Session, archive: Archive) -> Product:
    """Give libevent.a, and memcached.a with all of the server's objects, main() included."""
    variant = _Variant(("CFLAGS=-O2 -march=armv8.2-a",), False, tree.Changes({}, []))
    compiler = inputs.compiler_version(f"{CROSS_COMPILE}gcc")
    return _obtain(session, archive, "memcached", compiler, variant)


def obtain_purecap_memcached(session: Session, archive: Archive, tools: Toolchain) -> Product:
    """The same two archives as pure-capability code, with the patches that this needs."""
    variables = f"CC={tools.compiler}", "CFLAGS=-O2 -gline-tables-only -fdebug-compilation-dir=."
    variant = _Variant(variables, True, tree.Changes.read(paths.GUEST / "apps/memcached"))
    return _obtain(session, archive, "memcached-purecap", tools.identity, variant)


def _obtain(
    session: Session, archive: Archive, component: str, compiler: object, variant: _Variant
) -> Product:
    libevent, memcached = archive.fetch(LIBEVENT), archive.fetch(MEMCACHED)
    sources = libevent.identity, memcached.identity, variant.changes.patches
    key = inputs.key(sources, compiler, inputs.read_code("network"))
    return session.obtain(component, key, partial(_build, libevent, memcached, variant))


def _build(
    libevent: Product, memcached: Product, variant: _Variant, job: Job, out: Path
) -> Versions:
    empty_folder(job.work)
    events = _unpack(job, libevent, "libevent")
    options = *_LIBEVENT_OPTIONS, *variant.variables
    _make(job, events, options, "include/event2/event-config.h", "libevent_core.la")
    shutil.copy(events / ".libs/libevent_core.a", out / "libevent.a")

    server = _unpack(job, memcached, "memcached")
    tree.apply(job, server, variant.changes)
    found = (
        f"CPPFLAGS=-I{events}/include",
        f"LDFLAGS=-L{out}",
        # What configure would learn by running a program
        "ac_cv_c_endian=little",
        f"ac_cv_c_alignment={'need' if variant.needs_alignment else 'none'}",
    )
    _make(job, server, (*_MEMCACHED_OPTIONS, *variant.variables, *found), "memcached")
    objects = sorted(path.name for path in server.glob("memcached-*.o"))
    job.run([f"{CROSS_COMPILE}ar", "rcsD", out / "memcached.a", *objects], cwd=server)
    return libevent.versions | memcached.versions


def _unpack(job: Job, source: Product, name: str) -> Path:
    job.step(f"unpacking {name}")
    folder = empty_folder(job.work / name)
    tarball = only_file(source, "*.orig.tar.?z")
    job.run(["tar", "-x", "--no-same-owner", "--strip-components=1", "-f", tarball], cwd=folder)
    return folder


def _make(job: Job, folder: Path, options: tuple[str, ...], *targets: str) -> None:
    job.step(f"configuring {folder.name}")
    job.run(["sh", "configure", *_CROSS, *options], cwd=folder)
    job.step(f"compiling {folder.name}")
    for target in targets:
        # --old-file: whatever the tarball's dates say, autoconf and automake are not to run.
        settled = [f"--old-file={name}" for name in ("Makefile", "config.h")]
        job.run(["make", f"-j{CPUS}", *settled, target], cwd=folder)
