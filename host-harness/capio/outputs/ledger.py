# SPDX-License-Identifier: BSD-2-Clause
"""The list of what capio wrote in one folder, with a fingerprint of each file.

It is not hidden, since CI servers leave hidden files out of artifacts, and it holds no time or
inode, which a copy would change.
"""

import hashlib
import json
import os
import stat
from contextlib import suppress
from pathlib import Path

from capio.errors import InputError
from capio.outputs import signatures
from capio.outputs.atomic import drafting

LEDGER_FILE = "capio-files.json"
_FORMAT = 1
_KEY = "written_by_capio"
_SOCKET = "gdb.socket"
_MAX_BYTES = 16 << 20


class ForeignFileError(InputError):
    """Going on would change or delete a file that capio did not write."""

    def __init__(self, path: Path, why: str = "is not capio's") -> None:
        super().__init__(f"{path} {why}, so it was left alone: move it, or write elsewhere")


def fingerprint(path: Path) -> str:
    """The size, and a digest of all the content."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        return f"{file.tell()}:{digest[:32]}"


class Ledger:
    """A folder that has none starts with the files that their signatures show to be capio's."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / LEDGER_FILE
        self.files: dict[str, list[str]] = {}
        """The contents that each file may have. With none, it is still being written."""
        if os.path.lexists(self._path):
            self.files = self._read()
        elif folder.is_dir():
            names = signatures.recognised(folder)
            self.files = {name: [fingerprint(folder / name)] for name in names}

    def objection(self, path: Path) -> ForeignFileError | None:
        """Why what is at `path` must be left alone, unless it is capio's or there is nothing."""
        try:
            status = path.lstat()
        except FileNotFoundError:
            return None
        if stat.S_ISSOCK(status.st_mode) and path.name == _SOCKET:  # of a killed emulator
            return None
        if not stat.S_ISREG(status.st_mode) or not os.access(path, os.R_OK):
            return ForeignFileError(path)
        if known := self.files.get(path.name):
            same_size = any(one.startswith(f"{status.st_size}:") for one in known)
            if same_size and fingerprint(path) in known:
                return None
            return ForeignFileError(path, "has changed since capio wrote it")
        if signatures.is_proven(path):
            return None
        if path.name in self.files and signatures.is_plausible(path) is not False:
            return None
        return ForeignFileError(path)

    def save(self) -> None:
        """Write it, or remove it if it lists nothing."""
        if not self.files:
            self._path.unlink(missing_ok=True)
            return
        text = json.dumps({"format": _FORMAT, _KEY: dict(sorted(self.files.items()))}, indent=1)
        with drafting(self._path) as stream:
            stream.write(f"{text}\n".encode())

    def _read(self) -> dict[str, list[str]]:
        status = self._path.lstat()
        if stat.S_ISREG(status.st_mode) and status.st_size < _MAX_BYTES:
            with suppress(ValueError, RecursionError, TypeError, KeyError, AttributeError):
                found = json.loads(self._path.read_bytes())
                if found["format"] == _FORMAT:
                    return {name: list(map(str, known)) for name, known in found[_KEY].items()}
        raise ForeignFileError(self._path, "is damaged, or is not capio's")
