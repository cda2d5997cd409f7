# SPDX-License-Identifier: BSD-2-Clause
"""Keeps an audit's results in audit.json, so that a run's can lie in the same folder."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from os.path import lexists
from pathlib import Path

import msgspec
from msgspec.structs import replace

import capio
from capio import outputs
from capio.errors import CapioError, InputError
from capio.manifest import Manifest, review
from capio.manifest.device import DMA_HAZARDS
from capio.report import audits, describing, folder, reading
from capio.report.audits import AuditDocument, DmaHazard
from capio.report.cases import Part
from capio.report.conclusion import conclude
from capio.report.folder import REPORT_FILES, RESULTS_FILE, UNFINISHED_FILE, Folder
from capio.report.model import Document
from capio.report.publishing import say_unfinished
from capio.report.recorder import Recorder
from capio.report.summary import Summary
from capio.results.audit import AUDIT_FILE


class AuditRecorder(Recorder):
    """It leaves a run's files and other tools' alone, where a run would replace or refuse them."""

    def __init__(self, path: Path, manifest: Manifest) -> None:
        super().__init__(Folder(path))
        self.header = Document(versions={"capio": capio.__version__}, scenarios=[])
        self._policy = describing.policy(manifest)
        hazards = (
            DmaHazard(hazard=found.hazard.value, register=found.register, role=found.piece.role)
            for found in review(manifest).findings
            if found.hazard in DMA_HAZARDS
        )
        self._dma_hazards = list(dict.fromkeys(hazards))

    @property
    def part(self) -> Part:
        part = audits.as_part(self.folder.path, self._audit())
        return Part(part.path, part.document, part.dma_hazards, self._traces, part.roles)

    def source(self, root: Path) -> Path:
        return root / AUDIT_FILE

    def reports(self, root: Path) -> list[str]:
        return _free_reports(root)

    def last(self) -> Document:
        return audits.as_part(self.folder.path, audits.read(self._file)).document

    @contextmanager
    def claim(self, logs: Collection[str], earlier: Collection[str]) -> Iterator[None]:
        with outputs.lock(self.folder.path):
            outputs.check(self._file)
            folder.check_logs(self.folder.path, logs)
            if self._may_write_results():
                outputs.remove(self.folder.path / RESULTS_FILE)
            yield

    def mark(self, root: Path, unfinished: str) -> None:
        _write(self._file, self._audit(), self.part, unfinished)

    def save(self, unfinished: str = "") -> None:
        self.mark(self.folder.path, unfinished)
        if self._may_write_results():
            super().save(unfinished)

    @property
    def _file(self) -> Path:
        return self.source(self.folder.path)

    def _audit(self) -> AuditDocument:
        return audits.of_results(super().part.document, self._policy, self._dma_hazards)

    def _may_write_results(self) -> bool:
        """Whether results.json is free, or an earlier audit's. A run's may be lost or to come."""
        path = self.folder.path
        if outputs.is_ours(path / RESULTS_FILE):
            with suppress(InputError):
                return reading.read(path).is_audit
        names = RESULTS_FILE, UNFINISHED_FILE
        return not any(name in outputs.listed(path) or lexists(path / name) for name in names)


def _free_reports(root: Path) -> list[str]:
    paths = (root / name for name in REPORT_FILES)
    return [path.name for path in paths if outputs.is_ours(path) or not lexists(path)]


def _write(path: Path, audit: AuditDocument, part: Part, unfinished: str) -> None:
    conclusion = conclude(Summary(path.parent, [part], {path: unfinished} if unfinished else {}))
    content = msgspec.to_builtins(
        replace(audit, passed=not conclusion.status, unfinished=unfinished)
    )
    if not audit.shard:
        del content["shard"], content["selected"]
    if not audit.driver:
        del content["driver"]
    roles = content.pop("roles")
    content |= {"verdict": conclusion.to_json(), "roles": roles}
    outputs.write(path, json.dumps(content, indent=2) + "\n")


@contextmanager
def checking_input(root: Path) -> Iterator[None]:
    """If the block refuses an audit, an earlier pass in the folder is marked stale."""
    try:
        yield
    except InputError as error:
        with suppress(CapioError):
            if (last := audits.read(path := root / AUDIT_FILE)).passed:
                why = f"it was refused: {error}\nThe roles in {AUDIT_FILE} are an earlier audit's."
                with outputs.lock(root):
                    _write(path, last, audits.as_part(root, last), why)
                    say_unfinished(root, path, why, _free_reports(root))
        raise
