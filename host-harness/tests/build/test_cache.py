# SPDX-License-Identifier: BSD-2-Clause
"""Keys, and the life of products."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from capio import memo, paths
from capio.build import inputs
from capio.build.cache import KEPT_PRODUCTS, Component
from capio.build.inputs import File
from capio.outputs import ForeignFileError


def test_a_key_tells_apart_names_contents_modes_and_boundaries():
    different = [
        ({"a": File(b"x")},),
        ({"b": File(b"x")},),
        ({"a": File(b"y")},),
        ({"a": File(b"x", executable=True)},),
        ("ab", "c"),
        ("a", "bc"),
        ("c", "ab"),
    ]
    assert len({inputs.key(*each) for each in different}) == len(different)
    assert inputs.key({"a": b"1", "b": b"2"}) == inputs.key({"b": b"2", "a": b"1"})


def test_a_product_that_fails_half_way_is_never_found(tmp_path):
    def fail(folder):
        (folder / "half").touch()
        raise RuntimeError

    component = Component(tmp_path, "demo")
    with pytest.raises(RuntimeError):
        component.publish("key", fail)
    assert component.find("key") is None
    assert not (component.publish("key", lambda folder: {}).path / "half").exists()


def test_a_product_with_a_damaged_record_is_made_again(tmp_path):
    component = Component(tmp_path, "demo")
    (component.publish("key", lambda folder: {}).path / "versions.json").unlink()
    assert component.find("key") is None
    component.publish("key", lambda folder: {"a": "1"})
    assert component.find("key").versions == {"a": "1"}


def test_the_least_recently_used_products_go_unless_they_are_in_use(tmp_path):
    names = [f"old{age}" for age in range(KEPT_PRODUCTS)]
    publish = (
        "import pathlib, sys; from capio.build.cache import Component\n"
        "for key in sys.argv[2:]: Component(pathlib.Path(sys.argv[1]), 'demo').publish(key, "
        "lambda folder: {})"
    )
    subprocess.run([sys.executable, "-c", publish, tmp_path, *names], check=True)
    component = Component(tmp_path, "demo")
    products = component.find(names[-1]).path.parent  # the oldest is now in use
    for age, name in enumerate(names):
        os.utime(products / name, (0, 1000 - age))

    for name in ("new0", "new1"):
        component.publish(name, lambda folder: {})

    assert {path.name for path in products.iterdir()} == {"new0", "new1", *names} - {names[-2]}


@pytest.mark.parametrize(
    "name", ["Makefile", "build.log", "work/a.c", "draft/a", "trash/a", "products/a/b", "lock"]
)
def test_a_folder_of_the_users_is_not_taken_for_a_component(tmp_path, name):
    theirs = tmp_path / "linux" / name
    theirs.parent.mkdir(parents=True)
    theirs.write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    with (
        pytest.raises(ForeignFileError, match=f"linux/{name.split('/')[0]} is not of capio's"),
        Component(tmp_path, "linux").lock(pytest.fail),
    ):
        pass
    assert sorted(tmp_path.rglob("*")) == before


def test_such_a_folder_is_refused_before_anything_is_downloaded(sandbox):
    theirs = paths.cache_dir() / "guest/notes.txt"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("mine")
    with pytest.raises(ForeignFileError, match=r"guest/notes\.txt"):
        sandbox.ensure()
    found = (path for path in paths.cache_dir().rglob("*") if memo.FOLDER not in path.parts)
    assert sorted(found) == [theirs.parent, theirs]
    assert sandbox.requests == []


def test_restored_products_are_built_beside_and_only_products_are_pruned(tmp_path):
    component = Component(tmp_path, "demo")
    products = component.publish("restored", lambda folder: {}).path.parent
    with component.lock(pytest.fail):
        (products / "mine").mkdir()
        (products / "notes.txt").write_text("mine")
        for name in ("mine", "notes.txt"):
            os.utime(products / name, (0, 0))
        for number in range(KEPT_PRODUCTS):
            component.publish(f"new{number}", lambda folder: {})
    assert {"mine", "notes.txt"} < {path.name for path in products.iterdir()}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "/nonexistent/.cache/capio"),
        ({"XDG_CACHE_HOME": "relative"}, "/nonexistent/.cache/capio"),
        ({"XDG_CACHE_HOME": "/xdg"}, "/xdg/capio"),
        ({"XDG_CACHE_HOME": "/xdg", "CAPIO_CACHE": "~/mine"}, "/nonexistent/mine"),
    ],
)
def test_where_the_cache_is(monkeypatch, settings, expected):
    for name in ("XDG_CACHE_HOME", "CAPIO_CACHE"):
        monkeypatch.delenv(name, raising=False)
    for name, value in {"HOME": "/nonexistent", **settings}.items():
        monkeypatch.setenv(name, value)
    assert paths.cache_dir() == Path(expected)
