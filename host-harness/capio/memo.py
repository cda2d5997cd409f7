# SPDX-License-Identifier: BSD-2-Clause
"""What a program has answered, kept in the cache for as long as its file is the same."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from capio import outputs, paths

FOLDER = "answers"

_T = TypeVar("_T")


def recall(files: Iterable[Path], question: object, kind: type[_T], ask: Callable[[], _T]) -> _T:
    """What `ask` gave for these files and this question. Raises OSError if a file is missing."""
    key = hashlib.sha256(repr((list(map(identity, files)), question)).encode()).hexdigest()
    path = paths.cache_dir() / FOLDER / f"{key[:32]}.json"
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=kind)
    answer = ask()
    with suppress(OSError):  # a read-only cache only costs time
        path.parent.mkdir(parents=True, exist_ok=True)
        with outputs.drafting(path) as file:
            file.write(msgspec.json.encode(answer))
    return answer


def identity(path: Path) -> tuple[str, int, int]:
    """Changes with the file, even if its date is set back."""
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_ctime_ns
