# SPDX-License-Identifier: BSD-2-Clause
"""Quotes a guest's or an emulator's words in an error, which stays short however many they are."""

import os
import re
from pathlib import Path

_LINE_CHARACTERS = 240
_EXCERPT_CHARACTERS = 4000
_END_BYTES = 64 * 1024


def excerpt(text: str, most: int = _EXCERPT_CHARACTERS) -> str:
    """All of a short text, and the start and the end of a long one."""
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]} [... {len(text) - 2 * half:,} more characters ...] {text[-half:]}"


def tail(title: str, text: str, lines: int = 8) -> str:
    """A newline, the title, and the last lines of `text`, indented. Nothing if it has none."""
    last = [line for line in text[-_END_BYTES:].splitlines() if line.strip()][-lines:]
    quoted = "".join(f"\n  {excerpt(line, _LINE_CHARACTERS)}" for line in last)
    return f"\n{title}:{quoted}" if last else ""


def file_tail(title: str, path: Path, only: str = "") -> str:
    """The `tail` of a file, or of its lines in which the pattern `only` is found."""
    try:
        with path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _END_BYTES))
            lines = file.read(_END_BYTES).decode(errors="replace").splitlines()
            return tail(title, "\n".join(line for line in lines if re.search(only, line)))
    except OSError as error:
        return f"\n{path.name} cannot be read: {error.strerror}"
