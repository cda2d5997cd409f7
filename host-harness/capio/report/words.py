# SPDX-License-Identifier: BSD-2-Clause
"""Phrases that every form of report shares."""

from collections import defaultdict
from collections.abc import Iterable

from capio.manifest.reading import some
from capio.results import Cause
from capio.text import counted

PLAIN_STORE = "plain store"
"""Marks a control that stored through an integer pointer, in place of the attack's own code."""


def grants(causes: Iterable[Cause], most: int | None = None) -> list[str]:
    """For each slice to blame, such as "slice CTRL of role driver grants reset in CTRL"."""
    slices: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for cause in causes:
        slices[cause.slice, cause.role][cause.hazard].append(cause.register)
    lines = []
    for (name, role), hazards in slices.items():
        by_place: dict[str, list[str]] = defaultdict(list)
        for hazard, registers in hazards.items():
            by_place[some(registers, most or len(registers))].append(hazard)
        what = "; ".join(f"{' and '.join(kinds)} in {place}" for place, kinds in by_place.items())
        lines.append(f"slice {name} of role {role} grants {what}")
    if most and len(lines) > most:
        lines[most:] = [f"and {counted(len(lines) - most, 'more slice')}"]
    return lines
