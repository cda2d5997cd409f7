# SPDX-License-Identifier: BSD-2-Clause
"""Builds guest/tests/audit."""

import pytest

from capio import paths
from capio.build import compiler


@pytest.fixture(scope="session")
def files(artifacts, tmp_path_factory):
    program = tmp_path_factory.mktemp("guest") / "audit-hide"
    compiler.compile_program(
        artifacts.sdk(), ["-Werror", "hide.c"], paths.GUEST / "tests/audit", program
    )
    return {"/bin/audit-hide": program}
