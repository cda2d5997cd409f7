# SPDX-License-Identifier: BSD-2-Clause
"""The files that `capio shell --file` puts in the guest's /bin."""

import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from capio.build import compiler
from capio.build.executable import SOURCE_SUFFIXES, abi_of, as_command
from capio.build.sdk import Sdk
from capio.errors import InputError

_ROOM = 16 << 20


class Programs:
    """Scripts, executables and data, which are read at once, and sources, which need a build."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths: dict[str, Path] = {}
        """The host's file for each path in the guest."""
        self.contents: dict[str, bytes] = {}
        for path in paths:
            if (name := f"/bin/{path.stem if _is_source(path) else path.name}") in self.paths:
                raise InputError(f"{self.paths[name]} and {path} would both be the guest's {name}")
            self.paths[name] = path
        for name, path in self.paths.items():
            if not _is_source(path):
                self._read(name)

    @contextmanager
    def compiled(self, find_sdk: Callable[[], Sdk], options: Sequence[str] = ()) -> Iterator[None]:
        """Compile each source. The executables last for the block, so that gdb can read them."""
        with tempfile.TemporaryDirectory(prefix="capio-") as scratch:
            for name, path in self.paths.items():
                if _is_source(path):
                    output = self.paths[name] = Path(scratch, path.stem)
                    words = [*options, str(path.absolute())]
                    if said := compiler.compile_program(find_sdk(), words, Path(), output):
                        warnings.warn(said.rstrip(), compiler.CompilerWarning, stacklevel=1)
                    self._read(name)
            yield

    @property
    def purecap(self) -> dict[Path, bytes]:
        """The pure-capability executables among them, once they are compiled."""
        files = {self.paths[name]: data for name, data in self.contents.items()}
        return {path: data for path, data in files.items() if abi_of(data) == "purecap"}

    def _read(self, name: str) -> None:
        path, room = self.paths[name], _ROOM - sum(map(len, self.contents.values()))
        try:
            with path.open("rb") as file:
                data = file.read(room + 1)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        if len(data) > room:
            raise InputError(f"{path} does not fit: the guest has {_ROOM >> 20} MiB for all files")
        self.contents[name] = as_command(path, data, self.paths)


def _is_source(path: Path) -> bool:
    return path.suffix in SOURCE_SUFFIXES
