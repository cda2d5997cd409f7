# SPDX-License-Identifier: BSD-2-Clause
"""Builds the C halves of these tests, which are in guest/tests."""

import re
import subprocess
from functools import cache

import pytest

from capio import manifest, paths
from capio.build import compiler

TESTS = paths.GUEST / "tests"
# Root's ways round the slicer take system calls that a pure-capability process lacks.
LEFT_OUT = {"hybrid": "pointers.c", "purecap": "root.c"}


def sources(abi):
    return sorted(path for path in TESTS.glob("slicer/*.c") if path.name != LEFT_OUT[abi])


def pytest_generate_tests(metafunc):
    """Run a test that takes one of these arguments once for each TEST() in its C files."""
    files = {
        "core_case": sorted(TESTS.glob("core/*.c")),
        "guest_case": sources("hybrid"),
        "pointer_case": [TESTS / "slicer/pointers.c"],
    }
    for argument in files.keys() & metafunc.fixturenames:
        source = "".join(path.read_text() for path in files[argument])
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
    """Gives the `files` that put slicer-test, compiled for an ABI, into a guest."""

    @cache
    def files(abi):
        program = tmp_path_factory.mktemp("guest") / "slicer-test"
        arguments = ["-Werror", "check.c", *map(str, sources(abi))]
        compiler.compile_program(artifacts.sdk(abi=abi), arguments, TESTS, program)
        return {"/bin/slicer-test": program}

    return files


@pytest.fixture
def guest(boot, slicer_test):
    """Like `boot`, with slicer-test on the PATH."""
    return lambda *args, files=None, abi="hybrid", **config: boot(
        *args, files=slicer_test(abi) | (files or {}), abi=abi, **config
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
