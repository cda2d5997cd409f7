# SPDX-License-Identifier: BSD-2-Clause
"""Reads results folders back. They may be old, damaged or from another machine."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from capio.errors import InputError
from capio.report.folder import RESULTS_FILE, UNFINISHED_FILE
from capio.report.results import FORMAT
from capio.report.shards import Shard
from capio.scenarios import Control, Outcome


class Named(Struct, frozen=True):
    """A manifest."""

    name: str


class Entry(Struct, frozen=True):
    """One of `scenarios`. Its `passed` is not read, since the outcome decides that."""

    name: str
    outcome: Outcome
    reason: str = ""
    seconds: Annotated[float, Meta(ge=0)] = 0
    manifest: Named | None = None
    control: Control | None = None
    evidence: Any = None
    folder: str | None = None


class Document(Struct, frozen=True):
    """results.json."""

    scenarios: list[Entry]
    versions: dict[str, str] = {}
    manifest: Named | None = None
    finished: str | None = None
    shard: Shard | None = None
    selected: tuple[str, ...] = ()


@dataclass(frozen=True)
class Part:
    """One run's results."""

    path: Path
    document: Document


def read(folder: Path) -> Part:
    """The results in a folder. Raises InputError unless they are capio's, and whole."""
    path = folder / RESULTS_FILE
    try:
        found = json.loads(path.read_bytes())
        if not isinstance(found, dict) or "format" not in found:
            raise ValueError("it names no format")
        if found["format"] != FORMAT:
            raise InputError(f"{path} has format {found['format']}; this capio reads {FORMAT}")
        return Part(folder, msgspec.convert(found, Document))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is not capio's: {error}") from error


def find(root: Path) -> tuple[list[Part], dict[Path, str]]:
    """The finished runs in and below a folder, and why each other run there did not finish."""
    parts, unfinished = [], {}
    try:
        for folder, names in _walk(root):
            if RESULTS_FILE in names:
                parts.append(read(folder))
            if UNFINISHED_FILE in names:
                unfinished[folder] = (folder / UNFINISHED_FILE).read_text(errors="replace").strip()
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
    if not parts and not unfinished:
        raise InputError(f"there is no {RESULTS_FILE} in or below {root}: `capio run` writes one")
    return parts, unfinished


def _walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    def fail(error: OSError) -> None:
        raise error  # a folder that is passed over might hold a breach

    seen = set()
    for top, folders, names in os.walk(root, onerror=fail, followlinks=True):
        real = Path(top).resolve()
        folders[:] = sorted(name for name in folders if real not in seen and name[0] != ".")
        if real not in seen:
            seen.add(real)
            yield Path(top), names
