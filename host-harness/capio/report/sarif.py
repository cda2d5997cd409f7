# SPDX-License-Identifier: BSD-2-Clause
"""The findings as SARIF 2.1.0, which a pull request shows beside the manifest's lines."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import capio
from capio.manifest import Manifest
from capio.manifest.places import effective
from capio.manifest.positions import line_of
from capio.report import evidence, words
from capio.report.cases import Case
from capio.report.conclusion import Conclusion
from capio.report.grades import Grade
from capio.report.summary import Summary
from capio.results import Remark
from capio.text import plain

FILE = "results.sarif"


def render(summary: Summary, conclusion: Conclusion, manifest: Manifest) -> str:
    """A finding that no grant is to blame for goes on the first line."""
    findings = [case for case in summary.wrong if case.grade is Grade.FAIL]
    found = [(_rule(case), remark) for case in findings for remark in _remarks(case, manifest)]
    errors = [f"{case.name}: {case.reason}" for case in summary.wrong if case.grade is Grade.ERROR]
    errors += conclusion.gaps
    run = {
        "tool": {
            "driver": {
                "name": "capio",
                "version": capio.__version__,
                "rules": [{"id": rule} for rule in dict.fromkeys(rule for rule, _ in found)],
            }
        },
        "invocations": [
            {
                "executionSuccessful": not errors,
                "exitCode": conclusion.status,
                "toolExecutionNotifications": [
                    {"level": "error", "message": _message(error)} for error in errors
                ],
            }
        ],
        "results": [_result(rule, remark, _address(manifest.path)) for rule, remark in found],
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(case: Case) -> str:
    return "control/" * case.is_control + case.name


def _remarks(case: Case, manifest: Manifest) -> Iterator[Remark]:
    if remarks := evidence.remarks(case):
        yield from remarks
    elif (explored := evidence.explored(case)) and explored.findings:
        for found in explored.findings:
            line = next((grant.line for grant in found.grants if grant.to_blame), 1)
            said = (
                f"Role {explored.role} can do this: {found.effect}. It needs {words.needs(found)}."
            )
            yield Remark(line, " ".join([said, *found.advice]))
    else:
        blamed = {(cause.role, cause.slice) for cause in case.entry.causes if not case.is_control}
        pieces = (piece for piece in effective(manifest) if (piece.role, piece.name) in blamed)
        for line in dict.fromkeys(line_of(manifest.text, piece.where) for piece in pieces) or [1]:
            yield Remark(line, f"{case.name} ended {case.outcome}: {case.reason}")


def _result(rule: str, remark: Remark, address: str) -> dict[str, Any]:
    place = {"artifactLocation": {"uri": address}, "region": {"startLine": remark.line}}
    return {
        "ruleId": rule,
        "level": "error",
        "message": _message(remark.text),
        "locations": [{"physicalLocation": place}],
    }


def _message(text: str) -> dict[str, str]:
    """Square brackets would make a link."""
    escapes = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]"})
    return {"text": plain(text).plain.translate(escapes)}


def _address(path: Path) -> str:
    """Servers look for a file from the top of its repository."""
    path = path.resolve()
    top = next((folder for folder in path.parents if (folder / ".git").exists()), Path.cwd())
    return quote(os.fsencode(path.relative_to(top))) if path.is_relative_to(top) else path.as_uri()
