# SPDX-License-Identifier: BSD-2-Clause
"""A sample of what `make csmith` runs by the thousand."""

import runpy

import pytest

from capio import paths

TOOL = runpy.run_path(str(paths.ROOT / "ci/csmith.py"))
SEEDS = range(1, 25)


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    return TOOL["programs"](tmp_path_factory.mktemp("csmith"), SEEDS)


def test_random_programs_give_the_stock_compilers_checksums(artifacts, toolchain, sources):
    assert len(sources) > len(SEEDS) * 2 // 3
    assert not list(TOOL["differences"](artifacts, toolchain.compiler, sources, TOOL["LEVELS"]))


def test_another_checksum_and_a_failed_compilation_are_differences(artifacts, toolchain, tmp_path):
    wrong, broken = tmp_path / "wrong.c", tmp_path / "broken.c"
    wrong.write_text('// checksum = 1\n#include <stdio.h>\nint main() { puts("checksum = 2"); }\n')
    broken.write_text("// checksum = 1\nint main(\n")
    first, second = TOOL["differences"](artifacts, toolchain.compiler, [wrong, broken], ["O2"])
    assert "expected checksum = 1" in first
    assert "checksum = 2" in first
    assert "cannot compile" in second
