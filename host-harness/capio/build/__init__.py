# SPDX-License-Identifier: BSD-2-Clause
"""Build the emulator and the guest from Debian's sources, or find them in the cache."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from capio import paths
from capio.build import network, prebuilt
from capio.build.apt import Archive
from capio.build.cache import Product
from capio.build.guest import BUSYBOX, EXTRAS, INITRAMFS, PROGRAMS, SDK, Guest, Parts
from capio.build.linux import IMAGE, Kernel
from capio.build.progress import Progress, Status
from capio.build.qemu import BINARY, Emulator
from capio.build.session import Lookup, NotCachedError, Session
from capio.build.terminal import display
from capio.errors import TestbedError

__all__ = [
    "Artifacts",
    "Progress",
    "Status",
    "cached",
    "display",
    "ensure",
    "ensure_emulator",
    "parts",
]


@dataclass(frozen=True)
class Artifacts:
    """All that a boot needs. The files are read-only, and stay until this process exits."""

    qemu: Path
    kernel: Path
    initramfs: Path
    programs: Path
    """The files that we add to the guest, as they were before stripping."""
    versions: dict[str, str]

    @property
    def sdk(self) -> Path:
        """A folder with include/ and lib/, for users' programs."""
        return self.programs.with_name(SDK)

    def extra(self, guest_path: str) -> Path:
        """Find a file that the initramfs leaves out, such as /bin/memcached, for `Config.files`."""
        path = self.programs.with_name(EXTRAS) / guest_path.lstrip("/")
        if not path.is_file():
            raise TestbedError(f"the build has no extra file {guest_path}")
        return path


def ensure(*, qemu: Path | None = None, progress: Progress | None = None) -> Artifacts:
    """Build whatever the cache lacks. With `qemu`, use that emulator and do not build ours."""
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
        versions = {k: v for k, v in bundle.versions.items() if not (qemu and k == "qemu")}
        qemu = qemu or bundle.path / prebuilt.EMULATOR
        return _artifacts(qemu, bundle.path / prebuilt.GUEST, versions)

    archive = Archive(session)
    kernel, guest = Kernel(paths.GUEST), Guest(paths.GUEST)

    def build_guest() -> Product:
        busybox = archive.fetch(BUSYBOX)
        lwip = network.obtain_lwip(session, archive)
        linux, memcached = session.side_by_side(
            partial(kernel.obtain, session, archive),
            partial(network.obtain_memcached, session, archive),
        )
        return guest.obtain(session, Parts(linux, busybox, lwip, memcached))

    if qemu:
        [image] = session.side_by_side(build_guest)
        versions = image.versions
    else:
        build_emulator = partial(Emulator(paths.QEMU_PATCHES).obtain, session, archive)
        emulator, image = session.side_by_side(build_emulator, build_guest)
        qemu, versions = emulator.path / BINARY, emulator.versions | image.versions
    return _artifacts(qemu, image.path, versions)


def _artifacts(qemu: Path, guest: Path, versions: dict[str, str]) -> Artifacts:
    return Artifacts(qemu, guest / IMAGE, guest / INITRAMFS, guest / PROGRAMS, versions)


def ensure_emulator(*, progress: Progress | None = None) -> Path:
    """Build the emulator alone, if the cache lacks it, and return its path."""
    if bundle := prebuilt.find():
        return bundle.path / prebuilt.EMULATOR
    session = Session(paths.cache_dir(), ["emulator"], progress)
    return Emulator(paths.QEMU_PATCHES).obtain(session, Archive(session)).path / BINARY
