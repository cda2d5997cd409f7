# SPDX-License-Identifier: BSD-2-Clause
"""The function and source line behind a program counter, from a program's debug information."""

import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from capio.build.inputs import CROSS_COMPILE

_ADDR2LINE = f"{CROSS_COMPILE}addr2line"
_INSTRUCTION = 4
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


def locate(
    program: Path, pc: int, lr: int | None = None, callers: Sequence[int] = ()
) -> list[Frame]:
    """The function at `pc`, then those that it was inlined into, then its callers up to main().

    `callers` are the return addresses in the frame records, and `lr` tells of a leaf's caller.
    The list is empty for an address that no symbol covers, and without the cross binutils.
    """
    frames = _frames(program, pc)
    linked = _frames(program, lr - _INSTRUCTION) if lr and lr not in callers[:1] else []
    # Once a function has made a call of its own, the link register points back into it.
    if linked and (linked[-1].function != frames[-1].function if frames else callers):
        frames += linked
    for address in callers:
        if frames and frames[-1].function == "main":
            break
        frames += _frames(program, address - _INSTRUCTION)
    return frames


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
