# SPDX-License-Identifier: BSD-2-Clause
"""Compile users' programs as pure-capability C, with libcapio built for that ABI."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from capio import paths
from capio.build import compiler, inputs
from capio.build.cache import Versions
from capio.build.executable import Abi
from capio.build.files import empty_folder, mirror, write
from capio.build.inputs import CROSS_COMPILE, Files
from capio.build.job import Job
from capio.build.session import Session
from capio.build.toolchain import Toolchain
from capio.quick_cc import COMPONENT, PURECAP_FLAG, TOOLCHAIN_FILES, Command, memo

# Compartments, and the copy loops in A64 assembly.
_ONLY_HYBRID = ("application", "compartment.c", "copy.c", "image.c", "gate.*", "*.mk")
_CFLAGS = ("-std=gnu11", "-O2", "-g", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", "-Iinclude")


def command(tools: Toolchain, sdk: Sequence[Path]) -> Command:
    """As `compiler.command`. It builds libcapio, if the cache lacks that."""
    return Command(
        [str(tools.compiler), *compiler.compile_flags(sdk, march="morello"), PURECAP_FLAG],
        [f"-L{_libcapio(tools)}", "-Wl,--gc-sections", "-lcapio"],
    )


def remember(found: Command, stamp: str) -> None:
    """For `quick_cc`, whose `stamp` must be from before any source was read."""
    with suppress(OSError):  # a read-only cache is only slower
        write(memo(), inputs.File(json.dumps([stamp, found.start, found.libraries]).encode()))


def compile_for(
    abi: Abi,
    sdk: Sequence[Path],
    arguments: Sequence[str],
    folder: Path,
    output: Path,
    find_toolchain: Callable[[], Toolchain],
) -> str:
    """As `compiler.compile_program`, for either ABI. -mabi=purecap in `arguments` chooses too."""
    if abi == "hybrid" and PURECAP_FLAG not in arguments:
        return compiler.compile_program(sdk, arguments, folder, output)
    line = command(find_toolchain(), sdk).line([*arguments, "-o", str(output)])
    return compiler.run(line, folder, output)


def _libcapio(tools: Toolchain) -> Path:
    sources = {
        f"{folder}/{name}": file
        for folder, skip in (("include", ()), ("libcapio", _ONLY_HYBRID))
        for name, file in inputs.read_tree(paths.GUEST / folder, skip).items()
    }
    against = [inputs.read_file(tools.prefix / name) for name in TOOLCHAIN_FILES]
    key = inputs.key(against, sources, inputs.read_code("purecap"))
    session = Session(paths.cache_dir(), None, None)
    return session.obtain(COMPONENT, key, partial(_build, tools, sources)).path


def _build(tools: Toolchain, sources: Files, job: Job, out: Path) -> Versions:
    job.step("compiling")
    folder = empty_folder(job.work / "src")
    mirror(sources, folder)
    names = [name for name in sources if name.endswith(".c")]
    job.run([tools.compiler, *_CFLAGS, "-ffunction-sections", "-c", *names], cwd=folder)
    objects = sorted(folder.glob("*.o"))
    job.run([f"{CROSS_COMPILE}ar", "rcsD", out / "libcapio.a", *objects])
    return {}
