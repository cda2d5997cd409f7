# SPDX-License-Identifier: BSD-2-Clause
"""The function and source line behind a program counter, from a program's debug information."""

import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from capio.build.inputs import CROSS_COMPILE

MOST_CALLERS = 16

_ADDR2LINE = f"{CROSS_COMPILE}addr2line"
_INSTRUCTION = 4
# The C library's names for the code that a signal handler returns to.
_RESTORERS = ("__restore", "__restore_rt")
_PLACE = re.compile(r"(.+):([1-9]\d*)(?: \(discriminator \d+\))?")


@dataclass(frozen=True)
class Frame:
    """A function, and the place in it if the program has debug information."""

    function: str
    file: Path | None = None
    line: int | None = None

    def source(self) -> str | None:
        """The line's text, if its file is at hand."""
        if self.file is None or self.line is None or not self.file.is_file():
            return None
        try:
            return self.file.read_bytes().split(b"\n")[self.line - 1].decode(errors="replace")
        except (OSError, IndexError):
            return None


SIGNAL = Frame("(called for a signal)")
MORE = Frame("(and more callers)")
MARKS = (SIGNAL, MORE)
"""What ends a stack that is not followed to its start."""


def locate(
    program: Path, pc: int, lr: int | None = None, callers: Sequence[int] = ()
) -> list[Frame]:
    """The function at `pc`, then those that it was inlined into, then its callers up to main().

    `callers` are the return addresses in the frame records, and `lr` tells of a leaf's caller.
    One of MARKS ends the list at a signal handler, or after MOST_CALLERS.
    The list is empty for an address that no symbol covers, and without the cross binutils.
    """
    frames = _frames(program, pc)
    linked = _caller(program, lr) if lr and lr not in callers[:1] else []
    # Once a function has made a call of its own, the link register points back into it.
    is_leaf = linked and (linked[-1].function != frames[-1].function if frames else callers)
    for depth, address in enumerate([lr, *callers] if lr and is_leaf else callers):
        if frames and (frames[-1].function == "main" or frames[-1] in MARKS):
            break
        frames += _caller(program, address) if depth < MOST_CALLERS else [MORE]
    return frames


def _caller(program: Path, link: int) -> list[Frame]:
    """No call precedes a handler's return address, and the record after it is the kernel's."""
    if any(frame.function in _RESTORERS for frame in _frames(program, link & ~1)):
        return [SIGNAL]
    return _frames(program, link - _INSTRUCTION)


def _frames(program: Path, address: int) -> list[Frame]:
    command = [_ADDR2LINE, "--functions", "--inlines", f"--exe={program}", hex(address)]
    try:
        answer = subprocess.run(command, capture_output=True, text=True, errors="surrogateescape")
    except OSError:
        return []
    lines = answer.stdout.splitlines()
    frames = []
    for function, where in zip(lines[::2], lines[1::2], strict=False):
        if place := _PLACE.fullmatch(where):
            frames.append(Frame(function, Path(place[1]), int(place[2])))
        elif function != "??":
            frames.append(Frame(function))
    return frames
