# SPDX-License-Identifier: BSD-2-Clause
"""Finds and reads what students have handed in. No link within their folders is followed."""

import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from capio.errors import InputError
from capio.teaching.lab.exercises import EXERCISES

_LARGEST = 256 << 10
_NOT_WORK = (".", "__MACOSX")
_SPARE = "spare"
"""The handout has students keep the starters there."""
_ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".xz", ".7z", ".rar")
FILES = {f"{name}.c": name for name in EXERCISES}


@dataclass(frozen=True)
class Submission:
    """One student's work."""

    student: str
    files: dict[str, bytes | str]
    """For each exercise that is to be marked, its source or why there is none."""


def of_class(folder: Path) -> tuple[list[Submission], list[str]]:
    """One for each folder in this one, and the names of whatever else is there."""
    try:
        entries = sorted(one for one in folder.iterdir() if not one.name.startswith(_NOT_WORK))
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from error
    students = [entry for entry in entries if entry.is_dir() and not entry.is_symlink()]
    if not students:
        raise InputError(f"{folder} has no folders: --class needs one for each student")
    others = [entry.name for entry in entries if entry not in students]
    return [_of_folder(student, _c_files(student)) for student in students], others


def of_student(path: Path) -> Submission:
    """All exercises for a folder, or the one that a file is named after."""
    if not os.path.lexists(path):
        raise InputError(f"there is no {path}")
    if not path.is_dir():
        return Submission(str(path), {exercise_of(path): read(path)})
    found = _c_files(path)
    places = {file.parent for file in found if file.name.lower() in FILES}
    if not places:
        raise InputError(f"{path} has none of {', '.join(FILES)}: `capio lab new` writes them")
    if len(places) > 1 and path not in places:
        raise InputError(f"{path} has work in {len(places)} folders: add --class to mark each")
    return _of_folder(path, found)


def exercise_of(file: Path) -> str:
    """By its name."""
    if (name := file.name.lower()) not in FILES:
        raise InputError(f"{file} is no file of the lab, which has {', '.join(FILES)}")
    return FILES[name]


def read(file: Path) -> bytes | str:
    """The source, or why it cannot be had."""
    try:
        if not stat.S_ISREG(file.lstat().st_mode):
            return "it is a link or a special file: hand in the file itself"
        with file.open("rb") as stream:
            source = stream.read(_LARGEST + 1)
    except OSError as error:
        return f"it cannot be read: {error.strerror}"
    return source if len(source) <= _LARGEST else f"it is larger than {_LARGEST >> 10} KiB"


def _of_folder(folder: Path, found: Sequence[Path]) -> Submission:
    files = {name: _choose(file, folder, found) for file, name in FILES.items()}
    return Submission(Path(os.path.abspath(folder)).name, files)  # noqa: PTH100 (it keeps links)


def _choose(wanted: str, folder: Path, found: Sequence[Path]) -> bytes | str:
    """An archive often unpacks into a folder of its own, so the least deep is taken."""
    same = [file for file in found if file.name.lower() == wanted]
    if not same:
        near = [file.name for file in found if Path(wanted).stem in file.name.lower()]
        packed = [file.name for file in found if file.suffix in _ARCHIVES]
        if packed:
            return f"it is missing: unpack {packed[0]}, if it is in there"
        return "it is missing" + (f": rename {near[0]}, if that is it" if near else "")
    depth = min(len(file.parts) for file in same)
    first, *others = (file for file in same if len(file.parts) == depth)
    if others:
        both = " and ".join(str(file.relative_to(folder)) for file in (first, others[0]))
        return f"there are {both}: hand in only one"
    return read(first)


def _c_files(folder: Path) -> list[Path]:
    """With what may be one under another name, and what may hold one."""
    files = _walk(folder, depth=4)
    return sorted(one for one in files if ".c" in one.name.lower() or one.suffix in _ARCHIVES)


def _walk(folder: Path, depth: int) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        is_deepest = len(Path(parent).relative_to(folder).parts) == depth
        work = [name for name in folders if name != _SPARE and not name.startswith(_NOT_WORK)]
        folders[:] = [] if is_deepest else work
        yield from (Path(parent, name) for name in files if not name.startswith(_NOT_WORK))
