# SPDX-License-Identifier: BSD-2-Clause
"""lwIP, libevent and memcached, as their authors released them. The guest's Makefile links them."""

import shutil
from functools import partial
from pathlib import Path

from capio.build import inputs
from capio.build.apt import Archive, Upstream, only_file
from capio.build.cache import Product, Versions
from capio.build.files import empty_folder
from capio.build.inputs import CROSS_COMPILE
from capio.build.job import CPUS, Job
from capio.build.session import Session

LWIP = Upstream("lwip", "lwip", "2.2")
LIBEVENT = Upstream("libevent", "libevent", "2.1")
MEMCACHED = Upstream("memcached", "memcached", "1.6")

_CROSS = (f"--host={CROSS_COMPILE.rstrip('-')}", "--disable-dependency-tracking")
_CFLAGS = "CFLAGS=-O2 -march=armv8.2-a"
_LIBEVENT_OPTIONS = ("--disable-shared", "--disable-openssl", "--disable-debug-mode")
_MEMCACHED_OPTIONS = (
    "--disable-extstore",
    "--disable-docs",
    "--disable-coverage",
    # What configure would learn by running a program
    "ac_cv_c_endian=little",
    "ac_cv_c_alignment=none",
)


def obtain_lwip(session: Session, archive: Archive) -> Product:
    """Give lwIP's src/. The guest compiles it, since our lwipopts.h shapes every object."""
    source = archive.fetch(LWIP)

    def build(job: Job, out: Path) -> Versions:
        shutil.copytree(_unpack(job, source, "lwip") / "src", out, dirs_exist_ok=True)
        return source.versions

    return session.obtain("lwip", inputs.key(source.identity, inputs.read_code("network")), build)


def obtain_memcached(session: Session, archive: Archive) -> Product:
    """Give libevent.a, and memcached.a with all of the server's objects, main() included."""
    libevent, memcached = archive.fetch(LIBEVENT), archive.fetch(MEMCACHED)
    key = inputs.key(
        libevent.identity,
        memcached.identity,
        inputs.compiler_version(f"{CROSS_COMPILE}gcc"),
        inputs.read_code("network"),
    )
    return session.obtain("memcached", key, partial(_build_memcached, libevent, memcached))


def _build_memcached(libevent: Product, memcached: Product, job: Job, out: Path) -> Versions:
    events = _unpack(job, libevent, "libevent")
    _make(job, events, _LIBEVENT_OPTIONS, "include/event2/event-config.h", "libevent_core.la")
    shutil.copy(events / ".libs/libevent_core.a", out / "libevent.a")

    server = _unpack(job, memcached, "memcached")
    found = (f"CPPFLAGS=-I{events}/include", f"LDFLAGS=-L{out}")
    _make(job, server, (*_MEMCACHED_OPTIONS, *found), "memcached")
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
    job.run(["sh", "configure", *_CROSS, _CFLAGS, *options], cwd=folder)
    job.step(f"compiling {folder.name}")
    for target in targets:
        # --old-file: whatever the tarball's dates say, autoconf and automake are not to run.
        settled = [f"--old-file={name}" for name in ("Makefile", "config.h")]
        job.run(["make", f"-j{CPUS}", *settled, target], cwd=folder)
