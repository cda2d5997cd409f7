# SPDX-License-Identifier: BSD-2-Clause
"""Reads results folders back. They may be old, damaged or from another machine."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from capio import documents, outputs
from capio.errors import InputError
from capio.report import audits
from capio.report.cases import Part
from capio.report.folder import RESULTS_FILE, UNFINISHED_FILE
from capio.report.model import FORMAT, Document
from capio.report.summary import Summary
from capio.results.audit import AUDIT_FILE, LOG_FOLDER

_HEAD_BYTES = 1024


def read(folder: Path) -> Part:
    """The results in a folder. Raises InputError unless they are capio's, and whole."""
    return Part(folder, documents.read(folder / RESULTS_FILE, Document, FORMAT))


def find(root: Path) -> Summary:
    """All the results and audits in and below a folder. Raises InputError if there are none."""
    found = _gather(root, _walk(root))
    if not (found.parts or found.unfinished or found.unreadable):
        raise InputError(
            f"there is no {RESULTS_FILE} or {AUDIT_FILE} in or below {root}: "
            "`capio run` and `capio audit` write them"
        )
    return found


def with_neighbour(summary: Summary, source: Path) -> Summary:
    """With the audit that shares a run's folder, or the run that shares an audit's.

    `source` is that of the command which `summary` is about.
    """
    root = summary.root
    theirs = [AUDIT_FILE] if source == root else [RESULTS_FILE, UNFINISHED_FILE]
    found = _gather(root, [(root, [name for name in theirs if outputs.is_ours(root / name)])])
    return replace(
        summary,
        parts=[*summary.parts, *(part for part in found.parts if part.source != source)],
        unfinished={
            **{path: why for path, why in found.unfinished.items() if path != source},
            **summary.unfinished,
        },
        unreadable=found.unreadable,
    )


def _gather(root: Path, folders: Iterable[tuple[Path, list[str]]]) -> Summary:
    parts, unfinished, unreadable = [], dict[Path, str](), []
    try:
        for folder, names in folders:
            if RESULTS_FILE in names:
                try:
                    if not ((part := read(folder)).is_audit and AUDIT_FILE in names):
                        parts.append(part)
                except InputError as error:
                    unreadable.append(str(error))
            unfinished |= _lost(folder)
            if UNFINISHED_FILE in names:
                unfinished[folder] = (folder / UNFINISHED_FILE).read_text(errors="replace").strip()
            if AUDIT_FILE in names and _is_our_audit(folder):
                try:
                    audit = audits.read(folder / AUDIT_FILE)
                except InputError as error:
                    unreadable.append(str(error))
                    continue
                parts.append(audits.as_part(folder, audit))
                if why := audit.why_unfinished:
                    unfinished[folder / AUDIT_FILE] = why
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
    return Summary(root, parts, unfinished, unreadable, merged=True)


def _lost(folder: Path) -> dict[Path, str]:
    """A verdict that capio wrote here, and that is gone, may have been a finding."""
    listed = outputs.listed(folder)
    audited = (folder / LOG_FOLDER).is_dir()
    sources = {RESULTS_FILE: folder} | ({AUDIT_FILE: folder / AUDIT_FILE} if audited else {})
    return {
        source: f"its {name} is missing. Run it again, or delete its logs and {outputs.LEDGER_FILE}"
        for name, source in sources.items()
        if name in listed and not os.path.lexists(folder / name)
    }


def _is_our_audit(folder: Path) -> bool:
    """Other tools write an audit.json too. The logs tell ours even when it is cut to nothing."""
    with (folder / AUDIT_FILE).open("rb") as file:
        return b'"capio"' in file.read(_HEAD_BYTES) or any((folder / LOG_FOLDER).glob("*"))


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
