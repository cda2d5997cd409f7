# SPDX-License-Identifier: BSD-2-Clause
"""The headers and flags of one build of QEMU, packed for compiling device models against it."""

import io
import json
import shlex
import tarfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

ARCHIVE = "model-headers.tar.xz"
"""It lies beside the emulator's executable."""
FLAGS = "flags"
"""In the archive: a response file for gcc, whose paths are relative to the archive's top."""

_EXAMPLE = "hw/pci/pci.c"
"""Models are compiled as this file was."""
_IN_SOURCE = ("include/**/*.h*", "host/include/**/*.h*", "hw/net/net_?x_pkt.h")
_GENERATED = ("config-*.h", "qapi/qapi-builtin-*.h", "qapi/qapi-types-*.h", "qapi/*-run-state.h")
# A bundle brings its own GLib, so it brings the headers too.
_IN_GLIB = ("*.h", "glib/**/*.h", "gmodule/*.h")
_INCLUDE_OPTIONS = ("-iquote", "-isystem")
_DROPPED = ("-Werror", "-fPIE", "-fdiagnostics-color=auto")


def pack(src: Path, obj: Path, archive: Path) -> None:
    """Write the archive from a built tree. The same tree always gives the same bytes."""
    commands = json.loads((obj / "compile_commands.json").read_bytes())
    [command] = (entry["command"] for entry in commands if entry["file"].endswith(_EXAMPLE))
    words = shlex.split(command)

    files = {**_gather("src", src, _IN_SOURCE), **_gather("obj", obj, _GENERATED)}
    for word in words:
        if word.startswith("-I") and word.endswith(("/glib-2.0", "/glib-2.0/include")):
            files |= _gather("glib", Path(word[2:]), _IN_GLIB)
    files[FLAGS] = "\n".join(
        ["-isystem", "glib", "-iquote", "obj", *_flags(words, src.resolve())]
    ).encode()

    with tarfile.open(archive, "w:xz", preset=3) as tar:
        for name, data in sorted(files.items()):
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))


def _gather(folder: str, root: Path, patterns: tuple[str, ...]) -> dict[str, bytes]:
    found = (path for pattern in patterns for path in root.glob(pattern))
    return {f"{folder}/{path.relative_to(root)}": path.read_bytes() for path in found}


def _flags(words: list[str], src: Path) -> Iterator[str]:
    for before, word in pairwise(words):
        if before in _INCLUDE_OPTIONS and Path(word).is_relative_to(src):
            yield from (before, str("src" / Path(word).relative_to(src)))
        elif (
            word.startswith(("-D", "-U", "-O", "-W", "-f", "-m", "-std=")) and word not in _DROPPED
        ):
            yield word
