# SPDX-License-Identifier: BSD-2-Clause
"""Runs a command that can open only the files that it is given, by Linux's Landlock.

A source file can name any other, in #include, #embed, .incbin or a pragma, and the compiler then
quotes it or builds it in. Landlock confines the calling thread, and whatever that starts.
"""

import ctypes
import os
import struct
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

_T = TypeVar("_T")

# From <linux/landlock.h>. The system calls have the same numbers on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE
_EVERYTHING = (1 << 13) - 1  # that the first version knows
_PR_SET_NO_NEW_PRIVS = 38

_libc = ctypes.CDLL(None, use_errno=True)


def is_available() -> bool:
    """Whether this kernel has Landlock, and lets us use it."""
    try:
        return _call(_libc.syscall, _CREATE_RULESET, 0, 0, _ASK_VERSION) > 0
    except OSError:
        return False


def confined(action: Callable[[], _T], readable: Iterable[Path], writable: Iterable[Path]) -> _T:
    """Do it in a thread of its own, which ends with it. It can import no module."""
    rights = dict.fromkeys(readable, _EXECUTE | _READ_FILE | _READ_DIR)
    rights |= dict.fromkeys(writable, _EVERYTHING)

    def restricted() -> _T:
        _restrict(rights)
        return action()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(restricted).result()


def _restrict(rights: dict[Path, int]) -> None:
    handled = struct.pack("=Q", _EVERYTHING)
    ruleset = _call(_libc.syscall, _CREATE_RULESET, handled, len(handled), 0)
    try:
        for path, allowed in rights.items():
            if path.exists():
                _allow(ruleset, path, allowed if path.is_dir() else allowed & _OF_FILES)
        _call(_libc.prctl, _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        _call(_libc.syscall, _RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _allow(ruleset: int, path: Path, rights: int) -> None:
    place = os.open(path, os.O_PATH)
    try:
        rule = struct.pack("=Qi", rights, place)
        _call(_libc.syscall, _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
    finally:
        os.close(place)


def _call(function: Callable[..., int], *arguments: int | bytes) -> int:
    result = function(*(ctypes.c_long(one) if isinstance(one, int) else one for one in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return result
