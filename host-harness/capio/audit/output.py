# SPDX-License-Identifier: BSD-2-Clause
"""A role's audit as a table, and as a part of audit.json."""

from collections.abc import Sequence

from rich import box
from rich.table import Table

from capio.audit.authority import Right
from capio.audit.roles import RoleAudit
from capio.audit.verdict import Audit, Row
from capio.manifest import Device
from capio.report.audits import AUDIT_FILE, AuditRow, Range, Role
from capio.report.terminal import Terminal, plain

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
    legend = "rw: read and write, ro: read only, wo: write only, -: no access"
    legend += ", dma: written by DMA" * any(row.by_dma for row in audit.rows)
    terminal.say(legend, "dim")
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
        terminal.say(f"By the CPU it reaches the {size:,} bytes granted, and no others.", "bold")
    if steered := _bytes([row for row in audit.rows if row.by_dma]):
        terminal.say(f"By DMA it can write {steered:,} more, which count as granted.", "bold")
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
            *map(plain, (*cells, _access(row.granted, row.by_dma), _access(row.found, row.by_dma))),
            plain(verdict, "green" if verdict == "ok" else "bold red"),
        )
    return table


def _access(rights: frozenset[Right], by_dma: bool) -> str:
    if by_dma and not rights:
        return "dma"
    rest = _names(rights - {Right.READ, Right.WRITE}) + ["dma"] * by_dma
    return " ".join([_WORDS[Right.READ in rights, Right.WRITE in rights], *rest])


def _names(rights: frozenset[Right]) -> list[str]:
    return [right.value for right in Right if right in rights]


def _bytes(rows: Sequence[Row]) -> int:
    return sum(row.spans.size for row in rows)


def describe(result: RoleAudit) -> Role:
    """A role's audit, as audit.json has it."""
    audit = result.audit
    return Role(
        role=audit.role,
        command=result.command,
        passed=audit.passed,
        capabilities=audit.capabilities,
        excess_bytes=_bytes(audit.excess),
        missing_bytes=_bytes(audit.missing),
        hazards=list(audit.hazards),
        rows=list(map(_row, audit.rows)),
    )


def _row(row: Row) -> AuditRow:
    by_dma = frozenset([Right.WRITE] * row.by_dma)
    return AuditRow(
        region=row.region,
        register=row.register,
        granted=_names(row.granted | by_dma),
        found=_names(row.found | by_dma),
        excess=_names(row.excess),
        missing=_names(row.missing),
        by_dma=_names(by_dma),
        route=row.route,
        ranges=[Range(start, end - start) for start, end in row.spans],
    )
