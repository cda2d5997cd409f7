# SPDX-License-Identifier: BSD-2-Clause
"""Gather what a bundle holds."""

import dataclasses
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

import capio
from capio import manifest, paths
from capio.build import (
    Artifacts,
    Image,
    bundle,
    ensure,
    inputs,
    kernel_headers,
    model_headers,
    musl,
    notices,
    prebuilt,
    prerequisites,
    toolchain,
)
from capio.build.apt import Archive
from capio.build.bundle import Bundle, Label
from capio.build.cache import VERSIONS_FILE
from capio.build.executable import Abi
from capio.build.inputs import CROSS_COMPILE, File, Files, read_file
from capio.build.job import environment
from capio.build.pack import Pack, PackError
from capio.build.progress import Progress
from capio.build.purecap import PurecapGuest
from capio.build.session import Session
from capio.errors import TestbedError

# These belong with the loader, so they must be the running machine's own.
_GLIBC = re.compile(r"lib(c|m|dl|rt|pthread|util)\.so\.\d+")


def gather(progress: Progress | None = None, *, with_toolchain: bool = False) -> Bundle:
    """Build what the cache lacks, and return it as a bundle.

    It has the pure-capability programs too, unless this machine lacks the packages to build them.
    """
    sources, installed = prebuilt.sources(), prebuilt.find()
    found = prebuilt.contents(installed) if installed else _build(sources, progress)
    can_compile = with_toolchain or not (installed or prerequisites.missing(toolchain.PARTS))
    if can_compile and not has_purecap(found):
        found = _with_purecap(found, progress)
    if with_toolchain and not (installed and (installed.path / prebuilt.TOOLCHAIN).is_dir()):
        found = _with_toolchain(found, progress)
    if prebuilt.sources() != sources:
        raise TestbedError("the sources changed during the build: run `capio bundle` again")
    return found


def has_purecap(given: Bundle) -> bool:
    """Whether it has the pure-capability guest."""
    return str(Image(Path(prebuilt.PURECAP_GUEST)).initramfs) in given.files


def _with_purecap(given: Bundle, progress: Progress | None) -> Bundle:
    tools = toolchain.build(progress)
    artifacts = dataclasses.replace(ensure(progress=progress), purecap=PurecapGuest(tools=tools))
    files = _product(prebuilt.PURECAP_GUEST, artifacts.purecap.base(progress).folder)
    for pack in map(Pack, manifest.find_packs().values()):
        with suppress(PackError):  # a user's pack may be only hybrid
            files |= _pack(artifacts, pack, "purecap", progress)
    version = tools.versions[musl.PACKAGE.label]
    files |= notices.of_musl(given.files, tools.prefix, version)
    label = replace(given.label, versions=given.label.versions | {musl.PACKAGE.label: version})
    return Bundle(label, given.files | files)


def _with_toolchain(given: Bundle, progress: Progress | None) -> Bundle:
    """Without libLLVM, which is larger than all the rest, and which Debian has."""
    tools = toolchain.build(progress)
    libraries = notices.owners(notices.IN_THE_TOOLCHAIN)
    label = replace(
        given.label,
        versions=given.label.versions | tools.versions,
        libraries=given.label.libraries | libraries,
    )
    files = _product(prebuilt.TOOLCHAIN, tools.prefix)
    files |= notices.of_toolchain(given.files, libraries)
    return Bundle(label, given.files | files)


def _build(sources: dict[str, Files], progress: Progress | None) -> Bundle:
    artifacts = ensure(progress=progress)
    shared = _shared_libraries(artifacts.qemu)
    libraries = notices.owners([*shared.values(), *map(_guest_library, ("libc.a", "libgcc.a"))])
    archive = Archive(Session(paths.cache_dir(), (), progress))
    files = {
        prebuilt.EMULATOR: prebuilt.LAUNCHER,
        prebuilt.EXECUTABLE: read_file(artifacts.qemu),
        prebuilt.MODEL_HEADERS: read_file(artifacts.qemu.with_name(model_headers.ARCHIVE)),
        **{f"{prebuilt.LIBRARIES}/{name}": read_file(path) for name, path in shared.items()},
        **_product(prebuilt.GUEST, artifacts.kernel.parent),
        kernel_headers.ARCHIVE: File(kernel_headers.archive(artifacts.kernel_headers)),
        **notices.collect(archive, artifacts.versions, libraries),
    }
    for pack in map(Pack, manifest.find_packs().values()):
        files |= _pack(artifacts, pack, "hybrid", progress)
        files |= _under(f"source/devices/{pack.name}", pack.sources)
    for part, tree in sources.items():
        files |= _under(f"source/{part}", tree)
    label = Label(
        format=bundle.FORMAT,
        capio=capio.__version__,
        host=prebuilt.host(),
        sources=prebuilt.digests(sources),
        versions=artifacts.versions,
        libraries=libraries,
    )
    return Bundle(label, files)


def _pack(artifacts: Artifacts, pack: Pack, abi: Abi, progress: Progress | None) -> Files:
    built = artifacts.pack(pack.folder, progress, abi)
    return _product(f"{prebuilt.PACKS}/{pack.name_in_bundle(abi)}", built.folder)


def _product(name: str, folder: Path) -> Files:
    return _under(name, inputs.read_tree(folder, skip=[VERSIONS_FILE]))


def _under(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": file for name, file in files.items()}


def _shared_libraries(program: Path) -> dict[str, Path]:
    listing = _output("ldd", str(program))
    if lost := re.search(r"(\S+) => not found", listing):
        raise TestbedError(f"the emulator needs {lost[1]}, which is gone: see `capio doctor`")
    found = re.findall(r"(\S+) => (/.*) \(0x", listing)
    return {name: Path(path) for name, path in found if not _GLIBC.fullmatch(name)}


def _guest_library(name: str) -> Path:
    return Path(_output(f"{CROSS_COMPILE}gcc", f"-print-file-name={name}").strip())


def _output(*command: str) -> str:
    try:
        return subprocess.check_output(command, text=True, env=environment())
    except (OSError, subprocess.CalledProcessError) as error:
        raise TestbedError(f"cannot tell which libraries a bundle needs: {error}") from error
