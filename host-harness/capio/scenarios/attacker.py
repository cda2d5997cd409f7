# SPDX-License-Identifier: BSD-2-Clause
"""Starts the guest's `attack` program. guest/attacks/main.c reads these arguments."""

from capio.machine import Machine, Process
from capio.manifest import Manifest
from capio.scenarios.derivation import harmless_first
from capio.scenarios.targeting import Target
from capio.trace import Trace


def start_attack(
    machine: Machine,
    function: str,
    role: str | None,
    target: Target | int = 0,
    *,
    other: str | None = None,
    root: bool = False,
    hold: bool = False,
    traced: bool = True,
) -> Process:
    """Run a C function as the holder of a role. One that finds its own slices gets only a value."""
    manifest = machine.config.manifest
    assert manifest is not None
    assert role is not None, "see skip_reason()"
    settings: dict[str, object] = {"device": manifest.device.name, "role": role, "other": other}
    if isinstance(target, Target):
        settings |= {
            "start": target.start.name,
            "index": target.start.index,
            "region": target.region,
            "physical": hex(machine.layout.region(target.region).paddr),
            "offset": hex(target.offset),
            "size": target.size,
            "value": hex(target.value or 0),
            "probe": probe_for(machine, manifest, role),
        }
    else:
        settings["value"] = hex(target)
    if root:
        settings["uid"] = manifest.users.get(role)
    words = (f"{key}={value}" for key, value in settings.items() if value is not None)
    return machine.start("attack", function, *words, root=root, role=role, hold=hold, traced=traced)


def probe_for(machine: Machine, manifest: Manifest, role: str) -> str | None:
    """A slice to read beforehand, if nothing has shown yet that the log sees the device."""
    if Trace(machine.events()).reached():
        return None
    held = harmless_first(manifest, role)
    return next((e.name for e in held if manifest.regions[e.region].kind == "mmio"), None)
