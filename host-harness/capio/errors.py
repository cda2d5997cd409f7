# SPDX-License-Identifier: BSD-2-Clause
"""Errors that are meant for the user, each with the exit status that it ends a command with."""

import errno

_SHORTAGES = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "the disk quota is used up",
    errno.EFBIG: "a file reached the limit on its size: see `ulimit -f`",
    errno.EMFILE: "too few files may be open at once: see `ulimit -n`",
    errno.ENFILE: "the system has too many files open",
    errno.ENOMEM: "the host is out of memory",
    errno.EIO: "the host could not read or write",
}


class CapioError(Exception):
    """A failure whose message is all that the user needs: show it without a traceback."""

    exit_status = 3


class InputError(CapioError):
    """The user gave something that cannot be used: an argument, a setting, a manifest."""

    exit_status = 2


class TestbedError(CapioError):
    """The testbed itself failed to build, boot or answer, so nothing was judged."""

    __test__ = False  # pytest would take the name for a test class
    exit_status = 3


class HazardWarning(UserWarning):
    """A guest runs under a manifest that accepts hazards."""


def host_failure(error: BaseException | None) -> str | None:
    """What the host ran short of, if that is the cause of an error. It is then no bad input."""
    if error is None:
        return None
    if isinstance(error, OSError) and error.errno in _SHORTAGES:
        return _SHORTAGES[error.errno]
    if isinstance(error, MemoryError):
        return _SHORTAGES[errno.ENOMEM]
    return host_failure(error.__cause__)
