# SPDX-License-Identifier: BSD-2-Clause
"""Build the guest's programs and libraries a second time, as pure-capability code."""

import threading
from functools import partial
from pathlib import Path

from capio import paths
from capio.build import guest, image, inputs, network, toolchain
from capio.build.apt import Archive
from capio.build.cache import Product, Versions
from capio.build.image import Image, Settings
from capio.build.inputs import HANDLER_COMPILER, Files
from capio.build.job import Job
from capio.build.progress import Progress
from capio.build.session import Session
from capio.build.toolchain import Toolchain
from capio.quick_cc import COMPONENT

_lock = threading.RLock()


class PurecapGuest:
    """Finds or builds each part when it is first needed, and only once. Threads may share it."""

    def __init__(self, prebuilt: Image | None = None, tools: Toolchain | None = None) -> None:
        """`prebuilt` is a bundle's, which runs with no toolchain."""
        self._base, self._is_prebuilt = prebuilt, prebuilt is not None
        self._tools = tools

    def absence(self) -> str | None:
        """Why what can do without it should, as for `toolchain.absence`."""
        return None if self._is_prebuilt else toolchain.absence()

    def tools(self, progress: Progress | None = None) -> Toolchain:
        with _lock:
            self._tools = self._tools or toolchain.ensure(progress)
            return self._tools

    def base(self, progress: Progress | None = None) -> Image:
        """The part that is the same for every device. It lies over the hybrid guest."""
        with _lock:
            self._base = self._base or Image(obtain(self.tools(progress), progress).path)
            return self._base


def settings(tools: Toolchain) -> Settings:
    """What makes guest/rules.mk build pure-capability code."""
    return {"ABI": "purecap", "PURECAP_CC": tools.compiler}


def obtain(tools: Toolchain, progress: Progress | None = None) -> Product:
    session = Session(paths.cache_dir(), ["purecap-guest"], progress)
    archive = Archive(session)
    parts = {
        "LWIP": network.obtain_lwip(session, archive),
        "MEMCACHED": network.obtain_purecap_memcached(session, archive, tools),
    }
    sources = guest.read_user_sources(paths.GUEST)
    against = (
        tools.identity,
        [part.identity for part in parts.values()],
        inputs.compiler_version(HANDLER_COMPILER),
    )
    key = inputs.key(against, sources, inputs.read_code("cpio", "image", "initramfs", "purecap"))
    return session.obtain(COMPONENT, key, partial(_build, tools, parts, sources, against))


def _build(
    tools: Toolchain,
    parts: dict[str, Product],
    sources: Files,
    against: object,
    job: Job,
    out: Path,
) -> Versions:
    job.step("compiling")
    chosen = settings(tools) | {name: part.path for name, part in parts.items()}
    built, _ = image.make(job, sources, {}, against, Path("Makefile"), chosen)
    job.step("packing")
    image.publish(job, built, Image(out), [])
    return tools.versions
