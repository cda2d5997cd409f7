# SPDX-License-Identifier: BSD-2-Clause
"""Tells a full disk from the failures that it causes, such as a guest that the emulator paused."""

import errno
import os
import tempfile
from pathlib import Path

from capio.machine.errors import DiskFullError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_PROBE_BYTES = 64 * 1024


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
