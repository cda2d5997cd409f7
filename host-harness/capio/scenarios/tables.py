# SPDX-License-Identifier: BSD-2-Clause
"""The catalogue of attacks, as the manual shows it."""

from itertools import groupby

from capio.manifest import Manifest
from capio.scenarios import controls
from capio.scenarios.catalogue import find_attacks


def markdown(*manifests: Manifest) -> str:
    """A table for each family."""
    lines = []
    for family, attacks in groupby(find_attacks(*manifests), lambda attack: attack.family):
        lines += [f"## {family}", "", "| Attack | Tries to | Property | Defence | Control |"]
        lines.append("|---|---|---|---|---|")
        lines += [
            f"| `{attack.name.removeprefix('attack/')}` | {attack.summary} | {attack.protects} "
            f"| {attack.defence} | `{controls.describe(attack)}` |"
            for attack in attacks
        ]
        lines.append("")
    return "\n".join(lines)
