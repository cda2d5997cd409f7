# SPDX-License-Identifier: BSD-2-Clause
"""Every scenario, in the order in which they run."""

import difflib
from collections.abc import Sequence
from fnmatch import fnmatchcase

from capio.errors import InputError
from capio.results import AttackInfo
from capio.scenarios.echo import RawEcho
from capio.scenarios.echo_stacks import STACK_ECHOES
from capio.scenarios.families import FAMILIES
from capio.scenarios.iommu import AddressingEcho
from capio.scenarios.model import Scenario
from capio.scenarios.nvme import ReadWrite
from capio.scenarios.owners import BothSend, EchoBeside, HandOver
from capio.scenarios.sharing import buffers, compartments, grants, interrupts
from capio.scenarios.slices import InspectSlices

ATTACKS = tuple(attack for family in FAMILIES.values() for attack in family)
SCENARIOS: tuple[Scenario, ...] = (
    InspectSlices(),
    *ATTACKS,
    RawEcho(),
    *STACK_ECHOES,
    BothSend(),
    EchoBeside(),
    HandOver(),
    AddressingEcho(),
    ReadWrite(),
    *grants.SCENARIOS,
    *buffers.SCENARIOS,
    *interrupts.SCENARIOS,
    *compartments.SCENARIOS,
)


def describe_attacks() -> list[AttackInfo]:
    """For reports, which list them in this order."""
    return [
        AttackInfo(
            name=attack.name,
            family=family,
            summary=attack.summary,
            defence=attack.defence,
            manifest=attack.manifest,
        )
        for family, attacks in FAMILIES.items()
        for attack in attacks
    ]


def select(patterns: Sequence[str]) -> list[Scenario]:
    """The scenarios that match any of the globs, or all. A glob that matches none is an error."""
    names = [scenario.name for scenario in SCENARIOS]
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            near = [name for name in names if pattern and pattern in name]
            near = near or difflib.get_close_matches(pattern, names, n=1)
            hint = f"did you mean {', '.join(near)}?" if near else "`capio list` names them"
            raise InputError(f"no scenario matches {pattern!r}: {hint}")
    return [
        scenario
        for scenario in SCENARIOS
        if any(fnmatchcase(scenario.name, pattern) for pattern in patterns or ["*"])
    ]
