# SPDX-License-Identifier: BSD-2-Clause
"""Gathers a command's results as they come, so that nothing later can lose a finding."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from capio import trace
from capio.errors import CapioError, InputError
from capio.machine import TRACE_FILE
from capio.manifest import Manifest
from capio.report import digests, reading, results
from capio.report.activity import Activity
from capio.report.cases import Part
from capio.report.conclusion import conclude
from capio.report.folder import RESULTS_FILE, Folder
from capio.report.grades import Grade, grade
from capio.report.model import Document, Entry
from capio.report.shards import Shard
from capio.report.summary import Summary
from capio.scenarios import Run

KILLED = "it was killed, or is still going"
"""What the files say of a command until it ends."""


class Recorder:
    """The results for one folder. Set `header` once the build is known."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.header = Document(scenarios=[])
        self._entries: dict[str, Entry] = {}
        self._traces: dict[Path, Activity] = {}

    @property
    def has_finding(self) -> bool:
        return any(map(is_finding, self._entries.values()))

    @property
    def part(self) -> Part:
        """The results so far."""
        entries = list(self._entries.values())
        document = replace(self.header, finished=results.now(), scenarios=entries)
        return Part(self.folder.path, document, traces=self._traces)

    def add(self, run: Run, logs: str = "", replay: Sequence[str] = ()) -> None:
        """Take in a result. A finding goes to the disk at once, in case the process is killed."""
        if run.name not in self._entries:
            entry = results.entry(run, logs, replay)
            with suppress(trace.TraceError):  # the report will say so
                path = self.folder.path / (logs or run.name) / TRACE_FILE
                entry = (
                    replace(entry, events=trace.read_header(path).events) if run.traced else entry
                )
            self._entries[run.name] = entry
            if is_finding(entry):
                with suppress(CapioError):  # the last save will say so
                    self.save(KILLED)

    def save(self, unfinished: str = "") -> None:
        """Write results.json."""
        part = self.part
        summary = Summary(part.path, [part], {part.path: unfinished} if unfinished else {})
        content = msgspec.to_builtins(part.document)
        if not part.document.shard:
            del content["shard"], content["selected"]
        scenarios = content.pop("scenarios")
        self.folder.finish(
            content | {"verdict": conclude(summary).to_json(), "scenarios": scenarios}
        )


def is_finding(entry: Entry) -> bool:
    return grade(entry.outcome, entry.control is not None) is Grade.FAIL


def protect_other_shard(path: Path, shard: Shard, manifests: Iterable[Manifest]) -> None:
    """A run replaces the results in its folder, but not another shard's finding on its policy."""
    try:
        last = reading.read(path).document
    except InputError:
        return
    if last.shard in (None, shard):
        return
    found = next(filter(is_finding, last.scenarios), None)
    what = f"shard {last.shard} in {path}"
    what += f", in which {found.name} ended {found.outcome}" if found else ""
    advice = "give each shard an --out of its own"
    same = {policy.digest for policy in last.manifests} == set(map(digests.of_manifest, manifests))
    if found and same:
        raise InputError(f"this run would replace {what}: {advice}, or delete {RESULTS_FILE}")
    warnings.warn(f"this run replaces {what}: {advice}", stacklevel=1)
