# SPDX-License-Identifier: BSD-2-Clause
"""One scenario's result, together with the logs that back it."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from capio import machine
from capio import manifest as manifests
from capio.manifest import Manifest, loader, maps
from capio.manifest.reading import read_text
from capio.report import describing, grades
from capio.report.activity import Activity, activity
from capio.report.folder import MANIFEST_FILE
from capio.report.grades import Grade
from capio.report.model import Document, Entry, Named, Policy
from capio.results import Outcome
from capio.results.audit import AUDIT_FILE, Role
from capio.trace.maps import KEPT_MAP

# With QEMU-CHERI these keep no log, which results without `traced` do not record.
_MAY_LACK_A_TRACE = ("soak/", "echo/kernel-")


@dataclass(frozen=True, eq=False)
class Part:
    """The results of one command, in the folder `path`."""

    path: Path
    document: Document
    dma_hazards: tuple[str, ...] | None = None
    """What an audit cannot see, and its manifest leaves open. None if that is not recorded."""
    traces: dict[Path, Activity] = field(default_factory=dict)
    """Those that have been read, so that none is read twice."""
    roles: dict[str, Role] = field(default_factory=dict)
    """An audit's, by the name of each one's scenario."""

    @property
    def is_audit(self) -> bool:
        return self.document.audit

    @property
    def source(self) -> Path:
        """What `Summary.unfinished` knows its command by."""
        return self.path / AUDIT_FILE if self.is_audit else self.path


@dataclass(frozen=True, eq=False)
class Case:
    """One run of one scenario, or the audit of one role."""

    number: int
    entry: Entry
    part: Part

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def is_control(self) -> bool:
        return self.entry.control is not None

    @cached_property
    def outcome(self) -> Outcome:
        """A finding stands whatever failed after it. A pass needs a whole trace."""
        passed = grades.grade(self.entry.outcome, self.is_control) is Grade.PASS
        return Outcome.ERROR if passed and self.problem else self.entry.outcome

    @property
    def grade(self) -> Grade:
        return grades.grade(self.outcome, self.is_control)

    @property
    def problem(self) -> str:
        """How the testbed failed, apart from the outcome."""
        return self.entry.failure or self.seen.problem

    @property
    def reason(self) -> str:
        entry = self.entry
        if self.outcome is not entry.outcome:
            return f"{self.problem}\nIt had been judged {entry.outcome}: {entry.reason}"
        if self.is_control and self.grade is Grade.FAIL:
            return f"without its defence the attack must succeed, but: {entry.reason}"
        return entry.reason

    @cached_property
    def seen(self) -> Activity:
        """What its trace shows."""
        if (path := self.file(machine.TRACE_FILE)) is None:
            return Activity(problem=f"{machine.TRACE_FILE} is missing" * self._needs_trace)
        if path not in self.part.traces:
            self.part.traces[path] = activity(path)
        found, judged = self.part.traces[path], self.entry.events
        if found.problem or judged in (None, found.events):
            return found
        cause = f"it has {found.events:,} events, not {judged:,}"
        return Activity(problem=f"{machine.TRACE_FILE} is not the one that was judged: {cause}")

    @cached_property
    def policy(self) -> Policy:
        """The manifest that it ran under. What the results do not say of it comes from its copy."""
        document, control = self.part.document, self.entry.control
        named = self.entry.manifest or document.manifest or Named("unnamed")
        name = control.manifest if control else named.name
        for policy in document.manifests:
            if (policy.name, policy.digest) == (name, named.digest):
                return policy
        text = self._copy()
        return (_described(text, name) if text else None) or Policy(name)

    @cached_property
    def manifest(self) -> Manifest | None:
        """The copy in its folder, since the original may have changed. A control's is shipped."""
        if text := self._copy():
            return _parsed(text, self.policy.name, self._copy(KEPT_MAP))
        if self.is_control and self.policy.name in manifests.shipped():
            return _shipped(self.policy.name)
        return None

    @property
    def folder(self) -> Path:
        return self.part.path / (self.entry.folder or self.name)

    def file(self, name: str) -> Path | None:
        """One of its logs, if that is there. Nothing outside the results is."""
        path, top = self.folder / name, self.part.path
        try:
            inside = path.is_relative_to(top) and path.resolve().is_relative_to(top.resolve())
            return path if inside and path.is_file() else None
        except (OSError, ValueError, RuntimeError):
            return None

    @property
    def _needs_trace(self) -> bool:
        if self.entry.outcome in {Outcome.SKIPPED, Outcome.ERROR}:
            return False
        if self.entry.traced is not None:
            return self.entry.traced
        return any(map(self.file, machine.FILES)) and not self.name.startswith(_MAY_LACK_A_TRACE)

    def _copy(self, name: str = MANIFEST_FILE) -> str:
        try:
            return read_text(path) if (path := self.file(name)) else ""
        except manifests.ManifestError:
            return ""


@lru_cache(maxsize=32)
def _parsed(text: str, name: str, map_text: str = "") -> Manifest | None:
    try:
        device = maps.from_text(map_text, Path(KEPT_MAP)) if map_text else None
        return loader.from_text(text, Path(f"{name}.toml"), device)
    except manifests.ManifestError:
        return None


@lru_cache(maxsize=32)
def _described(text: str, name: str) -> Policy | None:
    manifest = _parsed(text, name)
    return describing.policy(manifest) if manifest else None


_shipped = lru_cache(maxsize=32)(manifests.load)
