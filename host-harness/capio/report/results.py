# SPDX-License-Identifier: BSD-2-Clause
"""results.json, and the exit status that goes with it."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec

import capio
from capio.build import Artifacts
from capio.machine import Emulator
from capio.manifest import Manifest
from capio.report import grades
from capio.scenarios import Outcome, Run
from capio.trace.events import encode_hex

FORMAT = 1


def exit_status(outcomes: Iterable[Outcome]) -> int:
    """That of a run of scenarios, none of them a control."""
    return grades.status(map(grades.grade, outcomes))


def document(
    runs: Sequence[Run],
    manifest: Manifest | None,
    artifacts: Artifacts,
    emulator: Emulator,
    folders: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """The content of results.json. A run's logs are under its name, or as `folders` says."""
    return {
        "format": FORMAT,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {
            "capio": capio.__version__,
            "emulator": emulator.version,
            **artifacts.versions,
        },
        "emulator": {
            "path": str(emulator.path),
            "log": "access-log" if emulator.has_access_log else "stock",
            "unavailable": list(emulator.unavailable),
        },
        "manifest": _named(manifest),
        "scenarios": [
            _entry(run, run.manifest or manifest, (folders or {}).get(run.name, run.name))
            for run in runs
        ],
    }


def _named(manifest: Manifest | None) -> dict[str, str] | None:
    return {"name": manifest.name, "path": str(manifest.path.absolute())} if manifest else None


def _entry(run: Run, manifest: Manifest | None, folder: str) -> dict[str, Any]:
    return {
        "name": run.name,
        "folder": folder,
        "manifest": _named(manifest),
        "outcome": run.verdict.outcome.value,
        "passed": run.verdict.outcome.passed,
        "reason": run.verdict.reason,
        "seconds": round(run.seconds, 3),
        "boot_seconds": None if run.boot_seconds is None else round(run.boot_seconds, 3),
        "control": msgspec.to_builtins(run.control),
        "evidence": msgspec.to_builtins(run.verdict.evidence, enc_hook=encode_hex),
    }
