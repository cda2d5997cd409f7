# SPDX-License-Identifier: BSD-2-Clause
"""Gathers a command's results as they come, so that nothing later can lose a finding."""

import threading
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from capio import outputs, trace
from capio.errors import CapioError, InputError
from capio.machine import TRACE_FILE
from capio.manifest import Manifest
from capio.report import describing, digests, reading
from capio.report.activity import Activity
from capio.report.cases import Part
from capio.report.conclusion import conclude
from capio.report.folder import REPORT_FILES, RESULTS_FILE, UNFINISHED_FILE, Folder, claim
from capio.report.grades import Grade, grade
from capio.report.model import Document, Entry
from capio.report.shards import Shard
from capio.report.summary import Summary
from capio.results import Run
from capio.results.audit import AUDIT_FILE

KILLED = "it was killed, or is still going"
"""What the files say of a command until it ends."""


class Recorder:
    """The results for one folder. Set `header` once the build is known."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.header = Document(scenarios=[])
        self._entries: dict[str, Entry] = {}
        self._traces: dict[Path, Activity] = {}
        self._lock = threading.Lock()

    @property
    def has_finding(self) -> bool:
        return any(map(is_finding, self._entries.values()))

    @property
    def part(self) -> Part:
        """The results so far, in the order of the selection."""
        names = dict.fromkeys([*self.header.selected, *self._entries])
        entries = [self._entries[name] for name in names if name in self._entries]
        document = replace(self.header, finished=describing.now(), scenarios=entries)
        return Part(self.folder.path, document, traces=self._traces)

    def source(self, root: Path) -> Path:
        """What `Summary.unfinished` knows the command by, if its reports are in `root`."""
        return root

    def reports(self, root: Path) -> list[str]:
        """The reports that it writes there."""
        return list(REPORT_FILES)

    def last(self) -> Document:
        """The results that it would replace. Raises InputError if there are none."""
        if (part := reading.read(self.folder.path)).is_audit:
            raise InputError(f"{part.path} holds only an audit")
        return part.document

    @contextmanager
    def claim(self, logs: Collection[str], earlier: Collection[str]) -> Iterator[None]:
        """As `capio.report.claim`. The logs that the last results name are removed too."""
        with suppress(InputError):
            named = (entry.folder for entry in self.last().scenarios if entry.folder)
            earlier = [*earlier, *filter(_is_plain, named)]
        with claim(self.folder.path, logs, earlier):
            yield

    def mark(self, root: Path, unfinished: str) -> None:
        """Record why the command has not finished, or with "" that it has."""
        if unfinished:
            outputs.write(root / UNFINISHED_FILE, unfinished + "\n")
        else:
            outputs.remove(root / UNFINISHED_FILE)

    def add(self, run: Run, logs: str = "", replay: Sequence[str] = ()) -> None:
        """Take in a result, on any thread. A finding is saved at once, in case of a kill."""
        entry = describing.entry(run, logs, replay)
        if run.traced:
            with suppress(trace.TraceError):  # the report will say so
                path = self.folder.path / (logs or run.name) / TRACE_FILE
                entry = replace(entry, events=trace.read_header(path).events)
        with self._lock:
            self._entries[run.name] = entry
            if is_finding(entry):
                with suppress(CapioError):  # the last save will say so
                    self.save(KILLED)

    def save(self, unfinished: str = "") -> None:
        """Write results.json."""
        part = self.part
        summary = Summary(part.path, [part], {part.source: unfinished} if unfinished else {})
        content = msgspec.to_builtins(part.document)
        if not part.document.shard:
            del content["shard"], content["selected"], content["options"]
        if not part.document.driver:
            del content["driver"]
        if not part.is_audit:
            del content["audit"]
        scenarios = content.pop("scenarios")
        self.folder.finish(
            content | {"verdict": conclude(summary).to_json(), "scenarios": scenarios}
        )


def _is_plain(folder: str) -> bool:
    """Whether a name from a file stays within the results."""
    return all(outputs.component(part) == part for part in folder.split("/"))


def is_finding(entry: Entry) -> bool:
    return grade(entry.outcome, entry.control is not None) is Grade.FAIL


def protect_other_shard(recorder: Recorder, shard: Shard, manifests: Iterable[Manifest]) -> None:
    """A run replaces the results in its folder, but not another shard's finding on its policy."""
    try:
        last = recorder.last()
    except InputError:
        return
    if last.shard in (None, shard):
        return
    found = next(filter(is_finding, last.scenarios), None)
    what = f"shard {last.shard} in {recorder.folder.path}"
    what += f", in which {found.name} ended {found.outcome}" if found else ""
    advice = "give each shard an --out of its own"
    same = {policy.digest for policy in last.manifests} == set(map(digests.of_manifest, manifests))
    if found and same:
        name = AUDIT_FILE if last.audit else RESULTS_FILE
        raise InputError(f"this run would replace {what}: {advice}, or delete {name}")
    warnings.warn(f"this run replaces {what}: {advice}", stacklevel=1)


def protect_other_command(recorder: Recorder, command: str) -> None:
    """A command replaces its own last results, but not a finding that another has made."""
    try:
        last = recorder.last()
    except InputError:
        return
    for entry in filter(is_finding, [] if last.audit else last.scenarios):
        theirs = entry.replay[0] if entry.replay else "controls" if entry.control else "run"
        if theirs != command:
            raise InputError(
                f"{command} would replace the results of {theirs} in {recorder.folder.path}, in "
                f"which {entry.name} ended {entry.outcome}: give another --out, or delete "
                f"{RESULTS_FILE}"
            )
