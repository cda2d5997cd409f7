# SPDX-License-Identifier: BSD-2-Clause
"""Snapshots of what goes into a build, and the cache keys made from them.

Inputs are read once, into memory. The key and the build then see the same bytes, even if someone
edits a file while the compiler runs.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from capio import memo
from capio.errors import TestbedError
from capio.tether import ending

CROSS_COMPILE = "aarch64-linux-gnu-"
HANDLER_COMPILER = "clang"

_NEVER_BUILT = re.compile(r"\.|(.*(\.md|~|\.orig|\.rej)|__pycache__)\Z", re.DOTALL)


class File(NamedTuple):
    data: bytes
    executable: bool = False


Files = dict[str, File]
"""Files by their path, relative to some folder."""


def read_file(path: Path | str) -> File:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path would double the time)
            return File(file.read(), bool(os.fstat(file.fileno()).st_mode & 0o100))
    except OSError as error:
        raise TestbedError(f"cannot read {path}: {error.strerror}") from error


def read_tree(root: Path, skip: Sequence[str] = ()) -> Files:
    """Read all under `root` but docs, hidden files, backups and the top-level names in `skip`."""
    return dict(_walk(root, "", skip)) if root.is_dir() else {}


def _walk(folder: Path | str, prefix: str, skip: Sequence[str] = ()) -> Iterator[tuple[str, File]]:
    with os.scandir(folder) as found:
        entries = sorted(found, key=lambda entry: entry.name)
    for entry in entries:
        if _NEVER_BUILT.match(entry.name) or any(fnmatch(entry.name, one) for one in skip):
            continue
        if entry.is_dir():
            yield from _walk(entry.path, f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name, read_file(entry.path)


def read_code(*modules: str) -> Files:
    """Read modules of this package: the code that builds a product is one of its inputs."""
    return {name: File(Path(__file__).with_name(f"{name}.py").read_bytes()) for name in modules}


def compiler_version(command: str) -> str:
    """Return the line that identifies a compiler, or "" if it is not installed."""
    if not (program := shutil.which(command)):
        return ""

    def ask() -> str:
        settings = {**os.environ, "LC_ALL": "C"}
        answer = subprocess.run(
            [program, "--version"], capture_output=True, text=True, env=settings
        )
        if answer.returncode:
            raise TestbedError(f"{program} --version {ending(answer.returncode)}")
        return answer.stdout.partition("\n")[0]

    return memo.recall([Path(program)], command, str, ask)


def key(*inputs: object) -> str:
    """Digest any nesting of strings, bytes, sequences and dicts, such as File and Files."""
    text = json.dumps(inputs, sort_keys=True, default=lambda data: hashlib.sha256(data).hexdigest())
    return hashlib.sha256(text.encode()).hexdigest()[:20]
