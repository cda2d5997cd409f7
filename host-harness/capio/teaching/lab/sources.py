# SPDX-License-Identifier: BSD-2-Clause
"""The lab's files as people get them. A starter and its solution are one file of programs/."""

import re
from pathlib import Path

FOLDER = Path(__file__).parent

_ALTERNATIVES = re.compile(r"^#ifdef SOLUTION\n(.*?)(?:^#else\n(.*?))?^#endif\n", re.M | re.S)
# The licence line, and the markers for `make manual`.
_OURS = re.compile(r"^(// SPDX.*|<!--.*-->)\n", re.M)


def text(name: str) -> str:
    """A file of this folder, which is the user's from then on."""
    return _OURS.sub("", (FOLDER / name).read_text(encoding="utf-8"))


def starter(name: str) -> str:
    """A program with its bug."""
    return _ALTERNATIVES.sub(r"\2", text(f"programs/{name}.c"))


def solution(name: str) -> str:
    """The same program, mended."""
    return _ALTERNATIVES.sub(r"\1", text(f"programs/{name}.c"))
