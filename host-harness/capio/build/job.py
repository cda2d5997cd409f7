# SPDX-License-Identifier: BSD-2-Clause
"""Run the commands of one component's build: logged, counted, and never outliving it."""

import os
import re
import selectors
import shlex
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from capio.build.cache import Component
from capio.build.progress import Progress, Status
from capio.errors import TestbedError
from capio.tether import ending, tethered

CPUS = len(os.sched_getaffinity(0))
POLL_SECONDS = 0.1

Counter = Callable[[str], tuple[int, int | None] | None]
"""Reads a line of output, and gives the steps done and their total if that line tells."""

_TAIL_LINES = 30
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")
# Anything else, such as CFLAGS or MAKEFLAGS, could change a product without changing its key.
_INHERITED = re.compile(r"PATH|HOME|TMPDIR|APT_CONFIG|SSL_CERT_\w+|(?i:\w+_proxy)")


class CancelledError(Exception):
    """The build was stopped, by the user or because another component failed."""


class CommandError(TestbedError):
    def __init__(self, message: str, output: list[str]) -> None:
        super().__init__(message)
        self.output = output


@dataclass
class Job:
    """The build of one component, while it holds that component's lock."""

    component: Component
    locks: tuple[int, ...]
    progress: Progress
    cancelled: threading.Event
    current_step: str = "starting"

    @property
    def work(self) -> Path:
        return self.component.work

    def step(self, name: str) -> None:
        self.current_step = name
        self.progress(Status(self.component.name, name))

    def run(
        self,
        command: Sequence[str | Path],
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        counter: Counter | None = None,
    ) -> list[str]:
        """Run a command and return its output, less what `counter` took, or raise CommandError."""
        if self.cancelled.is_set():
            raise CancelledError
        argv = [str(word) for word in command]
        output = []
        with (
            self.component.log.open("a", buffering=1, encoding="utf-8", errors="replace") as log,
            tethered(
                argv,
                output=subprocess.PIPE,
                cwd=cwd or self.work,
                env={**environment(), **(env or {})},
                pass_fds=self.locks,
                end_by="TERM",  # on which make and ninja delete half-written files
            ) as process,
        ):
            print("$", shlex.join(argv), file=log)
            assert process.stdout
            for line in self._lines(process.stdout):
                print(line, file=log)
                if counter and (count := counter(line)):
                    self.progress(Status(self.component.name, self.current_step, "running", *count))
                else:
                    output.append(line)
            status = process.wait()
        if status != 0:
            raise CommandError(self._explain(argv[0], status, output), output)
        return output

    def _lines(self, stream: IO[bytes]) -> Iterator[str]:
        pending = b""
        with selectors.DefaultSelector() as selector:
            selector.register(stream, selectors.EVENT_READ)
            while not self.cancelled.is_set():
                if not selector.select(POLL_SECONDS):
                    continue
                chunk = os.read(stream.fileno(), 1 << 16)
                *lines, pending = (pending + chunk).split(b"\n")
                if not chunk and pending:
                    lines.append(pending)
                yield from (line.decode(errors="replace") for line in lines)
                if not chunk:
                    return
        raise CancelledError

    def _explain(self, program: str, status: int, output: list[str]) -> str:
        what = f"{Path(program).name} {ending(status)}"
        tail = output[-_TAIL_LINES:]
        # The first of a cascade of errors is the one to fix.
        first_error = next((line for line in output if "error:" in line), None)
        if first_error is not None and first_error not in tail:
            tail = [first_error, "...", *tail]
        return "\n".join(
            [
                f"{self.component.name}: {self.current_step} failed: {what}",
                *(f"    {_CONTROL.sub('?', line)[:400]}" for line in tail),
                f"The whole log is {self.component.log}",
            ]
        )


def environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
    return {**inherited, "LC_ALL": "C.UTF-8"}
