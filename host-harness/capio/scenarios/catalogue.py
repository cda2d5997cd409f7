# SPDX-License-Identifier: BSD-2-Clause
"""Finds every scenario: the core's, and those of the packs."""

import difflib
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from capio import paths
from capio.errors import InputError
from capio.manifest import Manifest, find_packs, load
from capio.results import AttackInfo
from capio.scenarios.attack_scenario import AttackScenario
from capio.scenarios.declarations import declared_in
from capio.scenarios.echo import RawEcho
from capio.scenarios.echo_stacks import STACK_ECHOES, StackEcho
from capio.scenarios.execution import skip_reason
from capio.scenarios.irq_echo import InterruptEcho
from capio.scenarios.key_value import KeyValue
from capio.scenarios.loader import DeclarationError
from capio.scenarios.model import Scenario
from capio.scenarios.own_driver import takes_driver
from capio.scenarios.pointers import InspectPointers
from capio.scenarios.role_audit import PurecapAudit
from capio.scenarios.slices import InspectSlices

_ECHOES: tuple[RawEcho | StackEcho, ...] = RawEcho(), *STACK_ECHOES, InterruptEcho()
_PURECAP_ECHOES = [
    replace(
        echo,
        name=f"purecap/{echo.name.replace('/', '-')}",
        summary=f"{echo.name}, as pure-capability code",
        abi="purecap",
    )
    for echo in _ECHOES
    if takes_driver(echo)
]
_WORKLOADS = (
    *(InspectSlices(), *_ECHOES, KeyValue()),
    *(InspectPointers(), PurecapAudit(), *_PURECAP_ECHOES),
)
_FIRST_SECTIONS = "inspect", "Slices", "Forgery", "Tokens", "Confused deputy", "Root", "Sweep"


def find_scenarios(*manifests: Manifest) -> list[Scenario]:
    """Those of the core, the shipped packs, CAPIO_DEVICES and the packs of these manifests.

    Of two packs with one name only the first counts, in the reverse of that order.
    """
    packs = find_packs() | {one.device.name: one.device.folder for one in manifests}
    found: dict[str, Scenario] = {scenario.name: scenario for scenario in _WORKLOADS}
    homes = dict.fromkeys(found, "capio itself")
    # Ours go first, so that a name which is taken twice is reported in the user's file.
    theirs_last = sorted(packs.values(), key=lambda f: (f.parent != paths.DEVICES, f.name))
    for folder in paths.GUEST, *theirs_last:
        for scenario, module in declared_in(folder):
            if (name := scenario.name) in found:
                cause = f"{name} is declared twice: first in {homes[name]}"
                raise DeclarationError.at(module, [name], cause)
            found[name], homes[name] = scenario, str(module.__file__)
    return _in_order(list(found.values()))


def _in_order(scenarios: list[Scenario]) -> list[Scenario]:
    """The inspection, the attacks family by family, and then the workloads group by group."""

    def section(scenario: Scenario) -> str:
        if isinstance(scenario, AttackScenario):
            return scenario.family
        return scenario.name.partition("/")[0]

    attacks = [one for one in scenarios if isinstance(one, AttackScenario)]
    sections = [*_FIRST_SECTIONS, *map(section, attacks), *map(section, scenarios)]
    attacks_first = sorted(scenarios, key=lambda one: not isinstance(one, AttackScenario))
    return sorted(attacks_first, key=lambda scenario: sections.index(section(scenario)))


def find_attacks(*manifests: Manifest) -> list[AttackScenario]:
    """Those of `find_scenarios` that are attacks, family by family."""
    return [one for one in find_scenarios(*manifests) if isinstance(one, AttackScenario)]


def describe_attacks(*manifests: Manifest) -> list[AttackInfo]:
    """For reports, which list them in this order."""
    return [
        AttackInfo(
            name=attack.name,
            family=attack.family,
            summary=attack.summary,
            defence=attack.defence,
            manifest=Path(attack.manifest).stem,
        )
        for attack in find_attacks(*manifests)
    ]


def select(patterns: Sequence[str], *manifests: Manifest) -> list[Scenario]:
    """The scenarios that match any of the globs, or all. A glob that matches none is an error."""
    scenarios = find_scenarios(*manifests)
    names = [scenario.name for scenario in scenarios]
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            near = [name for name in names if pattern and pattern in name]
            near = near or difflib.get_close_matches(pattern, names, n=1)
            hint = f"did you mean {', '.join(near)}?" if near else "`capio list` names them"
            raise InputError(f"no scenario matches {pattern!r}: {hint}")
    return [
        scenario
        for scenario in scenarios
        if any(fnmatchcase(scenario.name, pattern) for pattern in patterns or ["*"])
    ]


def runnable(manifest: Manifest | Path | str, *patterns: str, attacks: bool = False) -> list[str]:
    """The names of the scenarios, or of the attacks, that can run under a manifest."""
    loaded = manifest if isinstance(manifest, Manifest) else load(manifest)
    kind = AttackScenario if attacks else Scenario
    chosen = (one for one in select(patterns, loaded) if isinstance(one, kind))
    return [one.name for one in chosen if not skip_reason(one, loaded)]
