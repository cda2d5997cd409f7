# SPDX-License-Identifier: BSD-2-Clause
"""Works out what each attack's control runs under."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from capio.build import Artifacts
from capio.machine import Snapshots
from capio.manifest import Manifest, ManifestError, load, shipped
from capio.manifest.weakening import weaken, weakened_name
from capio.results import ControlConfig, Run
from capio.scenarios.attack_scenario import AttackScenario
from capio.scenarios.execution import run, skip_reason
from capio.scenarios.model import Scenario
from capio.scenarios.skipped import Skipped, unless_it_needs_a_manifest


@dataclass(frozen=True)
class Setup:
    """One control, ready to run."""

    scenario: Scenario
    """The attack, or what skips it and says why."""
    manifest: Manifest
    config: ControlConfig
    origin: Manifest | None
    """The --manifest that gives this control again, if it takes one."""


def describe(attack: AttackScenario) -> str:
    """Its control in a word, as it is when no manifest is given."""
    control = attack.control
    name = Path(_ready_made(attack) or "").stem or weakened_name(
        Path(attack.manifest).stem,
        pages=control.pages,
        unpadded=control.unpadded,
        granted="target" if control.granted else None,
    )
    return str(ControlConfig(name, control.defences_off, control.hybrid))


def set_up(attacks: Iterable[AttackScenario], given: Manifest | None = None) -> list[Setup]:
    """Each control is derived from `given`, or else from the attack's own manifest."""
    loaded = cache(load)

    @cache
    def weakened(own: str, **changes: Any) -> Manifest:
        return weaken(given or loaded(own), **changes)

    setups = []
    for attack in attacks:
        if not given and (name := _ready_made(attack)):
            control = attack.control
            config = ControlConfig(loaded(name).name, control.defences_off, control.hybrid)
            setups.append(Setup(_in_its_control(attack), loaded(name), config, None))
        else:
            base = given or loaded(attack.manifest)
            origin = base if given or attack.manifest not in shipped() else None
            scenario = attack if given else unless_it_needs_a_manifest(attack, base)
            setups.append(
                _derived(attack, scenario, base, origin, partial(weakened, attack.manifest))
            )
    return setups


def _in_its_control(attack: AttackScenario) -> AttackScenario:
    if not attack.control.hybrid:
        return attack
    hybrid = copy.copy(attack)
    vars(hybrid)["abi"] = "hybrid"  # it is frozen, and need not have that as a field
    return hybrid


def _ready_made(attack: AttackScenario) -> str | None:
    control, paged = attack.control, weakened_name(attack.manifest, pages=True)
    only_pages = control.pages and not (control.granted or control.unpadded)
    return control.manifest or (paged if only_pages and paged in shipped() else None)


def _derived(
    attack: AttackScenario,
    scenario: Scenario,
    base: Manifest,
    origin: Manifest | None,
    weakened: Callable[..., Manifest],
) -> Setup:
    control, manifest = attack.control, base
    reason = skip_reason(scenario, base) or attack.control_skip_reason(base)
    grant = attack.to_grant(base) if control.granted and not reason else None
    if control.granted and not grant:
        reason = reason or "its control grants its target, and there is no register to grant"
    edits = control.pages or control.granted or control.unpadded
    if not (edits or control.defences_off or control.hybrid):
        reason = reason or f"its control names {control.manifest}, and not how to derive that"
    if edits and not reason:
        try:
            manifest = weakened(pages=control.pages, unpadded=control.unpadded, grant=grant)
        except ManifestError as error:
            reason = f"its control is not a valid manifest: {error}"
    # The IOMMU would do what the padding did, and would stop the DMA of a dead owner.
    covered = control.unpadded or "quiet" in control.defences_off
    off = control.defences_off + ("iommu",) * (covered and base.iommu)
    scenario = Skipped(attack.name, attack.summary, reason) if reason else _in_its_control(attack)
    return Setup(scenario, manifest, ControlConfig(manifest.name, off, control.hybrid), origin)


def run_control(
    attack: AttackScenario,
    artifacts: Artifacts,
    directory: Path,
    snapshots: Snapshots | None = None,
    cpus: int = 1,
    manifest: Manifest | None = None,
) -> Run:
    """Run an attack where it should end `breached`."""
    [setup] = set_up([attack], manifest)
    off = setup.config.defences_off
    done = run(setup.scenario, setup.manifest, artifacts, directory, off, snapshots, cpus)
    return replace(done, control=setup.config)
