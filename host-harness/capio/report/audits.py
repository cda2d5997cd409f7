# SPDX-License-Identifier: BSD-2-Clause
"""audit.json, as it is written and read. docs/audit.md describes each key."""

from pathlib import Path

import msgspec
from msgspec import Struct

from capio import documents
from capio.manifest.reading import some
from capio.report.cases import Part
from capio.report.model import Document, Entry, Policy
from capio.report.words import counted
from capio.scenarios import Outcome

FORMAT = 1
AUDIT_FILE = "audit.json"
LOG_FOLDER = "audit-logs"


class Range(Struct, frozen=True):
    offset: int
    size: int


class AuditRow(Struct, frozen=True, kw_only=True):
    """A line of a role's table."""

    region: str
    register: str
    granted: list[str]
    found: list[str]
    excess: list[str]
    missing: list[str]
    by_dma: list[str] = []
    """The rights among `granted` and `found` that the role has only through the device."""
    route: str | None
    ranges: list[Range]


class DmaHazard(Struct, frozen=True, kw_only=True):
    """One that the manifest grants, and that no audit of the CPU can see the effect of."""

    hazard: str
    register: str
    role: str


class Role(Struct, frozen=True, kw_only=True):
    """One of `roles`."""

    role: str
    command: str = ""
    passed: bool
    failure: str = ""
    """How the testbed failed. If no `command` was audited, that was before any verdict."""
    folder: str = ""
    traced: bool | None = None
    seconds: float = 0
    capabilities: int = 0
    excess_bytes: int = 0
    missing_bytes: int = 0
    hazards: list[str] = []
    rows: list[AuditRow] = []

    @property
    def findings(self) -> list[str]:
        """How the process differs from its grant."""
        excess = some(row.register for row in self.rows if row.excess)
        missing = some(row.register for row in self.rows if row.missing)
        found = [f"it reaches {counted(self.excess_bytes, 'byte')} beyond its grant, in {excess}"]
        found *= bool(self.excess_bytes)
        if self.missing_bytes:
            found.append(f"it lacks {counted(self.missing_bytes, 'granted byte')}, in {missing}")
        return found + self.hazards


class AuditDocument(Struct, frozen=True, kw_only=True):
    """All of the file but its `verdict`."""

    format: int = FORMAT
    finished: str | None = None
    versions: dict[str, str]
    build: str = ""
    manifest: Policy
    passed: bool
    unfinished: str = ""
    """Why the audit did not reach its end."""
    dma_hazards: list[DmaHazard] | None = None
    """None if the file does not say."""
    roles: list[Role]

    @property
    def why_unfinished(self) -> str:
        """A file that says it failed is believed, even if none of its roles shows why."""
        unexplained = not self.passed and self.roles and all(role.passed for role in self.roles)
        return self.unfinished or f"{AUDIT_FILE} says that it did not pass" * bool(unexplained)


def read(path: Path) -> AuditDocument:
    """The audit in a file. Raises InputError unless it is capio's, and whole."""
    return documents.read(path, AuditDocument, FORMAT, "an audit of capio's")


def as_part(folder: Path, audit: AuditDocument) -> Part:
    """The audit as results, in which each role is a scenario."""
    document = Document(
        finished=audit.finished,
        versions=audit.versions,
        build=audit.build,
        manifest=audit.manifest,
        manifests=(audit.manifest,),
        scenarios=[_entry(role, audit.manifest) for role in audit.roles],
    )
    registers: dict[str, dict[str, None]] = {}
    for one in audit.dma_hazards or ():
        registers.setdefault(one.hazard, {})[one.register] = None
    left = tuple(f"{hazard} in {', '.join(names)}" for hazard, names in registers.items())
    if audit.dma_hazards is None:
        left = ("not recorded; `capio manifest check` lists them",)
    return Part(folder, document, is_audit=True, dma_hazards=left)


def _entry(role: Role, manifest: Policy) -> Entry:
    failure = role.failure
    if role.findings or not (role.passed or failure):
        outcome, reason = Outcome.FAILED, "; ".join(role.findings) or "it did not pass"
    elif failure:
        outcome, reason, failure = Outcome.ERROR, failure, ""
    else:
        outcome, reason = Outcome.OK, "by the CPU it reaches its grant, and nothing else"
    return Entry(
        name=f"audit/{role.role}",
        folder=role.folder or f"{LOG_FOLDER}/{role.role}",
        outcome=outcome,
        reason=reason,
        failure=failure,
        traced=role.traced,
        replay=("audit", "--manifest", manifest.path or manifest.name),
        seconds=role.seconds,
        evidence=msgspec.to_builtins([row for row in role.rows if row.excess or row.missing]),
    )
