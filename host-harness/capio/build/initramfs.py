# SPDX-License-Identifier: BSD-2-Clause
"""Pack the guest's root file system. The same files always give the same bytes."""

import re
from collections.abc import Collection
from pathlib import Path

from capio.build import cpio
from capio.build.inputs import CROSS_COMPILE, File, read_file
from capio.build.job import Job
from capio.errors import TestbedError


def base(busybox: bytes) -> list[cpio.Entry]:
    """BusyBox, the console and the mount points."""
    return [
        cpio.char_device("dev/console", 5, 1),
        *(cpio.directory(name) for name in ("etc", "proc", "sys")),
        cpio.directory("tmp", 0o1777),
        *(cpio.symlink(f"bin/{name}", "busybox") for name in applets(busybox)),
        cpio.file("bin/busybox", busybox, 0o755),
    ]


def pack(job: Job, rootfs: Path, without: Collection[str], under: list[cpio.Entry]) -> bytes:
    """Pack `rootfs`, stripped, over other entries."""
    names = (path.relative_to(rootfs).as_posix() for path in sorted(rootfs.rglob("*")))
    ours = [_entry(job, rootfs / name, name) for name in names if name not in without]
    return cpio.archive({entry.path: entry for entry in under + ours}.values())


def applets(busybox: bytes) -> list[str]:
    """Read the sorted table of applet names out of a BusyBox binary, which we cannot run."""
    table = re.search(rb"\[\x00\[\[\x00(?:[a-z][\w.-]*\x00)+", busybox)
    names: list[str] = []
    for name in table[0].decode().split("\0") if table else []:
        if names and name <= names[-1]:  # some other string follows the table
            break
        names.append(name)
    if "sh" not in names:
        raise TestbedError("cannot find the list of applets in Debian's BusyBox")
    return names


def _entry(job: Job, path: Path, name: str) -> cpio.Entry:
    if path.is_symlink():
        return cpio.symlink(name, str(path.readlink()))
    if path.is_dir():
        return cpio.directory(name, 0o1777 if name == "tmp" else 0o755)
    data, executable = stripped(job, path)
    return cpio.file(name, data, 0o755 if executable else 0o644)


def stripped(job: Job, path: Path) -> File:
    data, executable = read_file(path)
    if data.startswith(b"\x7fELF"):
        copy = job.work / "stripped"
        how = "--strip-debug" if path.suffix == ".ko" else "--strip-all"  # insmod needs symbols
        job.run([f"{CROSS_COMPILE}strip", how, "-o", copy, path])
        data = copy.read_bytes()
    return File(data, executable)
