# SPDX-License-Identifier: BSD-2-Clause
"""Keeps audit.json true of an audit at every moment, from before its build to its end."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

import capio
from capio import outputs
from capio.errors import CapioError, InputError
from capio.machine.folder import check as check_logs
from capio.manifest import Manifest, review
from capio.manifest.device import DMA_HAZARDS
from capio.report import audits, results
from capio.report.activity import Activity
from capio.report.audits import AUDIT_FILE, LOG_FOLDER, AuditDocument, DmaHazard, Role
from capio.report.conclusion import conclude
from capio.report.publishing import describe, findings_stand
from capio.report.recorder import KILLED
from capio.report.summary import Summary


def roles_of(manifest: Manifest) -> tuple[str, ...]:
    """All that are audited."""
    return manifest.roles + manifest.for_handlers().roles


def logs_of(role: str) -> str:
    """The folder of a role's guest. That of its handler lies within it."""
    return "/".join([LOG_FOLDER, *map(outputs.component, role.split("/"))])


class Record:
    """The audit that a folder holds."""

    def __init__(self, folder: Path, document: AuditDocument) -> None:
        self.folder = folder
        self.document = document
        self._traces: dict[Path, Activity] = {}

    @property
    def has_finding(self) -> bool:
        return any(role.findings for role in self.document.roles)

    def add(self, role: Role) -> None:
        """Take in a role. A finding goes to the disk at once, in case the process is killed."""
        self.document = replace(self.document, roles=[*self.document.roles, role])
        if role.findings:
            with suppress(CapioError):  # the last save will say so
                self.save(KILLED)

    def save(self, unfinished: str = "") -> Summary:
        """Write audit.json."""
        path = self.folder / AUDIT_FILE
        part = audits.as_part(self.folder, self.document)
        part.traces.update(self._traces)
        summary = Summary(self.folder, [part], {path: unfinished} if unfinished else {})
        conclusion, self._traces = conclude(summary), part.traces
        document = replace(self.document, passed=not conclusion.status, unfinished=unfinished)
        content = msgspec.to_builtins(replace(document, finished=results.now()))
        roles = content.pop("roles")
        content |= {"verdict": conclusion.to_json(), "roles": roles}
        outputs.write(path, json.dumps(content, indent=2) + "\n")
        return summary


@contextmanager
def recording(folder: Path, manifest: Manifest) -> Iterator[Record]:
    """Replace a folder's audit. It says that it is unfinished until the block saves it."""
    hazards = (
        DmaHazard(hazard=finding.hazard.value, register=finding.register, role=finding.piece.role)
        for finding in review(manifest).findings
        if finding.hazard in DMA_HAZARDS
    )
    document = AuditDocument(
        versions={"capio": capio.__version__},
        manifest=results.policy(manifest),
        passed=False,
        dma_hazards=list(dict.fromkeys(hazards)),
        roles=[],
    )
    record = Record(folder, document)
    with outputs.lock(folder), findings_stand(lambda: record.has_finding):
        check_logs(*(folder / logs_of(role) for role in roles_of(manifest)))
        record.save(KILLED)
        try:
            yield record
        except (Exception, KeyboardInterrupt) as error:
            with suppress(CapioError):
                record.save(describe(error))
            raise


@contextmanager
def checking_input(folder: Path) -> Iterator[None]:
    """If the block refuses an audit, an earlier pass in the folder is marked stale."""
    try:
        yield
    except InputError as error:
        with suppress(CapioError):
            if (last := audits.read(folder / AUDIT_FILE)).passed:
                why = f"it was refused: {error}\nThe roles in {AUDIT_FILE} are an earlier audit's."
                with outputs.lock(folder):
                    Record(folder, last).save(why)
        raise
