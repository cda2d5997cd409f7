# SPDX-License-Identifier: BSD-2-Clause
"""The short way through `capio cc -mabi=purecap`, which make and configure run hundreds of times.

The long way imports the harness and digests every source, to find the toolchain and the headers. It
leaves what it found in the cache, with a stamp of the sources' sizes and dates. For as long as that
holds, this module starts the compiler by itself. So it must import next to nothing.
"""

import hashlib
import json
import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from capio import paths

PURECAP_FLAG = "-mabi=purecap"
SOCKETS_FLAG = "-lcapio-sockets"
TOOLCHAIN_VARIABLE = "CAPIO_TOOLCHAIN"
TOOLCHAIN_FILES = ("bin/morello-cc", "lib/libc.a")
COMPONENT = "guest-purecap"

_NO_LINK = {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"}
_GNU_SOURCE = "-D_GNU_SOURCE"
_OWN_OPTIONS = ("--handler", "--manifest", "--help")


class Command:
    """A compiler with the flags that go before the user's, and those that follow in a link."""

    def __init__(self, start: list[str], socket_layer: list[str], libraries: list[str]) -> None:
        self.start, self.socket_layer, self.libraries = start, socket_layer, libraries

    def line(self, arguments: Sequence[str]) -> list[str]:
        start = self.start
        if any(word.startswith(_GNU_SOURCE) for word in arguments):  # or it would be redefined
            start = [word for word in start if not word.startswith(_GNU_SOURCE)]
        own = [word for word in arguments if word != SOCKETS_FLAG]
        layer = self.socket_layer if SOCKETS_FLAG in arguments else []
        return [*start, *own, *(layer + self.libraries if links(own) else ())]


def links(arguments: Sequence[str]) -> bool:
    """A compiler takes a library for an input, so with ours `-v` alone would try to link."""
    has_input = any(word == "-" or not word.startswith("-") for word in arguments)
    return has_input and _NO_LINK.isdisjoint(arguments)


def become(command: Sequence[str]) -> None:
    """Replace this process. It returns only by raising OSError."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it
    os.execv(command[0], list(command))


def attempt(arguments: Sequence[str]) -> None:
    """Become the compiler, or return if these arguments of `capio cc` need the long way."""
    if PURECAP_FLAG not in arguments or any(word.startswith(_OWN_OPTIONS) for word in arguments):
        return
    with suppress(OSError, ValueError):
        known, start, socket_layer, libraries = json.loads(memo().read_bytes())
        folders = (word.removeprefix("-L") for word in start + libraries)
        # The cache may have pruned a product.
        if known == stamp() and all(Path(name).exists() for name in folders if name[0] == "/"):
            become(Command(start, socket_layer, libraries).line(arguments))


def stamp() -> str:
    """Changes with anything that could make the long way find another command."""
    watched = [paths.TOOLCHAIN, paths.GUEST, paths.DEVICES, Path(__file__).parent]
    watched += map(Path, filter(None, os.environ.get("CAPIO_DEVICES", "").split(os.pathsep)))
    files = [paths.cache_dir() / "bundle/products"]
    if prefix := os.environ.get(TOOLCHAIN_VARIABLE):
        files += (Path(prefix, name) for name in TOOLCHAIN_FILES)
    trees = [list(_tree(str(folder.expanduser().absolute()))) for folder in watched]
    others = [_state(str(file.expanduser().absolute())) for file in files]
    return hashlib.sha256(repr((trees, others)).encode()).hexdigest()


def _tree(folder: str) -> Iterator[object]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir():
                yield _state(entry.path)
            elif entry.name != "__pycache__" and entry.name[0] != ".":
                yield from _tree(entry.path)


def _state(path: str) -> object:
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each file would double the time)
    except OSError:
        return path
    return path, status.st_size, status.st_ctime_ns


def memo() -> Path:
    """It has a stamp and the three parts of a command, as `build.compiler.remember` wrote them."""
    return paths.cache_dir() / COMPONENT / "work/command.json"
