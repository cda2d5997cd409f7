# SPDX-License-Identifier: BSD-2-Clause
"""Builds the C halves of these tests, which are in guest/tests."""

import re
import subprocess

import pytest

from capio import manifest, paths
from capio.build import compiler

TESTS = paths.GUEST / "tests"


def pytest_generate_tests(metafunc):
    """Run a test that takes `core_case` or `guest_case` once for each TEST() in C."""
    for argument, folder in ("core_case", "core"), ("guest_case", "slicer"):
        if argument in metafunc.fixturenames:
            source = "".join(path.read_text() for path in sorted((TESTS / folder).glob("*.c")))
            names = re.findall(r"^TEST\((\w+)\)", source, re.MULTILINE)
            assert names
            metafunc.parametrize(argument, names)


def compile_with(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="session")
def headers(artifacts):
    return artifacts.sdk().includes[0]


@pytest.fixture(scope="session")
def core_test(headers, tmp_path_factory):
    """The slicer's core on a fake port, for the host, with sanitizers."""
    program = tmp_path_factory.mktemp("core") / "core-test"
    compile_with(
        *("cc", "-std=gnu11", "-g", "-Wall", "-Wextra", "-Werror", "-o", program),
        *("-fsanitize=address,undefined", "-fno-sanitize-recover=all"),
        # ASan's shadow memory collides with the widest randomisation of a PIE's address.
        "-no-pie",
        *(f"-I{folder}" for folder in (paths.GUEST / "include", headers, TESTS / "core")),
        TESTS / "check.c",
        *(TESTS / "core").glob("*.c"),
        *(paths.GUEST / "slicer" / "core").glob("*.c"),
    )
    return program


@pytest.fixture(scope="session")
def slicer_test(artifacts, tmp_path_factory):
    """The `files` that put slicer-test into a guest."""
    program = tmp_path_factory.mktemp("guest") / "slicer-test"
    sources = ["-Werror", "check.c", *map(str, sorted(TESTS.glob("slicer/*.c")))]
    compiler.compile_program(artifacts.sdk(), sources, TESTS, program)
    return {"/bin/slicer-test": program}


@pytest.fixture
def guest(boot, slicer_test):
    """Like `boot`, with slicer-test on the PATH."""
    return lambda *args, files=None, **config: boot(
        *args, files=slicer_test | (files or {}), **config
    )


@pytest.fixture
def edited(tmp_path):
    """Loads the default manifest with some text replaced, and more added."""

    def edit(replacements=None, extra=""):
        text = manifest.load("e1000e").path.read_text()
        for old, new in (replacements or {}).items():
            assert old in text
            text = text.replace(old, new)
        path = tmp_path / "edited.toml"
        path.write_text(text + extra)
        return manifest.load(path)

    return edit


@pytest.fixture
def three_roles(edited):
    """TDT goes to "sender", through its alias, and "monitor" may read STATUS."""
    return edited(
        {'name = "TDT"': 'name = "TDT"\noffset = 0x438\nrole = "sender"'},
        '[[slice]]\nname = "STATUS"\nregion = "bar0"\noffset = 8\nsize = 4\n'
        'access = "ro"\nrole = "monitor"\n',
    ).accepting(manifest.Hazard.SHARED_QUEUE, reason="the stub must keep them apart itself")
