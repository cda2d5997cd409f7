# SPDX-License-Identifier: BSD-2-Clause
"""Runs many students' programs in one guest, so that none of them can affect the next."""

import itertools
import math
import re
import shlex
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from capio.build import Artifacts
from capio.build.executable import loaded_part
from capio.machine import Config, LimitError, Limits, Machine, MachineError, Process, Result
from capio.machine.limits import MIB
from capio.machine.silence import Silence
from capio.manifest import Manifest
from capio.teaching import guests
from capio.teaching.lab.compiling import Program
from capio.trace import Blocked, Mmio
from capio.trace.symbols import locate

Arguments: TypeAlias = tuple[str, ...]

_SECONDS = 5
_POLL_SECONDS = 0.2
_MOST_OUTPUT = 3 * MIB
_MOST_LOG = 32 * MIB
_MEMORY_MIB = 256
# A file is in the archive and in tmpfs, which may fill only half of the memory.
_MEMORY_PER_BYTE = 3
# No program can find another's executable, or leave a file behind.
_LOCK_UP = "chmod", "711", "/lab", "/tmp", "/dev/shm"
# Nor can it fork, or use up the guest's memory.
_ULIMITS = 'ulimit -u 1; ulimit -v 131072; ulimit -s "$2"'
# A pure-capability program's stack is mapped whole, so a measure of memory misses what is on it.
_STACK_KIB, MEASURED_STACK_KIB = 8192, 256
_PEAK = re.compile(r"^VmPeak:\s*(\d+) kB", re.MULTILINE)


class RunawayError(Exception):
    """A program cost the guest its life. The message completes "it ..."."""


@dataclass(frozen=True)
class Run:
    """What the guest's kernel and the emulator saw of a program."""

    program: Program
    result: Result
    faults: Sequence[Blocked]
    """Those that it caught are here too."""
    accesses: Sequence[Mmio]
    """Its own, which reached the device."""
    memory: int | None = None
    """The most that it had mapped, in bytes, if that was asked for."""

    def stack(self) -> list[tuple[str, int | None]]:
        """Where its first fault was: each function, with the line if that is in its own file."""
        result, pc = self.result, self.faults[0].pc if self.faults else self.result.pc
        if pc is None:
            return []
        callers = (result.lr, result.callers) if pc == result.pc else (None, ())
        frames = locate(self.program.executable, pc, *callers)
        return [(f.function, f.line if f.file == self.program.file else None) for f in frames]


class Runner(ExitStack):
    """Boots for the first run, and again after one that may have left something behind."""

    def __init__(
        self,
        artifacts: Artifacts,
        logs: Path,
        manifest: Manifest | None,
        programs: Iterable[Program],
        inputs: Iterable[Arguments],
    ) -> None:
        """Any of `programs` can then be run on any of `inputs`."""
        super().__init__()
        self._artifacts, self._logs = artifacts, logs
        # The console takes no long line.
        self._scripts = {words: f"/lab/input-{n}" for n, words in enumerate(inputs)}
        files = {path: _script(words) for words, path in self._scripts.items()}
        files |= {_path(one): loaded_part(one.executable.read_bytes()) for one in programs}
        more = _MEMORY_PER_BYTE * math.ceil(sum(map(len, files.values())) / MIB)
        self._config = Config(
            manifest=manifest,
            files=files,
            memory_mib=_MEMORY_MIB + more,
            limits=Limits(log=_MOST_LOG),
        )
        self._machine: Machine | None = None
        self._boots = itertools.count(1)

    def run(self, program: Program, arguments: Arguments, *, measured: bool = False) -> Run:
        """Raises RunawayError. A program is blamed for a guest's failure only in a fresh one."""
        is_fresh = self._machine is None
        machine = self._machine = self._machine or self._boot()
        try:
            return self._run(machine, program, arguments, measured)
        except RunawayError:
            self.discard()
            raise
        except MachineError as error:
            self.discard()
            if not is_fresh:
                return self.run(program, arguments, measured=measured)
            if isinstance(error, LimitError):
                raise RunawayError(f"runs away, and fills a log. {machine.polling()}") from None
            raise RunawayError(f"brings the guest down: {str(error).splitlines()[0]}") from None

    def discard(self) -> None:
        """Have the next program run in a fresh guest."""
        self._machine = None
        self.close()

    def _boot(self) -> Machine:
        folder = self._logs / f"machine-{next(self._boots)}"
        machine = self.enter_context(Machine(self._artifacts, folder, self._config))
        machine.keeps_trace = False
        machine.run(*_LOCK_UP, root=True).check()
        return machine

    def _run(self, machine: Machine, program: Program, words: Arguments, measured: bool) -> Run:
        mark, memory = machine.mark(), None
        script, stack = self._scripts[words], MEASURED_STACK_KIB if measured else _STACK_KIB
        process = machine.start("sh", script, _path(program), str(stack), hold=measured)
        result = _wait(machine, process)
        if measured:
            status = machine.run("cat", f"/proc/{process.pid}/status", root=True).stdout
            memory = 1024 * int(peak[1]) if (peak := _PEAK.search(status)) else None
            process.release()
        events = machine.trace(mark)
        faults = [event for event in events if isinstance(event, Blocked) and event.el == 0]
        accesses = [e for e in events if isinstance(e, Mmio) and guests.by_a_process(e)]
        return Run(program, result, faults, accesses, memory)


def _wait(machine: Machine, process: Process) -> Result:
    """The time for which a busy host keeps the emulator waiting does not count."""
    clock = Silence(machine.pid)
    while process.output_size <= _MOST_OUTPUT:
        if process.result:
            return process.result
        if clock.seconds() > _SECONDS:
            raise RunawayError(f"does not end within {_SECONDS} s")
        machine.serve(lambda: process.result, "the program to end", _POLL_SECONDS)
    raise RunawayError(f"prints more than {_MOST_OUTPUT // MIB} MiB")


def _path(program: Program) -> str:
    return f"/lab/{program.executable.parent.name}/{program.executable.name}"


def _script(arguments: Arguments) -> bytes:
    text = f'set -e; {_ULIMITS}; exec "$1" {shlex.join(arguments)}\n'
    return text.encode(errors="surrogateescape")
