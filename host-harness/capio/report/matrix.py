# SPDX-License-Identifier: BSD-2-Clause
"""The matrix of attack against protection."""

from collections import defaultdict
from dataclasses import dataclass

from capio.report.cases import Case
from capio.report.grades import Grade
from capio.report.summary import Summary
from capio.results import AttackInfo


@dataclass(frozen=True)
class Column:
    """The controls; or a manifest, where "" is the one that each attack names."""

    controls: bool
    manifest: str = ""


@dataclass(frozen=True)
class Row:
    name: str
    attack: AttackInfo | None
    """None if this capio does not know it."""
    cells: dict[Column, Case]
    """Of several runs in one cell, the worst."""


@dataclass(frozen=True)
class Matrix:
    columns: dict[Column, str]
    """With the one protection of all its cells, or else ""."""
    families: dict[str, list[Row]]

    def cases(self, family: str, column: Column) -> list[Case]:
        """A family's cells in one column."""
        return [row.cells[column] for row in self.families[family] if column in row.cells]


def matrix(summary: Summary) -> Matrix:
    """A row for each attack that was tried, with its control beside it."""
    known = {attack.name: attack for attack in summary.attacks}
    cells: dict[str, dict[Column, Case]] = defaultdict(dict)
    protections: dict[Column, set[str]] = defaultdict(set)
    for case in sorted(summary.cases, key=lambda case: list(Grade).index(case.grade)):
        attack = known.get(case.name)
        if attack or case.is_control or ("attack" in case.name and not case.part.is_audit):
            label = summary.label(case.policy)
            usual = case.is_control or (attack and attack.manifest == label)
            column = Column(case.is_control, "" if usual else label)
            cells[case.name].setdefault(column, case)
    tried = {
        name: row
        for name, row in cells.items()
        if any(case.grade is not Grade.SKIP for case in row.values())
    }
    for row in tried.values():
        for column, case in row.items():
            protections[column].add(summary.under(case))

    families: dict[str, list[Row]] = defaultdict(list)
    for name in (name for name in known | tried if name in tried):
        attack = known.get(name)
        families[attack.family if attack else "Others"].append(Row(name, attack, tried[name]))
    columns = {
        column: min(protections[column]) if len(protections[column]) == 1 else ""
        for column in sorted(protections, key=lambda column: (column.controls, column.manifest))
    }
    return Matrix(columns, dict(families))
