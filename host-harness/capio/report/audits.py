# SPDX-License-Identifier: BSD-2-Clause
"""audit.json, as it is written and read. docs/reference/audit.md describes each key."""

from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from capio import documents
from capio.report.cases import Part
from capio.report.model import Document, Emulator, Entry, Named, Policy
from capio.report.shards import Shard
from capio.results import Outcome
from capio.results.audit import AUDIT_FILE, LOG_FOLDER, Role

FORMAT = 1
_PREFIX = "audit/"


class DmaHazard(Struct, frozen=True, kw_only=True):
    """One that the manifest grants, and that no audit of the CPU can see the effect of."""

    hazard: str
    register: str
    role: str


class AuditDocument(Struct, frozen=True, kw_only=True):
    """All of the file but its `verdict`."""

    format: int = FORMAT
    finished: str | None = None
    versions: dict[str, str]
    build: str = ""
    emulator: Emulator = Emulator()
    manifest: Policy
    driver: Named | None = None
    abi: str = "hybrid"
    shard: Shard | None = None
    selected: tuple[str, ...] = ()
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
        audit=True,
        emulator=audit.emulator,
        manifest=audit.manifest,
        driver=audit.driver,
        abi=audit.abi,
        shard=audit.shard,
        selected=audit.selected,
        manifests=(audit.manifest,),
        scenarios=[_entry(role, audit.manifest) for role in audit.roles],
    )
    registers: dict[str, dict[str, None]] = {}
    for one in audit.dma_hazards or ():
        registers.setdefault(one.hazard, {})[one.register] = None
    left = tuple(f"{hazard} in {', '.join(names)}" for hazard, names in registers.items())
    roles = {_PREFIX + role.role: role for role in audit.roles}
    return Part(folder, document, None if audit.dma_hazards is None else left, roles=roles)


def of_results(document: Document, manifest: Policy, hazards: list[DmaHazard]) -> AuditDocument:
    """The reverse of `as_part`. Each entry's evidence is its `Role`, unless the testbed failed."""
    return AuditDocument(
        finished=document.finished,
        versions=document.versions,
        build=document.build,
        emulator=document.emulator,
        manifest=manifest,
        driver=document.driver,
        abi=document.abi,
        shard=document.shard,
        selected=document.selected,
        passed=False,
        dma_hazards=hazards,
        roles=list(map(_role, document.scenarios)),
    )


def _role(entry: Entry) -> Role:
    unjudged = {"role": entry.name.removeprefix(_PREFIX), "passed": False}
    role = msgspec.convert(entry.evidence or unjudged, Role)
    return replace(
        role,
        failure=entry.failure or entry.reason * (entry.outcome is Outcome.ERROR),
        hazards=role.hazards
        or [entry.reason] * (entry.outcome is Outcome.FAILED and not entry.evidence),
        folder=entry.folder or "",
        traced=entry.traced,
        events=entry.events,
        seconds=entry.seconds,
        boot_seconds=entry.boot_seconds,
    )


def _entry(role: Role, manifest: Policy) -> Entry:
    failure = role.failure
    if role.findings or not (role.passed or failure):
        outcome, reason = Outcome.FAILED, "; ".join(role.findings) or "it did not pass"
    elif failure:
        outcome, reason, failure = Outcome.ERROR, failure, ""
    else:
        outcome, reason = Outcome.OK, role.reason
    return Entry(
        name=_PREFIX + role.role,
        folder=role.folder or f"{LOG_FOLDER}/{role.role}",
        manifest=Named(manifest.name, manifest.path, manifest.device, manifest.digest),
        outcome=outcome,
        passed=outcome.passed,
        reason=reason,
        failure=failure,
        traced=role.traced,
        replay=("audit", "--manifest", manifest.path or manifest.name),
        events=role.events,
        seconds=role.seconds,
        boot_seconds=role.boot_seconds,
        evidence=msgspec.to_builtins([row for row in role.rows if row.excess or row.missing]),
    )
