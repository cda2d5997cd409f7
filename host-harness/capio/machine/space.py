# SPDX-License-Identifier: BSD-2-Clause
"""Tells a host that has run out of something from the failures that this causes.

A full disk, for one, can show as a guest that the emulator paused.
"""

import errno
import os
import resource
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from capio.errors import CapioError, TestbedError
from capio.machine.errors import DiskFullError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_PROBE_BYTES = 64 * 1024
_SHORTAGES = {
    errno.EMFILE: ("open files", "-n", resource.RLIMIT_NOFILE),
    errno.ENFILE: ("open files", "-n", resource.RLIMIT_NOFILE),
    errno.EAGAIN: ("processes", "-u", resource.RLIMIT_NPROC),
    errno.ENOMEM: ("memory", "-v", resource.RLIMIT_AS),
    errno.EFBIG: ("room in a file", "-f", resource.RLIMIT_FSIZE),
}


class _ShortageError(TestbedError):
    pass


@contextmanager
def blaming_the_host(directory: Path | None = None) -> Iterator[None]:
    """Name what the host lacks, if that is why the block fails. Its logs are in `directory`."""
    try:
        yield
    except (CapioError, OSError, MemoryError) as error:
        if not isinstance(error, _ShortageError) and (number := _errno(error)) in _SHORTAGES:
            what, option, limit = _SHORTAGES[number]
            is_set = resource.getrlimit(limit)[0] != resource.RLIM_INFINITY
            raise _ShortageError(
                f"the host has run out of {what}{f': raise `ulimit {option}`' * is_set}\n"
                f"It showed as: {str(error) or type(error).__name__}"
            ) from error
        if directory and isinstance(error, TestbedError | OSError):
            blame(error, directory)
        raise


def blame(error: BaseException, directory: Path) -> None:
    """Raise `DiskFullError` in place of `error`, if there is no room in `directory`."""
    if not isinstance(error, DiskFullError) and (_errno(error) in _NO_ROOM or _is_full(directory)):
        raise DiskFullError(
            f"the disk is full: make room for {directory}, which keeps the logs that fitted\n"
            f"It showed as: {error}"
        ) from error


def _errno(error: BaseException | None) -> int:
    """That of the first failed system call among the causes, or 0."""
    if error is None:
        return 0
    if isinstance(error, MemoryError):
        return errno.ENOMEM
    return error.errno if isinstance(error, OSError) and error.errno else _errno(error.__cause__)


def _is_full(directory: Path) -> bool:
    """Only a write can tell: statvfs knows nothing of quotas, and is a guess on btrfs."""
    try:
        with tempfile.TemporaryFile(dir=directory) as probe:
            probe.write(os.urandom(_PROBE_BYTES))
    except OSError as error:
        return error.errno in _NO_ROOM
    return False
