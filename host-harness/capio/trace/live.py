# SPDX-License-Identifier: BSD-2-Clause
"""What a running guest keeps in its folder, so that another process can follow its log.

The harness holds a lock on the log while the guest runs, and removes the log once the trace is
written. So a log that is neither locked nor removed is that of a guest that failed.
"""

import enum
import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import msgspec

from capio.outputs.atomic import draft, drafting
from capio.trace.file import TraceError, opened
from capio.trace.layout import Layout

TRACE_FILE = "trace.jsonl"
RAW_LOG = "raw.log"
LAYOUT_FILE = "layout.json"

_END_BYTES = 256 * 1024


class State(enum.Enum):
    GROWING = enum.auto()
    FINISHED = enum.auto()
    ABANDONED = enum.auto()


@contextmanager
def holding(log: Path) -> Iterator[None]:
    """Make an empty log, which is locked from the moment that it has its name."""
    with draft(log) as (stream, partial):
        fcntl.flock(stream, fcntl.LOCK_EX)
        partial.replace(log)
        yield


def is_held(log: BinaryIO) -> bool:
    """Whether a harness still runs the guest of this log."""
    try:
        fcntl.flock(log, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    fcntl.flock(log, fcntl.LOCK_UN)
    return False


def state(log: BinaryIO, path: Path) -> State:
    """Whether more can come. Of an emulator that was started by hand there is no telling."""
    running = path.name != RAW_LOG or is_held(log)
    status = os.fstat(log.fileno())
    if status.st_nlink == 0 or not stat.S_ISREG(status.st_mode):
        return State.FINISHED
    if status.st_size < log.tell():
        raise TraceError(f"{path} was cut while it was being followed")
    return State.GROWING if running else State.ABANDONED


def bytes_after(log: Path, position: int) -> int:
    """How far a log goes beyond `position`. Whoever reads a missing one is told of that."""
    try:
        return max(0, log.stat().st_size - position)
    except OSError:
        return 0


def last_lines(log: Path) -> list[bytes]:
    """The whole lines near the end of a log, never with its first."""
    with opened(log) as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - _END_BYTES))
        return [line + b"\n" for line in stream.read(_END_BYTES).split(b"\n")[1:-1]]


def write_layout(directory: Path, layout: Layout) -> None:
    """Say where the rings and buffers are, which the emulator does not know."""
    path = directory / LAYOUT_FILE
    try:
        with drafting(path) as stream:
            stream.write(msgspec.json.encode(Layout(layout.regions)))
    except OSError as error:
        raise TraceError(f"cannot write {path}: {error.strerror}") from error


def read_layout(log: Path) -> Layout:
    """The layout beside a log, or else an empty one."""
    path = log.with_name(LAYOUT_FILE)
    try:
        known = log.name == RAW_LOG
        return msgspec.json.decode(path.read_bytes(), type=Layout) if known else Layout()
    except FileNotFoundError:
        return Layout()
    except (OSError, msgspec.DecodeError, UnicodeError) as error:
        raise TraceError(f"cannot read {path}: {error}") from error
