# SPDX-License-Identifier: BSD-2-Clause
"""The cache keeps to its limit."""

import os
import subprocess
import sys

import pytest

from capio import paths
from capio.build import trimming
from capio.build.cache import Component
from capio.errors import InputError

MEGABYTE = b"x" * 1_000_000
# In another process, since this one would hold on to each product.
FILL = """
import os, pathlib, sys
from capio.build.cache import Component
for age, (name, key) in enumerate([("bundle", "b"), ("one", "old"), ("two", "a"), ("one", "new")]):
    component = Component(pathlib.Path(sys.argv[1]), name)
    with component.lock(print):
        product = component.publish(key, lambda out: (out / "f").write_bytes(b"x" * 10**6) and {})
        (component.work / "object").write_bytes(b"x" * 10**6)
        (component.work / key).write_bytes(b"x" * 10**4)
        component.log.touch()
    os.utime(product.path, (age, age))
"""


@pytest.fixture
def trim(tmp_path, monkeypatch):
    """Trims to so many megabytes, and gives what is left."""
    subprocess.run([sys.executable, "-c", FILL, tmp_path], check=True)

    def trim(megabytes):
        monkeypatch.setenv("CAPIO_CACHE_LIMIT", str(megabytes * 4 / 3 / 1000))
        trimming.trim(tmp_path)
        large = (path for path in tmp_path.rglob("*") if path.stat().st_size == len(MEGABYTE))
        names = (path.parent.relative_to(tmp_path).as_posix() for path in large)
        return {name.replace("products/", "") for name in names if not name.startswith("bundle")}

    return trim


def test_old_products_go_first_and_then_work_trees(trim):
    assert trim(5.5) == {"one/old", "one/new", "one/work", "two/a", "two/work"}
    assert trim(4.5) == {"one/new", "one/work", "two/a", "two/work"}
    assert trim(3.5) == {"one/new", "one/work", "two/a"}
    assert trim(1.5) == {"one/new"}


def test_what_is_in_use_or_cannot_be_made_again_stays(trim, tmp_path):
    (tmp_path / "mine/work").mkdir(parents=True)
    (tmp_path / "mine/work/notes").write_bytes(MEGABYTE)
    assert Component(tmp_path, "one").find("old")
    with Component(tmp_path, "two").lock(pytest.fail):
        assert trim(0.001) == {"one/old", "two/a", "two/work", "mine/work"}
    assert Component(tmp_path, "bundle").find("b")


def test_the_oldest_answers_go(tmp_path):
    (tmp_path / "answers").mkdir()
    for number in range(2002):
        (path := tmp_path / f"answers/{number:032x}.json").touch()
        os.utime(path, (number, number))
    trimming.trim(tmp_path)
    assert min(path.name for path in (tmp_path / "answers").iterdir()) == f"{2:032x}.json"


@pytest.mark.parametrize("limit", ["0", "-1", "2G", "nan", "inf"])
def test_a_bad_limit_is_refused(monkeypatch, limit):
    monkeypatch.setenv("CAPIO_CACHE_LIMIT", limit)
    with pytest.raises(InputError, match="CAPIO_CACHE_LIMIT is a number of GB"):
        paths.cache_room()
