# SPDX-License-Identifier: BSD-2-Clause
"""Going round the slicer as root, which CE-IO distrusts too."""

import errno
from dataclasses import replace
from functools import partial

from capio import manifest
from capio.build import Artifacts
from capio.machine import Config
from capio.scenarios.attack import Attack
from capio.scenarios.attack_scenario import PAGES, Property, without
from capio.scenarios.families.targets import on_ims


class _WithReplacement(Attack):
    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        """With a valid manifest that gives everything away, where the attacker expects it."""
        files = {"/etc/capio/replacement": manifest.load(PAGES.manifest).to_blob()}
        return replace(super().configure(config, artifacts), files=files)


_as_root = partial(
    on_ims,
    protects=Property.PROVENANCE,
    defence="the lock",
    control=without("lock"),
    root=True,
    errno=errno.EPERM,
)
# The receiver is on while the card has an owner.
_disturbance = partial(_as_root, protects=Property.CONTAINMENT, register="RCTL", value=None)

ATTACKS = (
    _as_root(
        name="attack/root-dev-mem",
        summary="map the card through /dev/mem",
        function="root_dev_mem",
    ),
    _as_root(
        name="attack/root-resource",
        summary="map the card through sysfs",
        function="root_resource",
    ),
    _as_root(
        name="attack/root-io-bar",
        summary="reach the registers through the I/O BAR",
        function="root_io_bar",
    ),
    _as_root(
        name="attack/root-module",
        summary="load a module that writes the card",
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
        summary="write the card's PCI configuration",
        function="root_config",
    ),
    _disturbance(
        name="attack/root-unbind",
        summary="unbind the stub, to bind another driver",
        function="root_unbind",
    ),
    _disturbance(
        name="attack/root-remove",
        summary="remove the card, to probe it anew",
        function="root_remove",
    ),
)
