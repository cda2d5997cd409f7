# SPDX-License-Identifier: BSD-2-Clause
"""Child processes that cannot outlive this one, however it ends."""

import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from capio.errors import TestbedError
from capio.guard import start_guard


@contextmanager
def tethered(
    argv: Sequence[str],
    *,
    output: IO[bytes],
    cwd: Path | None = None,
    pass_fds: Sequence[int] = (),
) -> Iterator[subprocess.Popen[bytes]]:
    """Run a program for the length of the block, at most. Raises OSError if it cannot start."""
    with ExitStack() as stack:
        try:
            child = subprocess.Popen(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=cwd,
                pass_fds=pass_fds,
                process_group=stack.enter_context(start_guard("KILL")).pid,
            )
        except BlockingIOError as error:
            raise TestbedError(
                f"cannot start {argv[0]}: the host allows no more processes: see `ulimit -u`"
            ) from error
        try:
            yield child
        finally:
            child.kill()
            child.wait()


def ending(returncode: int) -> str:
    """For example "died of signal 6 (Aborted)"."""
    if returncode >= 0:
        return f"exited with status {returncode}"
    return f"died of signal {-returncode} ({signal.strsignal(-returncode)})"
