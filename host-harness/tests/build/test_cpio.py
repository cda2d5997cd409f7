# SPDX-License-Identifier: BSD-2-Clause
"""The newc writer, judged by GNU cpio."""

import stat
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from capio.build import cpio

NAMES = st.text("abé -", min_size=1, max_size=5)
PATHS = st.builds(lambda folders, name: "/".join([*folders, f"{name}.x"]), st.lists(NAMES), NAMES)


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.dictionaries(PATHS, st.binary(max_size=9), max_size=6))
def test_files_of_any_name_and_length_come_back_whole(files):
    entries = [cpio.file(name, data) for name, data in files.items()]
    archive = cpio.archive(entries)
    assert archive == cpio.archive(reversed(entries))
    assert len(archive) % 4 == 0  # or Linux would not find an archive appended to it
    listed = [(one.path, one.size) for one in cpio.members(archive * 2) if stat.S_ISREG(one.mode)]
    assert sorted(listed) == sorted([(name, len(data)) for name, data in files.items()] * 2)

    with tempfile.TemporaryDirectory() as folder:
        # No --make-directories: like Linux, cpio then needs each folder before its files.
        subprocess.run(["cpio", "--extract", "--quiet"], input=archive, cwd=folder, check=True)
        found = [path for path in Path(folder).rglob("*") if path.is_file()]
        assert {str(path.relative_to(folder)): path.read_bytes() for path in found} == files


def test_kinds_modes_owners_and_dates():
    archive = cpio.archive(
        [
            cpio.file("/init", b"12345", 0o755),
            cpio.symlink("bin/sh", "busybox"),
            cpio.char_device("dev/console", 5, 1),
            cpio.directory("tmp", 0o1777),
        ]
    )
    listing = subprocess.check_output(
        ["cpio", "--list", "--verbose", "--numeric-uid-gid", "--quiet"],
        input=archive,
        env={"TZ": "UTC", "PATH": "/usr/bin:/bin"},
    )
    assert [" ".join(line.split()) for line in listing.decode().splitlines()] == [
        "drwxr-xr-x 2 0 0 0 Jan 1 1970 bin",
        "lrwxrwxrwx 1 0 0 7 Jan 1 1970 bin/sh -> busybox",
        "drwxr-xr-x 2 0 0 0 Jan 1 1970 dev",
        "crw------- 1 0 0 5, 1 Jan 1 1970 dev/console",
        "-rwxr-xr-x 1 0 0 5 Jan 1 1970 init",
        "drwxrwxrwt 2 0 0 0 Jan 1 1970 tmp",
    ]


@pytest.mark.parametrize(
    ("names", "complaint"),
    [
        (["/"], "not a path inside"),
        (["a/../../b"], "not a path inside"),
        (["a\0b"], "not a path inside"),
        (["TRAILER!!!"], "not a path inside"),
        (["é" * 128], "too long"),
        (["a/" * 2048], "too long"),
        (["/a", "a"], "twice"),
        (["a", "a/b"], "not a folder"),
    ],
)
def test_members_that_linux_would_drop_are_refused(names, complaint):
    with pytest.raises(ValueError, match=complaint):
        cpio.archive(cpio.file(name, b"") for name in names)
