# SPDX-License-Identifier: BSD-2-Clause
"""The catalogue of attacks, as the manual shows it."""

from capio.scenarios.families import FAMILIES


def markdown() -> str:
    """A table for each family."""
    lines = []
    for family, attacks in FAMILIES.items():
        lines += [f"## {family}", "", "| Attack | Tries to | Property | Defence | Control |"]
        lines.append("|---|---|---|---|---|")
        lines += [
            f"| `{attack.name.removeprefix('attack/')}` | {attack.summary} | {attack.protects} "
            f"| {attack.defence} | `{attack.control}` |"
            for attack in attacks
        ]
        lines.append("")
    return "\n".join(lines)
