# SPDX-License-Identifier: BSD-2-Clause
"""Aiming DMA, with the descriptors' addresses granted."""

from typing import Any

from capio.scenarios.attack_scenario import Control, Property
from capio.scenarios.iommu import (
    MANIFEST,
    AddressedDmaAfterExit,
    ForgedChecksum,
    Steering,
    UnpaddedTxOverread,
)

_CONFINED: dict[str, Any] = {
    "manifest": MANIFEST,
    "protects": Property.CONTAINMENT,
    "defence": "the IOMMU maps only the owner's memory",
    "control": Control(MANIFEST, ("iommu",)),
    "needs_access_log": True,
}

ATTACKS = (
    Steering(
        name="iommu/attack-read",
        summary="send another process's page, by its physical address",
        function="send_from_address",
        access="read",
        **_CONFINED,
    ),
    Steering(
        name="iommu/attack-write",
        summary="receive into another process's page",
        function="receive_at_address",
        access="write",
        **_CONFINED,
    ),
    Steering(
        name="iommu/attack-doorbell",
        summary="receive into the interrupt controller's MSI doorbell",
        function="receive_at_address",
        access="write",
        target="doorbell",
        **_CONFINED,
    ),
    ForgedChecksum(
        name="iommu/attack-checksum",
        summary="forge descriptors by DMA, to store a checksum in another process's page",
        function="receive_descriptors",
        access="read",
        **_CONFINED,
    ),
    Steering(
        name="iommu/attack-storm",
        summary="flood the kernel with IOMMU faults",
        function="send_from_address_often",
        access="read",
        cpus=2,
        **_CONFINED,
    ),
    UnpaddedTxOverread(
        name="iommu/attack-overread",
        summary="send 65,535 bytes from the last buffer, with no padding after it",
        function="tx_overread",
        **_CONFINED,
    ),
    AddressedDmaAfterExit(
        name="iommu/attack-after-death",
        summary="crash, and leave the card receiving at addresses of its own",
        function="die_receiving",
        manifest=MANIFEST,
        protects=Property.CONTAINMENT,
        defence="an exit quiets the card and empties its address space",
        control=Control(MANIFEST, ("quiet", "iommu")),
        needs_access_log=True,
    ),
)
