# SPDX-License-Identifier: BSD-2-Clause
"""Gather what a bundle holds."""

import re
import subprocess
from pathlib import Path

from msgspec.structs import replace

import capio
from capio import manifest, paths
from capio.build import (
    bundle,
    ensure,
    inputs,
    kernel_headers,
    model_headers,
    notices,
    prebuilt,
    toolchain,
)
from capio.build.apt import Archive
from capio.build.bundle import Bundle, Label
from capio.build.cache import VERSIONS_FILE
from capio.build.inputs import CROSS_COMPILE, File, Files, read_file
from capio.build.job import environment
from capio.build.pack import Pack
from capio.build.progress import Progress
from capio.build.session import Session
from capio.errors import TestbedError

# These belong with the loader, so they must be the running machine's own.
_GLIBC = re.compile(r"lib(c|m|dl|rt|pthread|util)\.so\.\d+")


def gather(progress: Progress | None = None, *, with_toolchain: bool = False) -> Bundle:
    """Build what the cache lacks, and return it as a bundle."""
    sources, installed = prebuilt.sources(), prebuilt.find()
    found = prebuilt.contents(installed) if installed else _build(sources, progress)
    if with_toolchain and not (installed and (installed.path / prebuilt.TOOLCHAIN).is_dir()):
        found = _with_toolchain(found, progress)
    if prebuilt.sources() != sources:
        raise TestbedError("the sources changed during the build: run `capio bundle` again")
    return found


def _with_toolchain(given: Bundle, progress: Progress | None) -> Bundle:
    """Without libLLVM, which is larger than all the rest, and which Debian has."""
    tools = toolchain.build(progress)
    libraries = notices.owners(notices.IN_THE_TOOLCHAIN)
    label = replace(
        given.label,
        versions=given.label.versions | tools.versions,
        libraries=given.label.libraries | libraries,
    )
    files = _under(prebuilt.TOOLCHAIN, inputs.read_tree(tools.prefix, skip=[VERSIONS_FILE]))
    files |= notices.of_toolchain(given.files, tools.prefix, tools.versions, libraries)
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
        **_under(prebuilt.GUEST, inputs.read_tree(artifacts.kernel.parent, skip=(VERSIONS_FILE,))),
        kernel_headers.ARCHIVE: File(kernel_headers.archive(artifacts.kernel_headers)),
        **notices.collect(archive, artifacts.versions, libraries),
    }
    for pack in map(Pack, manifest.find_packs().values()):
        built = inputs.read_tree(artifacts.pack(pack.folder, progress).folder, skip=[VERSIONS_FILE])
        files |= _under(f"{prebuilt.PACKS}/{pack.name_in_bundle('hybrid')}", built)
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
