# SPDX-License-Identifier: BSD-2-Clause
"""Build the emulator and the guest from Debian's sources, or find them in the cache."""

from functools import partial
from pathlib import Path

from capio import paths
from capio.build import kernel_headers, network, prebuilt
from capio.build.apt import Archive
from capio.build.artifacts import Artifacts
from capio.build.cache import Product
from capio.build.guest import BUSYBOX, Guest, Parts
from capio.build.image import Image
from capio.build.linux import IMAGE, KDIR, Kernel
from capio.build.progress import Progress, Status
from capio.build.purecap import PurecapGuest
from capio.build.qemu import BINARY, Emulator
from capio.build.session import Lookup, NotCachedError, Session
from capio.build.terminal import display

__all__ = [
    "Artifacts",
    "Image",
    "Progress",
    "Status",
    "cached",
    "display",
    "ensure",
    "ensure_emulator",
    "parts",
]


def ensure(*, qemu: Path | None = None, progress: Progress | None = None) -> Artifacts:
    """Build what the cache lacks. With `qemu`, use that emulator and do not build ours.

    A pack, and all pure-capability code, is built when it is first needed.
    """
    return _obtain(Session(paths.cache_dir(), parts(qemu), progress), qemu)


def cached(*, qemu: Path | None = None) -> Artifacts | None:
    """What `ensure` would give, if that takes no building."""
    try:
        return _obtain(Lookup(paths.cache_dir(), (), None), qemu)
    except NotCachedError:
        return None


def parts(qemu: Path | None) -> list[str]:
    """The parts of prerequisites.txt that a build needs."""
    return ["guest"] if qemu else ["guest", "emulator"]


def _obtain(session: Session, qemu: Path | None) -> Artifacts:
    if bundle := prebuilt.find():
        return _of_bundle(bundle, qemu)
    archive = Archive(session)
    kernel, guest = Kernel(paths.GUEST), Guest(paths.GUEST)
    kdir = Path()

    def build_guest() -> Product:
        nonlocal kdir
        busybox = archive.fetch(BUSYBOX)
        lwip = network.obtain_lwip(session, archive)
        linux, memcached = session.side_by_side(
            partial(kernel.obtain, session, archive),
            partial(network.obtain_memcached, session, archive),
        )
        kdir = linux.path / KDIR
        return guest.obtain(session, Parts(linux, busybox, lwip, memcached))

    if qemu:
        [base] = session.side_by_side(build_guest)
        versions = base.versions
    else:
        build_emulator = partial(Emulator(paths.QEMU_PATCHES).obtain, session, archive)
        emulator, base = session.side_by_side(build_emulator, build_guest)
        qemu, versions = emulator.path / BINARY, emulator.versions | base.versions
    return Artifacts(qemu, base.path / IMAGE, Image(base.path), versions, kdir)


def _of_bundle(bundle: Product, qemu: Path | None) -> Artifacts:
    """What it has, with `qemu` in place of its emulator if that is given."""
    purecap = bundle.path / prebuilt.PURECAP_GUEST
    return Artifacts(
        qemu=qemu or bundle.path / prebuilt.EMULATOR,
        kernel=bundle.path / prebuilt.GUEST / IMAGE,
        base=Image(bundle.path / prebuilt.GUEST),
        versions={k: v for k, v in bundle.versions.items() if not (qemu and k == "qemu")},
        kernel_headers=bundle.path / kernel_headers.ARCHIVE,
        prebuilt_packs=bundle.path / prebuilt.PACKS,
        purecap=PurecapGuest(Image(purecap) if purecap.is_dir() else None),
    )


def ensure_emulator(*, progress: Progress | None = None) -> Path:
    """Build the emulator alone, if the cache lacks it, and return its path."""
    if bundle := prebuilt.find():
        return bundle.path / prebuilt.EMULATOR
    session = Session(paths.cache_dir(), ["emulator"], progress)
    return Emulator(paths.QEMU_PATCHES).obtain(session, Archive(session)).path / BINARY
