# SPDX-License-Identifier: BSD-2-Clause
"""Write the "newc" cpio archives that Linux unpacks as an initramfs.

The bytes depend on the entries alone: everything belongs to root and is dated 0. Archives can be
concatenated, and a later file replaces an earlier one of the same name.
"""

import os
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath


@dataclass(frozen=True)
class Entry:
    """One member of an archive. Make it with `file`, `directory`, `symlink` or `char_device`."""

    path: str
    mode: int
    data: bytes = b""
    device: tuple[int, int] = (0, 0)


def file(path: str, data: bytes, mode: int = 0o644) -> Entry:
    return Entry(path, stat.S_IFREG | mode, data)


def directory(path: str, mode: int = 0o755) -> Entry:
    return Entry(path, stat.S_IFDIR | mode)


def symlink(path: str, target: str) -> Entry:
    return Entry(path, stat.S_IFLNK | 0o777, os.fsencode(target))


def char_device(path: str, major: int, minor: int, mode: int = 0o600) -> Entry:
    return Entry(path, stat.S_IFCHR | mode, device=(major, minor))


def archive(entries: Iterable[Entry]) -> bytes:
    """Pack the entries, sorted by path, adding any parent folder that is not among them.

    Raise ValueError for a path that is empty, leaves the root, is given twice, or lies under
    something that is not a folder. Linux would skip such members without a word.
    """
    members: dict[PurePosixPath, Entry] = {}
    for entry in entries:
        path = PurePosixPath(entry.path.lstrip("/"))
        if not path.parts or ".." in path.parts or "\0" in entry.path:
            raise ValueError(f"{entry.path!r} is not a path inside the guest")
        if path in members:
            raise ValueError(f"{entry.path!r} is in the archive twice")
        members[path] = entry
    for path in list(members):
        for parent in path.parents[:-1]:
            if not stat.S_ISDIR(members.setdefault(parent, directory(str(parent))).mode):
                raise ValueError(f"{str(path)!r} is under {str(parent)!r}, which is not a folder")
    records = [
        _record(inode, str(path), members[path]) for inode, path in enumerate(sorted(members), 1)
    ]
    return b"".join([*records, _record(0, "TRAILER!!!", Entry("", 0))])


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
