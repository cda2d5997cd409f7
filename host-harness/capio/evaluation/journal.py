# SPDX-License-Identifier: BSD-2-Clause
"""The steps that a run has finished, kept so that the same run can go on after any interruption."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from capio.build import files, inputs
from capio.errors import TestbedError

_T = TypeVar("_T")


class Journal:
    """One file a step, which appears by a rename. The folder's name says whose steps they are."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def find(self, step: str, kind: type[_T]) -> _T | None:
        """A step's result, or None if it is missing, or was damaged by a power cut."""
        try:
            return msgspec.json.decode(self._path(step).read_bytes(), type=kind)
        except (OSError, msgspec.DecodeError):
            return None

    def step(self, step: str, kind: type[_T], measure: Callable[[], _T]) -> _T:
        """A step's result, measured now unless an earlier run did."""
        if (found := self.find(step, kind)) is not None:
            return found
        result = measure()
        self.record(step, result)
        return result

    def record(self, step: str, result: object) -> None:
        try:
            files.write(self._path(step), inputs.File(msgspec.json.encode(result)))
        except OSError as error:
            raise TestbedError(f"cannot write {self._path(step)}: {error.strerror}") from error

    def __len__(self) -> int:
        return len(list(self.folder.glob("[!.]*.json")))

    def _path(self, step: str) -> Path:
        return self.folder / f"{step}.json"
