# SPDX-License-Identifier: BSD-2-Clause
"""Finds a warning of the guest's kernel, which runs on after one."""

import re
from pathlib import Path

from capio.machine.excerpt import tail
from capio.manifest.reading import printable

_LINES = 8
# WARN() may put a message of its own on the line before.
_WARNING = re.compile(r"(?<=\[ cut here \]-{12}\n)(?:.*\n)?WARNING: |^WARNING: CPU: ", re.MULTILINE)


def warning_in(console: Path) -> str | None:
    """A message that quotes the start of the first one in a console's log."""
    try:
        text = console.read_text(errors="replace")
    except FileNotFoundError:
        return None
    if not (found := _WARNING.search(text)):
        return None
    lines = text[found.start() :].split("\n", _LINES)[:_LINES]
    return tail("the guest's kernel warned", "\n".join(map(printable, lines)), _LINES).lstrip()
