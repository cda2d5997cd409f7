# SPDX-License-Identifier: BSD-2-Clause
"""Write the "newc" cpio archives that Linux unpacks as an initramfs.

The bytes depend on the entries alone: everything belongs to root and is dated 0. Archives can be
concatenated, and a later file replaces an earlier one of the same name.
"""

import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

_TRAILER = "TRAILER!!!"
_HEADER_SIZE = 110
_NAME_MAX = 255
_PATH_MAX = 4096


@dataclass(frozen=True)
class Entry:
    """One member of an archive. Make it with `file`, `directory`, `symlink` or `char_device`."""

    path: str
    mode: int
    data: bytes = b""
    device: tuple[int, int] = (0, 0)


class Member(NamedTuple):
    """What an archive's header says of an entry."""

    path: str
    mode: int
    size: int


def file(path: str, data: bytes, mode: int = 0o644) -> Entry:
    return Entry(path, stat.S_IFREG | mode, data)


def directory(path: str, mode: int = 0o755) -> Entry:
    return Entry(path, stat.S_IFDIR | mode)


def symlink(path: str, target: str) -> Entry:
    return Entry(path, stat.S_IFLNK | 0o777, os.fsencode(target))


def char_device(path: str, major: int, minor: int, mode: int = 0o600) -> Entry:
    return Entry(path, stat.S_IFCHR | mode, device=(major, minor))


def member_path(name: str) -> PurePosixPath:
    """A path as an archive has it. Raise ValueError if Linux could not create it."""
    path = PurePosixPath(name.lstrip("/"))
    if not path.parts or ".." in path.parts or "\0" in name or str(path) == _TRAILER:
        raise ValueError(f"{name!r} is not a path inside the guest")
    encoded = os.fsencode("/" / path)
    if len(encoded) >= _PATH_MAX or max(map(len, encoded.split(b"/"))) > _NAME_MAX:
        raise ValueError(f"the path that starts {name[:60]!r} is too long for Linux")
    return path


def archive(entries: Iterable[Entry]) -> bytes:
    """Pack the entries, sorted by path, adding any parent folder that is not among them.

    Raise ValueError for a path that `member_path` refuses, is given twice, or lies under
    something that is not a folder. Linux would skip such members without a word.
    """
    by_path: dict[PurePosixPath, Entry] = {}
    for entry in entries:
        path = member_path(entry.path)
        if path in by_path:
            raise ValueError(f"{entry.path!r} is in the archive twice")
        by_path[path] = entry
    for path in list(by_path):
        for parent in path.parents[:-1]:
            if not stat.S_ISDIR(by_path.setdefault(parent, directory(str(parent))).mode):
                raise ValueError(f"{str(path)!r} is under {str(parent)!r}, which is not a folder")
    records = [
        _record(inode, str(path), by_path[path]) for inode, path in enumerate(sorted(by_path), 1)
    ]
    return b"".join([*records, _record(0, _TRAILER, Entry("", 0))])


def members(data: bytes) -> Iterator[Member]:
    """List what `archive` has packed, in one archive or in several that follow each other."""
    at = 0
    while data.startswith(b"070701", at):
        mode, size, name_size = (int(data[at + n : at + n + 8], 16) for n in (14, 54, 94))
        at += _HEADER_SIZE + name_size
        if (name := os.fsdecode(data[at - name_size : at - 1])) != _TRAILER:
            yield Member(name, mode, size)
        at += -at % 4 + size + -size % 4


def _record(inode: int, path: str, entry: Entry) -> bytes:
    name = os.fsencode(path) + b"\0"
    uid = gid = mtime = major = minor = checksum = 0
    links = 2 if stat.S_ISDIR(entry.mode) else 1
    fields = (
        *(inode, entry.mode, uid, gid, links, mtime, len(entry.data)),
        *(major, minor, *entry.device, len(name), checksum),
    )
    header = b"070701" + b"".join(b"%08X" % field for field in fields)
    return _padded(header + name) + _padded(entry.data)


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)
