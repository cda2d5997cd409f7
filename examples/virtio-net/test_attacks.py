# SPDX-License-Identifier: BSD-2-Clause
"""Each attack is stopped, and succeeds in its control."""

from pathlib import Path

import pytest

from capio.scenarios import runnable

POLICY = Path(__file__).with_name("policy.toml")
IOMMU = POLICY.with_name("policy-iommu.toml")
# `capio run --manifest policy.toml` has all the general ones.
GENERAL = ["attack/token-forged", "attack/write-status", "attack/hazards"]


@pytest.mark.parametrize("name", runnable(POLICY, "virtio-net/*", attacks=True) + GENERAL)
def test_attack(run_scenario, name):
    run_scenario(name, POLICY)
    run_scenario(name, POLICY, control=True)


def test_the_iommu_stops_an_overlong_frame(run_scenario):
    run_scenario("virtio-net/overlong", IOMMU)
    run_scenario("virtio-net/overlong", IOMMU, control=True)


@pytest.mark.parametrize("policy", [POLICY, IOMMU], ids=lambda path: path.stem)
def test_a_length_that_stops_the_device_does_not_harm_the_next_owner(run_scenario, policy):
    run_scenario("virtio-net/recovery", policy)
