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
from msgspec.structs import replace

from capio.errors import InputError
from capio.report.folder import RESULTS_FILE, UNFINISHED_FILE
from capio.report.results import FORMAT
from capio.report.shards import Shard
from capio.scenarios import Control, Outcome

# What `capio demo` ran while results had no `finished`, by folder and manifest. It cannot change.
_DEMO_ATTACKS = frozenset(
    f"attack/{name}"
    for name in (
        "ctrl-to-ims",
        "write-status",
        "integer-pointer",
        "descriptor-address",
        "forge-slice",
    )
)
_SLICED, _PAGED = "e1000e", "e1000e-page"
_UNDATED_DEMO = {_SLICED: _DEMO_ATTACKS | {"inspect/slices", "echo/raw"}, _PAGED: _DEMO_ATTACKS}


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
    document = _load(folder)
    if document.finished is None:
        control = Control(_PAGED) if _holds_demo_controls(folder) else None
        entries = [_completed(entry, control) for entry in document.scenarios]
        document = replace(document, scenarios=entries)
    return Part(folder, document)


def _completed(entry: Entry, control: Control | None) -> Entry:
    """Undated results do not mark the demo's controls, nor name a stress's or soak's folders."""
    kind, _, part = entry.name.partition("/")
    folder = part if kind in ("stress", "soak") else None
    return replace(entry, control=entry.control or control, folder=entry.folder or folder)


def _holds_demo_controls(folder: Path) -> bool:
    """Both halves must be just as the demo left them, or a real breach could pass for a control."""

    def is_half(name: str) -> bool:
        document = _load(real.parent / name)
        ran = sorted(entry.name for entry in document.scenarios)
        found = document.finished, document.manifest, ran
        return found == (None, Named(name), sorted(_UNDATED_DEMO[name]))

    real = folder.resolve()
    try:
        return real.name == _PAGED and all(map(is_half, _UNDATED_DEMO))
    except InputError:
        return False


def _load(folder: Path) -> Document:
    path = folder / RESULTS_FILE
    try:
        found = json.loads(path.read_bytes())
        if not isinstance(found, dict) or "format" not in found:
            raise ValueError("it names no format")
        if found["format"] != FORMAT:
            raise InputError(f"{path} has format {found['format']}; this capio reads {FORMAT}")
        return msgspec.convert(found, Document)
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
