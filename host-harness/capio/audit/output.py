# SPDX-License-Identifier: BSD-2-Clause
"""An audit as a table, and as audit.json."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Table

import capio
from capio.audit.authority import Right
from capio.audit.roles import RoleAudit
from capio.audit.verdict import Audit, Row
from capio.build import Artifacts
from capio.errors import InputError
from capio.manifest import Device, Manifest
from capio.report.folder import lock, write
from capio.report.terminal import Terminal, plain

FORMAT = 1
AUDIT_FILE = "audit.json"
LOG_FOLDER = "audit-logs"

_ROUTES_SHOWN = 5
_WORDS = {(True, True): "rw", (True, False): "ro", (False, True): "wo", (False, False): "-"}


def show(terminal: Terminal, result: RoleAudit, device: Device) -> None:
    """Print one role's table, and what follows from it."""
    audit = result.audit
    terminal.say(
        f"Role {audit.role}: `{result.command}` can reach {audit.capabilities:,} capabilities",
        "bold",
    )
    terminal.print(_table(audit, device))
    terminal.say("rw: read and write, ro: read only, wo: write only, -: no access", "dim")
    routes = list(dict.fromkeys(row.route for row in audit.excess))
    for route in routes[:_ROUTES_SHOWN]:
        terminal.say(f"Excess comes by {route}", "red")
    if routes[_ROUTES_SHOWN:]:
        terminal.say(f"{len(routes) - _ROUTES_SHOWN} more routes are in {AUDIT_FILE}", "red")
    for hazard in audit.hazards:
        terminal.say(f"Excess: {hazard}", "red")
    if audit.excess:
        terminal.say(f"It reaches {_bytes(audit.excess):,} bytes beyond its grant.", "bold red")
    if audit.missing:
        terminal.say(f"It lacks access to {_bytes(audit.missing):,} granted bytes.", "bold red")
    if audit.passed:
        size = _bytes([row for row in audit.rows if row.granted])
        terminal.say(f"It reaches the {size:,} bytes granted, and no others.", "bold green")
    terminal.line()


def _table(audit: Audit, device: Device) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in "Region", "Register", "What it is", "Bytes", "Manifest", "Process", "":
        table.add_column(
            title,
            justify="right" if title == "Bytes" else "left",
            no_wrap=title not in {"What it is", "Process"},
            overflow="fold",
        )
    for row in audit.rows:
        known = device.registers.get(row.register)
        meaning = known.summary if known else f"from offset {row.spans.edges[0]:#x}"
        cells = row.region, row.register, meaning, f"{row.spans.size:,}"
        verdict = "EXCESS" if row.excess else "MISSING" if row.missing else "ok"
        table.add_row(
            *map(plain, (*cells, _access(row.granted), _access(row.found))),
            plain(verdict, "green" if verdict == "ok" else "bold red"),
        )
    return table


def _access(rights: frozenset[Right]) -> str:
    rest = _names(rights - {Right.READ, Right.WRITE})
    return " ".join([_WORDS[Right.READ in rights, Right.WRITE in rights], *rest])


def _names(rights: frozenset[Right]) -> list[str]:
    return [right.value for right in Right if right in rights]


def _bytes(rows: Sequence[Row]) -> int:
    return sum(row.spans.size for row in rows)


def document(
    results: Sequence[RoleAudit], manifest: Manifest, artifacts: Artifacts
) -> dict[str, Any]:
    """The content of audit.json."""
    return {
        "format": FORMAT,
        "versions": {"capio": capio.__version__, **artifacts.versions},
        "manifest": {"name": manifest.name, "path": str(manifest.path.absolute())},
        "passed": all(result.audit.passed for result in results),
        "roles": [_role(result.command, result.audit) for result in results],
    }


def _role(command: str, audit: Audit) -> dict[str, Any]:
    return {
        "role": audit.role,
        "command": command,
        "passed": audit.passed,
        "capabilities": audit.capabilities,
        "excess_bytes": _bytes(audit.excess),
        "missing_bytes": _bytes(audit.missing),
        "hazards": list(audit.hazards),
        "rows": [
            {
                "region": row.region,
                "register": row.register,
                "granted": _names(row.granted),
                "found": _names(row.found),
                "excess": _names(row.excess),
                "missing": _names(row.missing),
                "route": row.route,
                "ranges": [{"offset": start, "size": end - start} for start, end in row.spans],
            }
            for row in audit.rows
        ],
    }


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Lock a folder against other runs, and remove the last audit.json but nothing else."""
    with lock(folder):
        try:
            (folder / LOG_FOLDER).mkdir(parents=True, exist_ok=True)
            _remove_last(folder / AUDIT_FILE)
        except OSError as error:
            raise InputError(f"cannot put results in {folder}: {error}") from error
        yield


def _remove_last(path: Path) -> None:
    """Other tools write files of this name too."""
    if not path.exists():
        return
    with suppress(ValueError):
        match json.loads(path.read_bytes()):
            case {"format": _, "versions": {"capio": _}, "roles": _}:
                path.unlink()
                return
    raise InputError(f"{path} is not an audit of capio's: move it, or give another --out")


def save(folder: Path, content: dict[str, Any]) -> Path:
    """Write audit.json whole, or not at all."""
    write(folder / AUDIT_FILE, json.dumps(content, indent=2) + "\n")
    return folder / AUDIT_FILE
