# SPDX-License-Identifier: BSD-2-Clause
"""Child processes that cannot outlive this one, however it ends.

A guard leads a new process group and waits for the end of a pipe that only we hold. When we close
it, or die, the guard signals its group. PR_SET_PDEATHSIG would not do: it fires when the spawning
*thread* ends, and misses a program behind a wrapper script.
"""

import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Literal

from capio.errors import TestbedError


@contextmanager
def tethered(
    argv: Sequence[str],
    *,
    output: IO[bytes] | int,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    pass_fds: Sequence[int] = (),
    end_by: Literal["TERM", "KILL"] = "KILL",
) -> Iterator[subprocess.Popen[bytes]]:
    """Run a program for the length of the block, at most. Raises OSError if it cannot start.

    `output` takes both its streams, and may be `subprocess.PIPE`. The signal `end_by` goes to the
    program and to all that it has started.
    """
    with ExitStack() as stack:
        try:
            guard = stack.enter_context(_start_guard(end_by))
            child = subprocess.Popen(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                cwd=cwd,
                env=env,
                pass_fds=pass_fds,
                process_group=guard.pid,
            )
        except BlockingIOError as error:
            raise TestbedError(
                f"cannot start {argv[0]}: the host allows no more processes: see `ulimit -u`"
            ) from error
        try:
            yield stack.enter_context(child)
        finally:
            assert guard.stdin
            guard.stdin.close()
            if end_by == "KILL":  # even if it has left the group
                child.kill()
                child.wait()


def _start_guard(end_by: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["/bin/sh", "-c", f"read -r _; kill -s {end_by} 0"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        process_group=0,
    )


def ending(returncode: int) -> str:
    """For example "died of signal 6 (Aborted)"."""
    if returncode >= 0:
        return f"exited with status {returncode}"
    return f"died of signal {-returncode} ({signal.strsignal(-returncode)})"
