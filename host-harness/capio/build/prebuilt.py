# SPDX-License-Identifier: BSD-2-Clause
"""Bundles in the cache. One stands in for a build only while capio's sources are its own."""

import platform
import subprocess
import time
from functools import partial
from pathlib import Path

import capio
from capio import paths
from capio.build import bundle, guest, image, inputs, model_headers
from capio.build.bundle import Bundle
from capio.build.cache import VERSIONS_FILE, Component, Product, Versions
from capio.build.files import write
from capio.build.image import Image
from capio.build.inputs import File, Files
from capio.build.job import POLL_SECONDS
from capio.build.linux import IMAGE
from capio.build.qemu import BINARY
from capio.errors import InputError, TestbedError

GUEST = "guest"
PURECAP_GUEST = "guest-purecap"
PACKS = "packs"
TOOLCHAIN = "toolchain"
EMULATOR = f"bin/{BINARY}"
EXECUTABLE = f"libexec/{BINARY}"
MODEL_HEADERS = f"libexec/{model_headers.ARCHIVE}"
LIBRARIES = "lib"

# The loader expands $ORIGIN itself, so the cache's path may have any character in it.
LAUNCHER = File(
    f"""#!/bin/sh
export LD_LIBRARY_PATH='$ORIGIN/../{LIBRARIES}'
exec "${{0%/*}}/../{EXECUTABLE}" "$@"
""".encode(),
    executable=True,
)

_NEEDED = (EMULATOR, f"{GUEST}/{IMAGE}", str(Image(Path(GUEST)).initramfs))
_ANSWER_SECONDS = 60


def sources() -> dict[str, Files]:
    """All of capio that shapes the emulator, the guest or the toolchain."""
    modules = (path.stem for path in Path(__file__).parent.glob("*.py"))
    return {
        "qemu-patches": inputs.read_tree(paths.QEMU_PATCHES),
        "guest": guest.read_sources(paths.GUEST),
        "devices": image.read_sources(paths.DEVICES),
        "toolchain": inputs.read_tree(paths.TOOLCHAIN, skip=["tests"]),
        "recipes": {f"{name}.py": file for name, file in inputs.read_code(*modules).items()},
    }


def digests(parts: dict[str, Files]) -> dict[str, str]:
    return {part: inputs.key(files) for part, files in parts.items()}


def host() -> str:
    return f"{platform.system()} {platform.machine()}"


def key() -> str:
    """Name what a bundle must have been made from, and for, to serve here."""
    return inputs.key(host(), digests(sources()))


def find() -> Product | None:
    """The bundle of these very sources that was installed last, if there is one."""
    component = _component()
    if not (installed := component.by_last_use()):
        return None
    prefix = key()
    found = (component.find(path.name) for path in installed[::-1] if path.name.startswith(prefix))
    return next(filter(None, found), None)


def any_installed() -> bool:
    return bool(_component().by_last_use())


def executable(emulator: Path) -> Path:
    """The emulator's own binary: a bundle's is started by a script."""
    inner = emulator.parents[1] / EXECUTABLE
    return inner if inner.is_file() else emulator


def install(path: Path) -> Product:
    """Put a bundle in the cache, unless anything is wrong with it."""
    given = bundle.read(path)
    _check_fit(given, path)
    members = given.members()
    identity = inputs.key(members)

    def unpack(folder: Path) -> Versions:
        for name, file in members.items():
            write(folder / name, file)
        _check_runs(folder / EMULATOR, path)
        return {**given.label.versions, "bundle": identity}

    component, name = _component(), f"{key()}-{identity}"
    try:
        with component.lock(partial(time.sleep, POLL_SECONDS)):
            # Guests may be running from it, so it is replaced only if it has been damaged.
            if (product := component.find(name)) and _members(product) == members:
                return product
            return component.publish(name, unpack)
    except OSError as error:
        raise TestbedError(f"cannot unpack {path} in {paths.cache_dir()}: {error}") from error


def contents(product: Product) -> Bundle:
    """The bundle that a product was unpacked from."""
    try:
        return bundle.parse(_members(product))
    except ValueError as error:
        raise TestbedError(f"{product.path} {error}. Install the bundle again") from error


def _component() -> Component:
    return Component(paths.cache_dir(), "bundle")


def _members(product: Product) -> Files:
    return inputs.read_tree(product.path, skip=(VERSIONS_FILE,))


def _check_fit(given: Bundle, path: Path) -> None:
    label = given.label
    if label.host != host():
        raise InputError(f"{path} is for {label.host}, and this machine is {host()}")
    ours = digests(sources())
    if other := [
        part for part in ours | label.sources if ours.get(part) != label.sources.get(part)
    ]:
        raise InputError(
            f"{path} was built from other sources than this capio's, so it would test other code. "
            f"They differ in: {', '.join(other)}. It is from capio {label.capio}, and this is "
            f"{capio.__version__} in {paths.ROOT}. Run `capio bundle` on these sources, or install "
            "the capio that made it"
        )
    if absent := [name for name in _NEEDED if name not in given.files]:
        raise InputError(f"{path} is damaged: {absent[0]!r} is missing")


def _check_runs(emulator: Path, path: Path) -> None:
    try:
        answer = subprocess.run(
            [emulator, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_ANSWER_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        problem = str(error)
    else:
        if answer.returncode == 0:
            return
        problem = answer.stderr.strip()[:1000] or f"it exits with status {answer.returncode}"
    raise InputError(
        f"the emulator in {path} does not run here: {problem}\nA bundle needs a glibc as new as "
        "that of the machine that made it, and a cache on a file system that lets programs run"
    )
