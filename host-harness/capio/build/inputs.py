# SPDX-License-Identifier: BSD-2-Clause
"""Snapshots of what goes into a build, and the cache keys made from them.

Inputs are read once, into memory. The key and the build then see the same bytes, even if someone
edits a file while the compiler runs.
"""

import hashlib
import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from capio.errors import TestbedError

CROSS_COMPILE = "aarch64-linux-gnu-"
HANDLER_COMPILER = "clang"

_NEVER_BUILT = (".*", "*.md", "*~", "*.orig", "*.rej", "__pycache__")


class File(NamedTuple):
    data: bytes
    executable: bool = False


Files = dict[str, File]
"""Files by their path, relative to some folder."""


def read_file(path: Path) -> File:
    try:
        return File(path.read_bytes(), bool(path.stat().st_mode & 0o100))
    except OSError as error:
        raise TestbedError(f"cannot read {path}: {error.strerror}") from error


def read_tree(root: Path, skip: Sequence[str] = ()) -> Files:
    """Read all under `root` but docs, hidden files, backups and the top-level names in `skip`."""
    if not root.is_dir():
        return {}
    return {path.relative_to(root).as_posix(): read_file(path) for path in _walk(root, skip)}


def _walk(folder: Path, skip: Sequence[str] = ()) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if any(fnmatch(path.name, pattern) for pattern in (*_NEVER_BUILT, *skip)):
            continue
        if path.is_dir():
            yield from _walk(path)
        else:
            yield path


def read_code(*modules: str) -> Files:
    """Read modules of this package: the code that builds a product is one of its inputs."""
    return {name: File(Path(__file__).with_name(f"{name}.py").read_bytes()) for name in modules}


def compiler_version(command: str) -> str:
    """Return the line that identifies a compiler, or "" if it is not installed."""
    try:
        answer = subprocess.run(
            [command, "--version"],
            capture_output=True,
            text=True,
            env={**os.environ, "LC_ALL": "C"},
        )
    except FileNotFoundError:
        return ""
    return answer.stdout.partition("\n")[0]


def key(*inputs: object) -> str:
    """Digest any nesting of strings, bytes, sequences and dicts, such as File and Files."""
    text = json.dumps(inputs, sort_keys=True, default=lambda data: hashlib.sha256(data).hexdigest())
    return hashlib.sha256(text.encode()).hexdigest()[:20]
