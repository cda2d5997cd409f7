# SPDX-License-Identifier: BSD-2-Clause
"""Runs self-checking bare-metal programs, such as the tests generated from Arm's specification.

Each prints OK or FAILED on the bare board's port, and ends the run itself.
"""

import gzip
import os
import subprocess
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from capio.errors import InputError, host_failure
from capio.isa.executor import BOARD
from capio.tether import tethered

_SUFFIXES = (".elf", ".elf.gz")
_MAX_PROGRAM = 256 << 20
_MAX_QUOTED = 200


@dataclass(frozen=True)
class ElfResult:
    """One program, and why it failed if it did."""

    path: Path
    failure: str | None


def find(folder: Path) -> list[Path]:
    """The programs in `folder` and below. Raises InputError if there are none."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")

    def unreadable(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error

    found = sorted(
        Path(parent, name)
        for parent, _, names in os.walk(folder, onerror=unreadable)
        for name in names
        if name.lower().endswith(_SUFFIXES)
    )
    if not found:
        raise InputError(f"{folder} holds no {' or '.join(_SUFFIXES)} file")
    return found


def run_all(qemu: Path, programs: Sequence[Path], jobs: int, timeout: float) -> Iterator[ElfResult]:
    """Run each on an emulator of its own, `jobs` at a time. Outcomes come in order."""
    pool = ThreadPoolExecutor(jobs)
    try:
        yield from pool.map(lambda path: ElfResult(path, _run(qemu, path, timeout)), programs)
    finally:
        pool.shutdown(cancel_futures=True)


def _run(qemu: Path, path: Path, timeout: float) -> str | None:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            program = file.read(_MAX_PROGRAM + 1)
    except (OSError, EOFError, zlib.error) as error:
        if host_failure(error):
            raise
        return f"cannot be read: {error}"
    if len(program) > _MAX_PROGRAM:
        return f"is larger than {_MAX_PROGRAM >> 20} MiB"
    if not program.startswith(b"\x7fELF"):
        return "is not an ELF file"

    with tempfile.NamedTemporaryFile() as plain, tempfile.TemporaryFile() as output:
        plain.write(program)
        plain.flush()
        with tethered([str(qemu), *BOARD, "-kernel", plain.name], output=output) as child:
            try:
                status = child.wait(timeout)
            except subprocess.TimeoutExpired:
                return f"did not end within {timeout:g} s"
        output.seek(0)
        # An emulator may let a few more bytes out after the one that ends the run.
        said = output.read(_MAX_QUOTED).partition(b"\0")[0].decode(errors="replace").strip()
    if status:
        return f"ended the emulator with status {status}: {said}"
    return None if said == "OK" else f"printed {said!r}"
