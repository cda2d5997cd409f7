# SPDX-License-Identifier: BSD-2-Clause
"""Going round the slicer as root, which CE-IO distrusts too."""

import errno
from dataclasses import replace
from functools import partial

from capio.manifest import load
from capio.scenarios import PAGES, Artifacts, Attack, Config, Kind, Property, without


class _WithReplacement(Attack):
    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        """With a valid manifest that gives everything away, where the attacker expects it."""
        files = {"/etc/capio/replacement": load(PAGES.manifest).to_blob()}
        return replace(super().configure(config, artifacts), files=files)


_as_root = partial(
    Attack,
    target=Kind.DENIED,
    protects=Property.PROVENANCE,
    defence="the lock",
    control=without("lock"),
    root=True,
    errno=errno.EPERM,
)
_disturbance = partial(_as_root, protects=Property.CONTAINMENT, target=Kind.RUNNING)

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
