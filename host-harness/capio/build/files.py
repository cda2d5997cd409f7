# SPDX-License-Identifier: BSD-2-Clause
"""File operations that a build can be killed in the middle of."""

import shutil
from pathlib import Path

from capio.build.inputs import File, Files, read_file


def write(path: Path, file: File) -> None:
    """Replace `path` atomically, unless it is already right: make and ninja go by its mtime."""
    if path.is_file() and read_file(path) == file:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(file.data)
    draft.chmod(0o755 if file.executable else 0o644)
    draft.replace(path)


def mirror(files: Files, root: Path) -> None:
    """Make `root` hold these files and no others, touching only those that differ."""
    root.mkdir(parents=True, exist_ok=True)
    for path in sorted(root.rglob("*"), reverse=True):
        if path.is_dir():
            if not any(path.iterdir()):
                path.rmdir()
        elif path.relative_to(root).as_posix() not in files:
            path.unlink()
    for name, file in files.items():
        write(root / name, file)


def empty_folder(path: Path) -> Path:
    if path.exists():
        shutil.rmtree(path)
    path.mkdir(parents=True)
    return path


class Stamp:
    """Records that a step ran to its end, and with which inputs. Clear it before the step."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def holds(self, key: str) -> bool:
        return self._path.is_file() and self._path.read_text() == key

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)

    def set(self, key: str) -> None:
        write(self._path, File(key.encode()))
