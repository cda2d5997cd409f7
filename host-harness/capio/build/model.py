# SPDX-License-Identifier: BSD-2-Clause
"""Build a pack's QEMU device model as a shared object, for the emulator to load."""

import shutil
import subprocess
import time
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from capio import paths
from capio.build import bundle, inputs, model_headers, pack_layout, prebuilt, unpacking
from capio.build.cache import Component, Versions
from capio.build.compiler import CompilerWarning
from capio.build.files import Stamp, mirror
from capio.build.inputs import Files
from capio.build.job import POLL_SECONDS, environment
from capio.errors import InputError, TestbedError

_LIBRARY = "model.so"
_COPY = "model-sources"
# Hidden, or a model's own function would give way to one of QEMU's with the same name.
_FLAGS = ("-shared", "-fPIC", "-fvisibility=hidden", "-Werror=implicit-function-declaration")
_COVERAGE = "-fsanitize-coverage=trace-pc,trace-cmp"
_ANSWER_SECONDS = 120


def obtain(qemu: Path, sources: Path) -> Path:
    """Compile the C files in the folder `sources`, unless the cache has the result.

    Raises InputError if they do not compile, or if `qemu` cannot load them.
    """
    files = inputs.read_tree(sources)
    if not _c_files(files):
        raise InputError(f"{sources} has no C file, so there is no device model to build")
    archive = prebuilt.executable(qemu.resolve()).with_name(model_headers.ARCHIVE)
    if not archive.is_file():
        raise InputError(
            f"the emulator {qemu} cannot load the device model in {sources}: only one from "
            f"`capio build` or a bundle can, which has {archive.name} beside it"
        )
    headers = inputs.key(inputs.read_file(archive))
    key = inputs.key(headers, files, inputs.read_code("model"))
    component = Component(paths.cache_dir(), "model")

    def build(out: Path) -> Versions:
        pack_layout.check_includes(sources, files)
        folder = _unpack(archive, headers, component.work)
        _compile(files, sources, folder, out / _LIBRARY)
        _check_loads(qemu, sources, out / _LIBRARY)
        return {}

    if product := component.find(key):
        return product.path / _LIBRARY
    try:
        with component.lock(partial(time.sleep, POLL_SECONDS)):
            return (component.find(key) or component.publish(key, build)).path / _LIBRARY
    except (OSError, subprocess.TimeoutExpired) as error:
        raise TestbedError(f"cannot build the device model in {sources}: {error}") from error


def arguments(models: Sequence[Path]) -> list[str]:
    """What makes the emulator load these results of `obtain`."""
    return [word for model in models for word in ("-device-model", str(model.absolute()))]


def _c_files(files: Files) -> list[str]:
    return [name for name in files if name.endswith(".c") and "/" not in name]


def _unpack(archive: Path, key: str, work: Path) -> Path:
    folder, unpacked = work / "headers", Stamp(work / "unpacked")
    if not unpacked.holds(key):
        unpacked.clear()
        with archive.open("rb") as file:
            members = unpacking.members(file, bundle.MAX_BYTES)
            mirror({member.name: inputs.File(data) for member, data in members}, folder)
        unpacked.set(key)
    return folder


def _compile(files: Files, sources: Path, folder: Path, output: Path) -> None:
    if not shutil.which("gcc"):
        raise TestbedError(
            f"the device model in {sources} needs gcc. Install it with: "
            "sudo apt-get install gcc libc6-dev"
        )
    # A copy, so that the compiler sees just the bytes that the key was made from.
    mirror(files, folder / _COPY)
    names = (f"{_COPY}/{name}" for name in _c_files(files))
    done = _run(
        ["gcc", f"@{model_headers.FLAGS}", *_FLAGS, _COVERAGE, *names, "-o", output], folder
    )
    said = done.stderr.replace(f"{_COPY}/", f"{sources}/").rstrip()
    if done.returncode:
        raise InputError(f"cannot compile the device model in {sources}:\n{said}")
    if said:
        warnings.warn(said, CompilerWarning, stacklevel=1)


def _check_loads(qemu: Path, sources: Path, library: Path) -> None:
    """Only the emulator can tell that a function is missing from it, or that a name is taken."""
    done = _run([qemu.absolute(), *arguments([library]), "-device", "help"], library.parent)
    if done.returncode:
        said = done.stderr.rpartition(f"{library}: ")[2].rstrip()
        raise InputError(f"the emulator cannot load the device model in {sources}: {said}")


def _run(command: Sequence[str | Path], folder: Path) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(
        command,
        cwd=folder,
        env=environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=_ANSWER_SECONDS,
    )
