# SPDX-License-Identifier: BSD-2-Clause
"""Tells a host that has run out of something from the failures that this causes.

A full disk, for one, can show as a guest that the emulator paused.
"""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from capio.errors import CapioError, TestbedError, host_failure
from capio.machine.errors import DiskFullError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_PROBE_BYTES = 64 * 1024


@contextmanager
def blaming_the_host(directory: Path | None = None) -> Iterator[None]:
    """Name what the host lacks, if that is why the block fails. Its logs are in `directory`."""
    try:
        yield
    except (CapioError, OSError, MemoryError) as error:
        if directory and isinstance(error, TestbedError | OSError):
            blame(error, directory)
        shortage, said = host_failure(error), str(error) or type(error).__name__
        if shortage and shortage not in said and not isinstance(error, DiskFullError):
            raise TestbedError(f"{shortage}\nIt showed as: {said}") from error
        raise


def blame(error: BaseException, directory: Path) -> None:
    """Raise `DiskFullError` in place of `error`, if there is no room in `directory`."""
    if not isinstance(error, DiskFullError) and (_for_room(error) or _is_full(directory)):
        raise DiskFullError(
            f"the disk is full: make room for {directory}, which keeps the logs that fitted\n"
            f"It showed as: {error}"
        ) from error


def _for_room(error: BaseException | None) -> bool:
    if error is None:
        return False
    return (isinstance(error, OSError) and error.errno in _NO_ROOM) or _for_room(error.__cause__)


def _is_full(directory: Path) -> bool:
    """Only a write can tell: statvfs knows nothing of quotas, and is a guess on btrfs."""
    try:
        with tempfile.TemporaryFile(dir=directory) as probe:
            probe.write(os.urandom(_PROBE_BYTES))
    except OSError as error:
        return error.errno in _NO_ROOM
    return False
