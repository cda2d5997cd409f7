# SPDX-License-Identifier: BSD-2-Clause
"""A role's audit as a table, and as a part of audit.json."""

from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import RenderableType
from rich.table import Table

from capio.audit.authority import Right
from capio.audit.roles import RoleAudit
from capio.audit.verdict import Row
from capio.manifest import Device
from capio.results.audit import AUDIT_FILE, AuditRow, Range, Role
from capio.text import plain

_ROUTES_SHOWN = 5
_WORDS = {(True, True): "rw", (True, False): "ro", (False, True): "wo", (False, False): "-"}


def render(role: Role, device: Device) -> Iterator[RenderableType]:
    """One role's table, and what follows from it."""
    yield plain(
        f"Role {role.role}: `{role.command}` can reach {role.capabilities:,} capabilities", "bold"
    )
    yield _table(role.rows, device)
    legend = "rw: read and write, ro: read only, wo: write only, -: no access"
    legend += ", dma: written by DMA" * any(row.by_dma for row in role.rows)
    yield plain(legend, "dim")
    routes = list(dict.fromkeys(row.route for row in role.rows if row.excess))
    for route in routes[:_ROUTES_SHOWN]:
        yield plain(f"Excess comes by {route}", "red")
    if routes[_ROUTES_SHOWN:]:
        yield plain(f"{len(routes) - _ROUTES_SHOWN} more routes are in {AUDIT_FILE}", "red")
    for hazard in role.hazards:
        yield plain(f"Excess: {hazard}", "red")
    if role.excess_bytes:
        yield plain(f"It reaches {role.excess_bytes:,} bytes beyond its grant.", "bold red")
    if role.missing_bytes:
        yield plain(f"It lacks access to {role.missing_bytes:,} granted bytes.", "bold red")
    if role.passed:
        size = _bytes(row for row in role.rows if row.granted != row.by_dma)
        yield plain(f"By the CPU it reaches the {size:,} bytes granted, and no others.", "bold")
    if steered := _bytes(row for row in role.rows if row.by_dma):
        yield plain(f"By DMA it can write {steered:,} more, which count as granted.", "bold")
    yield from map(plain, memory_lines(role))
    yield plain("")


def memory_lines(role: Role) -> Iterator[str]:
    """How much of its own memory the process reaches."""
    if role.memory:
        yield f"Of its own memory, this {role.abi} process's registers lead to"
        yield from (f"  {right:10}  {share}" for right, share in role.memory.shares.items())
        yield "Its widest capabilities there cover"
        yield from (f"  {wide}" for wide in role.memory.widest)


def _table(rows: Iterable[AuditRow], device: Device) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in "Region", "Register", "What it is", "Bytes", "Manifest", "Process", "":
        table.add_column(
            title,
            justify="right" if title == "Bytes" else "left",
            no_wrap=title not in {"What it is", "Process"},
            overflow="fold",
        )
    for row in rows:
        known = device.registers.get(row.register)
        meaning = known.summary if known else f"from offset {row.ranges[0].offset:#x}"
        cells = row.region, row.register, meaning, f"{_bytes([row]):,}"
        verdict = "EXCESS" if row.excess else "MISSING" if row.missing else "ok"
        table.add_row(
            *map(plain, (*cells, _access(row.granted, row.by_dma), _access(row.found, row.by_dma))),
            plain(verdict, "green" if verdict == "ok" else "bold red"),
        )
    return table


def _access(names: Sequence[str], by_dma: Sequence[str]) -> str:
    rights = frozenset(Right(name) for name in names if name not in by_dma)
    if by_dma and not rights:
        return "dma"
    rest = _names(rights - {Right.READ, Right.WRITE}) + ["dma"] * bool(by_dma)
    return " ".join([_WORDS[Right.READ in rights, Right.WRITE in rights], *rest])


def _names(rights: frozenset[Right]) -> list[str]:
    return [right.value for right in Right if right in rights]


def _bytes(rows: Iterable[AuditRow]) -> int:
    return sum(one.size for row in rows for one in row.ranges)


def describe(result: RoleAudit) -> Role:
    """A role's audit, as audit.json has it."""
    audit = result.audit
    rows = list(map(_row, audit.rows))
    return Role(
        role=audit.role,
        command=result.command,
        passed=audit.passed,
        capabilities=audit.capabilities,
        excess_bytes=_bytes(row for row in rows if row.excess),
        missing_bytes=_bytes(row for row in rows if row.missing),
        hazards=list(audit.hazards),
        abi=audit.abi,
        memory=audit.memory,
        rows=rows,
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
