# SPDX-License-Identifier: BSD-2-Clause
"""Finds out what an emulator binary is, by asking it."""

import functools
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from capio import memo, paths
from capio.errors import InputError, TestbedError
from capio.machine import cheribuild, space
from capio.machine.excerpt import tail
from capio.tether import ending, tethered
from capio.trace import stock_log

ENVIRONMENT_VARIABLE = "CAPIO_QEMU"
_ANSWER_SECONDS = 10
_LOADER_FAILED = 127


@dataclass(frozen=True)
class Emulator:
    """A `qemu-system-morello`: ours, or an unmodified QEMU-CHERI."""

    path: Path
    version: str
    has_access_log: bool

    @property
    def unavailable(self) -> tuple[str, ...]:
        """The fields and events that traces from this emulator lack."""
        return () if self.has_access_log else stock_log.UNAVAILABLE


def locate(name: str) -> Path:
    """The emulator that a user means: a path, or "cheribuild" for the one that it installed."""
    return cheribuild.find_emulator() if name == "cheribuild" else Path(name).expanduser()


def from_environment() -> Path | None:
    """The emulator that CAPIO_QEMU names, if it is set."""
    value = os.environ.get(ENVIRONMENT_VARIABLE)
    return locate(value) if value else None


def probe(path: Path, cpu: str = "morello") -> Emulator:
    """Identify the emulator at `path`. Raises InputError if it does not emulate `cpu`."""
    with space.blaming_the_host():
        try:
            return _probe(path.absolute(), cpu, path.stat().st_mtime_ns)
        except OSError as error:
            raise InputError(f"cannot run the emulator {path}: {error.strerror}") from error


@functools.cache
def _probe(path: Path, cpu: str, _modified: int) -> Emulator:
    identify = functools.partial(_identify, path, cpu)
    # Any other may be a script, which can stay the same while what it runs changes.
    if path.is_relative_to(paths.cache_dir()):
        return Emulator(path, *memo.recall([path], cpu, tuple[str, bool], identify))
    return Emulator(path, *identify())


def _identify(path: Path, cpu: str) -> tuple[str, bool]:
    version = re.search(r"^QEMU emulator version (.+)", _ask(path, "--version"), re.MULTILINE)
    if version is None:
        raise InputError(f"{path} is not a Morello emulator: it is not QEMU's system emulator")
    if cpu not in _ask(path, "-cpu", "help").split():
        raise InputError(
            f"{path} is not a Morello emulator: this QEMU {version[1]} has no `{cpu}` CPU"
        )
    return version[1].strip(), "access-log" in _ask(path, "-object", "help").split()


def _ask(path: Path, *arguments: str) -> str:
    # In memory, or a full disk would make any emulator look like another program.
    with os.fdopen(os.memfd_create("answer"), "r+b") as output:
        with tethered([str(path), *arguments], output=output) as child:
            try:
                child.wait(_ANSWER_SECONDS)
            except subprocess.TimeoutExpired:
                raise InputError(
                    f"{path} is not a Morello emulator: it does not answer {' '.join(arguments)}"
                ) from None
        output.seek(0)
        answer = output.read(1 << 20).decode(errors="replace")
    # Such as for want of memory, or of a library. That does not make it another program.
    if child.returncode < 0 or child.returncode == _LOADER_FAILED:
        raise TestbedError(
            f"the emulator {path} {ending(child.returncode)}{tail('It said', answer)}"
        )
    return answer
