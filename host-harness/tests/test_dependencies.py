# SPDX-License-Identifier: BSD-2-Clause
"""`make lowest` tests what pyproject.toml allows, and no allowed version breaks the options."""

import importlib.metadata
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from capio import cli, errors, paths


def applying(lines, python):
    """The version of each requirement that applies to that Python."""
    return {
        canonicalize_name(wanted.name): Version(next(iter(wanted.specifier)).version)
        for wanted in map(Requirement, lines)
        if not wanted.marker or wanted.marker.evaluate({"python_version": python})
    }


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13"])
def test_the_lowest_versions_are_those_that_are_locked(python):
    settings = tomllib.loads((paths.ROOT / "pyproject.toml").read_text())
    allowed = settings["project"]["dependencies"] + settings["build-system"]["requires"]
    lines = (paths.ROOT / "ci/requirements-lowest.txt").read_text().splitlines()
    locked = [line.removesuffix(" \\") for line in lines if line[0].isalpha()]
    assert applying(allowed, python).items() <= applying(locked, python).items(), "run: make lock"


def test_typer_has_its_own_click_so_that_no_other_can_be_mixed_with_it():
    assert "click" not in {Requirement(one).name for one in importlib.metadata.requires("typer")}


def test_a_typer_that_misreads_flags_is_a_failure_and_not_a_request_for_the_version():
    with pytest.raises(errors.TestbedError, match="misreads flags"):
        cli._show_version("False")
