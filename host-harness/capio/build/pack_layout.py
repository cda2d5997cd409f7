# SPDX-License-Identifier: BSD-2-Clause
"""Refuses a pack with code that would be passed over in silence, or built from outside it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from capio.build.inputs import Files
from capio.errors import InputError
from capio.manifest.reading import printable

# What marks a file as a part of a pack, and where that part is taken from.
_PARTS = (
    (".c", rb"^module_capio_pci_stub\(", "a stub", ["stub/*.c"]),
    (".c", rb"^(ATTACK|FORGERY)\(", "an attack", ["attacks/*.c"]),
    (".c", rb'#\s*include\s*"qemu/osdep\.h"', "a model", ["model/*.c"]),
    (".c", rb"^\w[^;(]*\bcapio_nic_open\([^;]*\{", "a network driver", ["driver/*.c"]),
    (".py", rb"^SCENARIOS\b", "scenarios", ["scenarios.py", "scenarios/*.py", "attacks/*.py"]),
)
_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)', re.MULTILINE)


def check_places(folder: Path) -> None:
    """A stub in stubs/ would leave the generic one to be tested, and to pass."""
    has_rules = (folder / "build.mk").exists()
    for name in (one for one in _sources(folder) if not (has_rules and one.suffix == ".c")):
        for suffix, mark, part, homes in _PARTS:
            if name.suffix != suffix or any(_is_at(name, home) for home in homes):
                continue
            if re.search(mark, (folder / name).read_bytes(), re.MULTILINE):
                cause = f"it holds {part}, but only {' or '.join(homes)} of a pack is used for that"
                raise InputError(
                    printable(f"{folder / name}: {cause}; move it, or put it in tests/")
                )
    for program in sorted(folder.glob("apps/[!.]*")):
        if program.suffix == ".c" or (program.is_dir() and not (program / "main.c").exists()):
            raise InputError(printable(f"{program}: a pack's program is apps/NAME/main.c"))


def check_includes(folder: Path, sources: Files) -> None:
    """The cache knows only the files in `sources`, so a change to any other would go unbuilt."""
    for name, file in sources.items():
        for match in _INCLUDE.finditer(file.data):
            wanted = os.fsdecode(match[1])
            if os.path.normpath(PurePosixPath(name).parent / wanted).startswith(("/", "../")):
                line = file.data.count(b"\n", 0, match.start()) + 1
                cause = f"{wanted} is outside {folder}; copy it in, or link to it from there"
                raise InputError(printable(f"{folder / name}:{line}: {cause}"))


def _is_at(name: PurePosixPath, home: str) -> bool:
    return name.match(home) and len(name.parts) == len(PurePosixPath(home).parts)


def _sources(folder: Path) -> Iterator[PurePosixPath]:
    for top, folders, names in os.walk(folder):
        folders[:] = sorted(one for one in folders if one != "tests" and one[0] != ".")
        within = PurePosixPath(Path(top).relative_to(folder))
        yield from (within / name for name in sorted(names) if name[0] != ".")
