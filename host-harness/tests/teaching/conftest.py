# SPDX-License-Identifier: BSD-2-Clause

import os
import subprocess
import sys
from contextlib import ExitStack

import pexpect
import pytest

CAPIO = [sys.executable, "-m", "capio"]


@pytest.fixture
def capio(tmp_path):
    """Runs the command with no terminal, in the test's folder."""

    def run(*arguments, typed=""):
        return subprocess.run(
            [*CAPIO, *arguments],
            input=typed,
            capture_output=True,
            text=True,
            cwd=tmp_path,
            timeout=300,
        )

    return run


@pytest.fixture
def at_terminal(tmp_path):
    """Starts a command on a terminal of its own, in the test's folder."""

    def start(*arguments, program=CAPIO):
        # readline exports these to pytest-xdist's workers, and they override a terminal's size.
        sizeless = {k: v for k, v in os.environ.items() if k not in ("LINES", "COLUMNS")}
        child = pexpect.spawn(
            program[0],
            [*program[1:], *arguments],
            cwd=tmp_path,
            env=sizeless | {"TERM": "dumb", "NO_COLOR": "1"},
            dimensions=(50, 120),
            encoding="utf-8",
            timeout=120,
        )
        stack.callback(child.close)
        return child

    with ExitStack() as stack:
        yield start
