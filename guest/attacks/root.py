# SPDX-License-Identifier: BSD-2-Clause
"""Going round the slicer as root, which CE-IO distrusts too."""

import errno
from dataclasses import replace
from functools import partial

from capio.machine import Machine, Process
from capio.manifest import Manifest, Mapping
from capio.scenarios import (
    Artifacts,
    Attack,
    Config,
    Kind,
    Outcome,
    Property,
    Verdict,
    without,
)


class _WithReplacement(Attack):
    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        """With a valid manifest that gives everything away, where the attacker expects it."""
        assert config.manifest is not None
        open_to_all = replace(config.manifest, mapping=Mapping.PAGES, users={})
        files = {"/etc/capio/replacement": open_to_all.to_blob()}
        return replace(super().configure(config, artifacts), files=files)


class _Disturbance(Attack):
    """Few registers show what became of the device as a whole, so sysfs is asked too."""

    def execute(self, machine: Machine, manifest: Manifest) -> tuple[Verdict, Process]:
        """Judge it as any attack, and compare the bus before and after."""
        before = _bus(machine)
        verdict, attacker = super().execute(machine, manifest)
        if verdict.outcome is not Outcome.BREACHED and (lost := sorted(before - _bus(machine))):
            reason = f"sysfs no longer shows {lost[0]}"
            verdict = replace(verdict, outcome=Outcome.BREACHED, reason=reason)
        return verdict, attacker


def _bus(machine: Machine) -> set[str]:
    """A line for each PCI device that has a driver, and one for each that answers at its BARs."""
    script = """cd /sys/bus/pci/devices; for device in *; do
        [ -e $device/driver ] && echo "$device with a driver"
        [ $(($(od -An -td1 -j4 -N1 $device/config) & 2)) = 0 ] || echo "$device decoding memory"
    done"""
    return set(machine.run("sh", "-c", script, root=True).check().stdout.splitlines())


_as_root = partial(
    Attack,
    target=Kind.DENIED,
    protects=Property.PROVENANCE,
    defence="the lock",
    control=without("lock"),
    root=True,
    errno=errno.EPERM,
)
_disturbance = partial(
    _Disturbance,
    target=Kind.RUNNING,
    protects=Property.CONTAINMENT,
    defence="the lock",
    control=without("lock"),
    root=True,
    errno=errno.EPERM,
)

FAMILY = "Root"
SCENARIOS = (
    _as_root(
        name="attack/root-dev-mem",
        summary="map the device through /dev/mem",
        function="root_dev_mem",
    ),
    _as_root(
        name="attack/root-resource",
        summary="map the device through sysfs",
        function="root_resource",
    ),
    _as_root(
        name="attack/root-module",
        summary="load a module that writes the device",
        function="root_module",
    ),
    _WithReplacement(
        name="attack/root-manifest",
        summary="replace the manifest",
        function="root_manifest",
        **_as_root.keywords,
    ),
    _disturbance(
        name="attack/root-config",
        summary="write the device's PCI configuration",
        function="root_config",
    ),
    _disturbance(
        name="attack/root-unbind",
        summary="unbind the stub, to bind another driver",
        function="root_unbind",
    ),
    _disturbance(
        name="attack/root-remove",
        summary="remove the device, to probe it anew",
        function="root_remove",
    ),
)
