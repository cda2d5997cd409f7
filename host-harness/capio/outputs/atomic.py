# SPDX-License-Identifier: BSD-2-Clause
"""Files that appear whole or not at all. These functions raise OSError, and keep no ledger."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def draft(path: Path, mode: int = 0o666) -> Iterator[tuple[BinaryIO, Path]]:
    """A new hidden file beside `path`, and its name. It is removed unless the block renames it."""
    name = path.with_name(f".{path.name[:32]}.{os.urandom(6).hex()}")
    descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            yield stream, name
    finally:
        name.unlink(missing_ok=True)


@contextmanager
def drafting(path: Path) -> Iterator[BinaryIO]:
    """Replace whatever is at `path` with what the block writes. The caller has checked the path."""
    with draft(path) as (stream, name):
        yield stream
        stream.close()
        name.replace(path)


def create(files: Mapping[Path, str]) -> None:
    """Write files that are the user's from then on: all, or none if one exists or fails."""
    with ExitStack() as undo:
        for path, text in files.items():
            with path.open("x", encoding="utf-8") as stream:
                undo.callback(path.unlink)
                stream.write(text)
        undo.pop_all()
