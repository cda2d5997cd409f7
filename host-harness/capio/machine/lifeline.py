# SPDX-License-Identifier: BSD-2-Clause
"""Child processes that cannot outlive this one, however it ends.

A guard process leads a new process group and waits for the end of a pipe that only we hold. When
we close it, or die, the guard kills its group. PR_SET_PDEATHSIG would not do: it fires when the
spawning *thread* ends, and misses the emulator behind a wrapper script.
"""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

_GUARD = ("/bin/sh", "-c", "read -r _; kill -s KILL 0")


@contextmanager
def tethered(
    argv: Sequence[str],
    *,
    output: IO[bytes],
    cwd: Path | None = None,
    pass_fds: Sequence[int] = (),
) -> Iterator[subprocess.Popen[bytes]]:
    """Run a program for the length of the block, at most. Raises OSError if it cannot start."""
    null = subprocess.DEVNULL
    guard = subprocess.Popen(
        _GUARD, stdin=subprocess.PIPE, stdout=null, stderr=null, cwd="/", process_group=0
    )
    with guard:  # leaving closes the pipe, and waits for the guard
        child = subprocess.Popen(
            argv,
            stdin=null,
            stdout=output,
            stderr=output,
            cwd=cwd,
            pass_fds=pass_fds,
            process_group=guard.pid,
        )
        try:
            yield child
        finally:
            child.kill()
            child.wait()
