# SPDX-License-Identifier: BSD-2-Clause
"""Standard output and error that never raise.

A command whose output cannot be written goes on, so that its verdict and its files are not lost.
"""

import errno
import io
import os
import sys
from typing import Any, TextIO

from capio.errors import host_failure


class Sink(io.FileIO):
    """Drops all that comes after its first failure."""

    error: OSError | None = None

    def write(self, data: Any, /) -> int:
        if self.error is None:
            try:
                return super().write(data)
            except OSError as error:
                self.error = error
        return memoryview(data).nbytes

    @property
    def failure(self) -> str | None:
        """Why output was lost, unless its reader chose to leave."""
        if self.error is None or self.error.errno == errno.EPIPE:
            return None
        if self.error.errno == errno.EBADF:
            return "it is closed"
        return (
            f"{self.error.strerror} ({why})"
            if (why := host_failure(self.error))
            else str(self.error)
        )


def install() -> Sink:
    """Replace the standard streams, and return what lies under standard output."""
    for number, stream in enumerate((sys.stdin, sys.stdout, sys.stderr)):
        if stream is None:  # closed: the next file to be opened would get its output
            os.dup2(os.open(os.devnull, os.O_RDONLY), number)
            os.set_inheritable(number, True)
    sys.stdin = sys.stdin or os.fdopen(0, closefd=False)
    output, errors = (Sink(number, "w", closefd=False) for number in (1, 2))
    # A program that calls `main` may have streams of its own.
    if sys.stdout is sys.__stdout__:
        sys.stdout = _text(output, sys.stdout)
    if sys.stderr is sys.__stderr__:
        sys.stderr = _text(errors, sys.stderr)
    return output


def failed_output() -> Sink | None:
    """What lies under standard output, if a write to it has failed."""
    sink = getattr(sys.stdout.buffer, "raw", None)
    return sink if isinstance(sink, Sink) and sink.error else None


def _text(sink: Sink, like: TextIO | None) -> TextIO:
    encoding = like.encoding if like else None
    return io.TextIOWrapper(
        io.BufferedWriter(sink), encoding, "backslashreplace", line_buffering=True
    )
