# SPDX-License-Identifier: BSD-2-Clause
"""What the harness asks of the guest's init. See guest/init/requests.c."""

import os
import struct
import time
from collections.abc import Sequence

from capio.errors import InputError

LONGEST_COMMAND = 100_000
"""In bytes, with a NUL after each argument. Linux takes no single argument much longer."""

_HEADER = struct.Struct("<5q")
_SET_CLOCK, _WRITE_FILE, _LOAD_POLICY, _START, _SIGNAL = range(5)
_SEED_SIZE = 32


def set_clock() -> bytes:
    """The host's date, and a seed for the guest's random numbers."""
    return _request(_SET_CLOCK, os.urandom(_SEED_SIZE), *divmod(time.time_ns(), 10**9))


def write_file(path: str, data: bytes) -> bytes:
    return _request(_WRITE_FILE, _encoded([path]) + data)


def load_policy(defences_off: Sequence[str]) -> bytes:
    """Go on with a boot that waits for its manifests, which have been written by now."""
    return _request(_LOAD_POLICY, f"off={','.join(defences_off)}".encode() * bool(defences_off))


def start(job: int, uid: int, argv: Sequence[str], traced: bool, hold: bool, follow: bool) -> bytes:
    """Raises InputError unless a program can be given these arguments."""
    check_arguments(argv)
    if len(body := _encoded(argv)) > LONGEST_COMMAND:
        raise InputError(
            f"a guest command can have {LONGEST_COMMAND:,} bytes, and this one has {len(body):,}: "
            "give the guest a file with `files`"
        )
    return _request(_START, body, job, uid, bool(traced) | bool(hold) << 1 | bool(follow) << 2)


def signal(pid: int, number: int, with_layout: bool) -> bytes:
    return _request(_SIGNAL, b"", pid, number, with_layout)


def check_arguments(argv: Sequence[object]) -> None:
    """Raise InputError unless a program can be given each of these."""
    for word in argv:
        if not isinstance(word, str):
            raise InputError(f"an argument of a guest program is a str, not {word!r}")
        if "\0" in word:
            raise InputError("an argument of a guest program cannot hold a NUL")


def _encoded(words: Sequence[str]) -> bytes:
    return b"".join(word.encode(errors="surrogateescape") + b"\0" for word in words)


def _request(kind: int, body: bytes, first: int = 0, second: int = 0, third: int = 0) -> bytes:
    return _HEADER.pack(kind, len(body), first, second, third) + body
