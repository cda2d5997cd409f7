# SPDX-License-Identifier: BSD-2-Clause
"""The steps that a run has finished, kept so that the same run can go on after any interruption."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from capio import outputs
from capio.errors import TestbedError

_T = TypeVar("_T")


class Journal:
    """One file a step, which appears by a rename. The folder's name says whose steps they are."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._steps: set[Path] = set()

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
            self.folder.mkdir(parents=True, exist_ok=True)
            with outputs.drafting(self._path(step)) as file:
                file.write(msgspec.json.encode(result))
        except OSError as error:
            raise TestbedError(f"cannot write {self._path(step)}: {error.strerror}") from error

    def discard(self) -> None:
        """Remove the steps that this run has used, and the guests' logs, but no other file."""
        with suppress(OSError):  # the results are safe, and what is left is only litter
            for path in self._steps:
                path.unlink(missing_ok=True)
            for top, _, _ in os.walk(self.folder, topdown=False):
                outputs.sweep(Path(top))
                with suppress(OSError):
                    Path(top).rmdir()

    def __len__(self) -> int:
        return sum(path.name != outputs.LEDGER_FILE for path in self.folder.glob("[!.]*.json"))

    def _path(self, step: str) -> Path:
        self._steps.add(path := self.folder / f"{step}.json")
        return path
