# SPDX-License-Identifier: BSD-2-Clause
"""Runs cases on an emulator, through the bare-metal program in guest/tests/baremetal/."""

import os
import select
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from capio import paths
from capio.errors import TestbedError
from capio.isa.case import RESULT_SIZE, Case, FinalState
from capio.isa.encodings import describe
from capio.tether import tethered

BOARD = ("-machine", "morello", "-nodefaults", "-display", "none")
BATCH = 32
"""This many cases fit in a pipe, and so do their results."""

_COMPILER = "aarch64-linux-gnu-gcc"
_FLAGS = (
    *("-O2", "-Wall", "-Werror", "-march=armv8.2-a", "-mgeneral-regs-only"),
    *("-mstrict-align", "-mno-outline-atomics", "-ffreestanding", "-fno-pie", "-no-pie"),
    *("-nostdlib", "-static", "-Wl,--build-id=none,-N,--no-warn-rwx-segments"),
)
_SILENCE_SECONDS = 20
# Each case overwrites the last one's code. QEMU slows as dead translations pile up in a big cache.
_ACCELERATOR = "tcg,tb-size=16"


def compile_program(sources: Sequence[Path], output: Path, address: int = 0x100000) -> Path:
    """Build a program that runs with no operating system, from `_start`."""
    placing = (f"-I{paths.GUEST / 'include'}", f"-Wl,-Ttext={address:#x}")
    command = [_COMPILER, *_FLAGS, *placing, "-o", output, *sources]
    try:
        subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True)
    except FileNotFoundError:
        raise TestbedError(f"{_COMPILER} is missing: install gcc-aarch64-linux-gnu") from None
    except subprocess.CalledProcessError as error:
        raise TestbedError(f"cannot compile {output.name}:\n{error.stderr}") from None
    return output


class Executor:
    """One running emulator. `send` and `receive` are apart so that two can work at once."""

    def __init__(self, child: subprocess.Popen[bytes], cases: int, results: int, log: Path) -> None:
        self._child, self._cases, self._results, self._log = child, cases, results, log
        self._pending: Sequence[Case] = ()

    def send(self, cases: Sequence[Case]) -> None:
        if self._pending or len(cases) > BATCH:
            raise ValueError(f"at most {BATCH} cases can be under way")
        self._pending = cases
        os.write(self._cases, b"".join(case.pack() for case in cases))

    def receive(self) -> list[FinalState]:
        cases, self._pending = self._pending, ()
        data = b""
        deadline = time.monotonic() + _SILENCE_SECONDS
        while missing := len(cases) * RESULT_SIZE - len(data):
            if select.select([self._results], [], [], 0.1)[0]:
                data += os.read(self._results, missing)
            elif self._child.poll() is not None or time.monotonic() > deadline:
                raise self._failure(cases[len(data) // RESULT_SIZE])
        return [FinalState(data[at : at + RESULT_SIZE]) for at in range(0, len(data), RESULT_SIZE)]

    def run(self, cases: Sequence[Case]) -> list[FinalState]:
        results = []
        for start in range(0, len(cases), BATCH):
            self.send(cases[start : start + BATCH])
            results += self.receive()
        return results

    def _failure(self, case: Case) -> TestbedError:
        status = self._child.poll()
        what = "hung" if status is None else f"exited with status {status}"
        said = self._log.read_text(errors="replace").strip()[-500:]
        code = "; ".join(map(describe, case.code))
        return TestbedError(
            f"the emulator {what} on {code} ({case.state.controls})\n{said}".strip()
        )


@contextmanager
def start(qemu: Path, arguments: Sequence[str] = (), tcg: str = "") -> Iterator[Executor]:
    """Run the executor on `qemu`, for the length of the block. `tcg` is one more of its options."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="capio-isa-")))
        sources = [paths.GUEST / "tests/baremetal" / name for name in ("switch.S", "executor.c")]
        program = compile_program(sources, folder / "executor")
        pipes = []
        for name in ("cases", "results"):
            os.mkfifo(folder / name)
            pipes.append(os.open(folder / name, os.O_RDWR))  # so that neither side waits to open
            stack.callback(os.close, pipes[-1])
        log = folder / "emulator.log"
        options = ("-semihosting", "-accel", f"{_ACCELERATOR},{tcg}".rstrip(","))
        argv = [str(qemu.absolute()), *BOARD, *options, "-kernel", program.name, *arguments]
        output = stack.enter_context(log.open("wb"))
        child = stack.enter_context(tethered(argv, output=output, cwd=folder))
        yield Executor(child, pipes[0], pipes[1], log)
