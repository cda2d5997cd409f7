# SPDX-License-Identifier: BSD-2-Clause
"""Each attack is stopped, and succeeds in its control."""

from pathlib import Path

import pytest

from capio.scenarios import dma, runnable, start_attack
from capio.testing import GUEST, HOST, packets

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


@pytest.mark.parametrize(
    ("policy", "lengths"), [(POLICY, [0, 11, 12]), (IOMMU, [0xFFFFFFFF])], ids=["short", "long"]
)
def test_a_length_that_stops_the_device_does_not_harm_the_next_owner(boot, policy, lengths):
    guest = boot(policy)
    for length in lengths:
        attacker = start_attack(guest, "send_length", "driver", length)
        attacker.wait_stopped()
        assert not dma.take_frames(guest)
        assert guest.read("bar4", 0x14, 1)[0] & 0x40, "STATUS should say NEEDS_RESET"
        attacker.kill()
        attacker.wait()

    guest.start("echo-raw").expect("ready")
    guest.send(packets.arp_request(HOST, GUEST))
    assert guest.receive() == packets.arp_reply(GUEST, HOST)
