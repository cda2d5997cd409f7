# SPDX-License-Identifier: BSD-2-Clause
"""Keeping a source tree in step with an overlay and patches."""

import os
import threading

import pytest

from capio.build import tree
from capio.build.cache import Component
from capio.build.inputs import File
from capio.build.job import Job
from capio.errors import TestbedError

UPSTREAM = {"a.c": "one\n", "lib/b.c": "two\n"}
EDIT_A = "--- a/a.c\n+++ b/a.c\n@@ -1 +1 @@\n-one\n+ONE\n"
EDIT_B = "--- a/lib/b.c\t2026-01-01\n+++ b/lib/b.c\t2026-01-01\n@@ -1 +1 @@\n-two\n+TWO\n"
CREATE = "--- /dev/null\n+++ b/new/c.c\n@@ -0,0 +1 @@\n+three\n"
DELETE = "--- a/a.c\n+++ /dev/null\n@@ -1 +0,0 @@\n-one\n"
RENAME = "diff --git a/a.c b/z.c\nsimilarity index 100%\nrename from a.c\nrename to z.c\n"


class Source:
    def __init__(self, cache):
        self.job = Job(Component(cache, "demo"), (), lambda status: None, threading.Event())
        self.root = self.job.work / "src"
        (self.root / "lib").mkdir(parents=True)
        for name, text in UPSTREAM.items():
            (self.root / name).write_text(text)

    def files(self):
        paths = (path for path in self.root.rglob("*") if path.is_file())
        return {str(path.relative_to(self.root)): path for path in paths}

    def contents(self):
        return {name: path.read_text() for name, path in self.files().items()}

    def apply(self, *patches, overlay=None):
        """Apply the changes, and return the names of the files that got a new mtime."""
        for path in self.files().values():
            os.utime(path, (0, 0))
        numbered = [(f"{n:04}.patch", File(text.encode())) for n, text in enumerate(patches, 1)]
        tree.apply(self.job, self.root, tree.Changes(overlay or {}, numbered))
        return {name for name, path in self.files().items() if path.stat().st_mtime}


@pytest.fixture
def source(tmp_path):
    return Source(tmp_path)


def test_only_files_whose_content_changes_are_touched(source):
    assert source.apply(EDIT_A, overlay={"x.c": File(b"x")}) == {"a.c", "x.c"}
    assert source.apply(f"New prose.\n\n{EDIT_A}{EDIT_B}", overlay={"x.c": File(b"x")}) == {
        "lib/b.c"
    }
    assert source.apply(EDIT_B, EDIT_A, overlay={"x.c": File(b"y")}) == {"x.c"}
    assert source.contents() == {"a.c": "ONE\n", "lib/b.c": "TWO\n", "x.c": "y"}


@pytest.mark.parametrize(
    ("patch", "result"),
    [
        (EDIT_A, {**UPSTREAM, "a.c": "ONE\n"}),
        (CREATE, {**UPSTREAM, "new/c.c": "three\n"}),
        (DELETE, {"lib/b.c": "two\n"}),
        (RENAME, {"z.c": "one\n", "lib/b.c": "two\n"}),
    ],
    ids=["edit", "create", "delete", "rename"],
)
def test_a_removed_patch_is_undone(source, patch, result):
    source.apply(patch)
    assert source.contents() == result
    source.apply()
    assert source.contents() == UPSTREAM


def test_a_removed_overlay_file_is_undone(source):
    source.apply(overlay={"a.c": File(b"ours"), "new/run.sh": File(b"ours", executable=True)})
    assert os.access(source.root / "new/run.sh", os.X_OK)
    assert source.apply() == {"a.c"}
    assert source.contents() == UPSTREAM


def test_a_patch_that_does_not_apply_is_named_and_changes_nothing(source):
    source.apply(EDIT_A)
    with pytest.raises(TestbedError, match=r"(?s)applying 0002.patch failed.*a\.c.*FAILED"):
        source.apply(EDIT_B, EDIT_A.replace("-one", "-other"))
    assert source.contents() == {**UPSTREAM, "a.c": "ONE\n"}


def test_a_patch_cannot_name_a_file_outside_the_tree(source):
    with pytest.raises(TestbedError, match=r"0001.patch names .*\.\./c\.c"):
        source.apply(CREATE.replace("new/", "../"))
