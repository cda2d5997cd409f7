# SPDX-License-Identifier: BSD-2-Clause

import re
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).with_name("programs")


class Transcript:
    """All that the shell showed, and by its index what each command of gdb's first stop did."""

    def __init__(self, done):
        self.text, self.status = done.stdout, done.returncode
        self._answers = re.split(r"@command\n", self.text)[1:]

    def __getitem__(self, index):
        return self._answers[index]

    def __repr__(self):
        return self.text


@pytest.fixture
def debug(artifacts):
    """Runs `capio shell` with options, and real gdb with commands."""

    def run(options, *commands):
        marked = [f"--ex={one}" for command in commands for one in (r"echo @command\n", command)]
        argv = [sys.executable, "-m", "capio", "shell", *options, *marked]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return Transcript(subprocess.run(argv, cwd=PROGRAMS, text=True, timeout=120, **streams))

    return run


@pytest.fixture
def place():
    """FILE:LINE of the line of a program that ends with a comment."""

    def find(comment, name="steps.c"):
        lines = (PROGRAMS / name).read_text().split("\n")
        [number] = [n for n, line in enumerate(lines, 1) if line.endswith(f"/* {comment} */")]
        return f"{name}:{number}"

    return find
