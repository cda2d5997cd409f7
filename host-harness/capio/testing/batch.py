# SPDX-License-Identifier: BSD-2-Clause
"""Many programs that need no device, in one guest: a boot takes as long as dozens of runs."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from capio.build import Artifacts, compiler
from capio.build.executable import loaded_part
from capio.build.job import CPUS
from capio.errors import InputError
from capio.machine import Config, DeadlineError, Machine, Result
from capio.machine.limits import MIB
from capio.machine.process import TIMEOUT
from capio.testing.explanation import source_of
from capio.testing.launch import cause, fatal_among
from capio.trace import Blocked
from capio.trace.symbols import Frame, locate

_MEMORY_MIB = 512
# A file is in the archive and in tmpfs, which may fill only half of the memory.
_MEMORY_PER_BYTE = 3


@dataclass(frozen=True)
class Finished:
    """How a program ended, by the guest's kernel and by the emulator's log."""

    executable: Path
    result: Result
    fault: Blocked | None
    """The logged access that killed it."""
    timed_out: bool

    @property
    def frames(self) -> list[Frame]:
        """Where a signal killed it, the innermost function first."""
        result = self.result
        if result.pc is None:
            return []
        return locate(self.executable, result.pc, result.lr, result.callers)

    def __str__(self) -> str:
        if self.timed_out:
            return f"it did not end in time, and so {self.result}"
        told = f"{self.result}{cause(self.fault, with_capability=True)}"
        return "\n".join([told, *source_of(self.executable, self.result)])


def compile_all(commands: Mapping[Path, Sequence[str | Path]]) -> dict[Path, str]:
    """Make each executable by its command, which lacks -o, on every core. Returns the errors."""

    def error_of(output: Path) -> str:
        output.parent.mkdir(parents=True, exist_ok=True)
        try:
            compiler.run([*commands[output], "-o", output], output.parent, output)
        except InputError as error:
            return str(error)
        return ""

    with ThreadPoolExecutor(CPUS) as pool:
        errors = zip(commands, pool.map(error_of, commands), strict=True)
        return {output: error for output, error in errors if error}


class Batch(ExitStack):
    """Boots for the first run, and again after a program has brought the guest down."""

    def __init__(
        self, artifacts: Artifacts, logs: Path, executables: Iterable[Path], cpus: int = 1
    ) -> None:
        super().__init__()
        self._artifacts, self._logs = artifacts, logs
        self._paths = {path: f"/test/{n}/{path.name}" for n, path in enumerate(executables)}
        files = {name: loaded_part(path.read_bytes()) for path, name in self._paths.items()}
        more = _MEMORY_PER_BYTE * math.ceil(sum(map(len, files.values())) / MIB)
        self._config = Config(
            files=files, memory_mib=_MEMORY_MIB + more, cpus=cpus, log_level="blocked"
        )
        self._machine: Machine | None = None
        self._boots = itertools.count(1)

    @property
    def machine(self) -> Machine:
        if self._machine is None or self._machine.has_failed or self._machine.kernel_warning():
            self.close()
            folder = self._logs / f"machine-{next(self._boots)}"
            self._machine = self.enter_context(Machine(self._artifacts, folder, self._config))
            self._machine.keeps_trace = False
        return self._machine

    def path_of(self, executable: Path) -> str:
        """Where it is in the guest."""
        return self._paths[executable]

    def run(self, executable: Path, *args: str, timeout: float = TIMEOUT) -> Finished:
        """Run one to its end, or kill it after `timeout`. A panic or a WARN raises MachineError."""
        machine = self.machine
        mark, timed_out = machine.mark(), False
        process = machine.start(self.path_of(executable), *args)
        try:
            result = process.wait(timeout)
        except DeadlineError:
            process.kill()
            result, timed_out = process.wait(), True
        machine.check()
        fault = fatal_among(machine.events(mark), result) if result.signal else None
        return Finished(executable, result, fault, timed_out)
