# SPDX-License-Identifier: BSD-2-Clause
"""Buffers that move: the scenarios, and the attacks."""

from capio.scenarios import iommu
from capio.scenarios.attack_scenario import AttackScenario, Control, Property, without
from capio.scenarios.model import Scenario
from capio.scenarios.sharing.buffer_attacks import (
    DeadOwner,
    DmaAfterSend,
    ForgedSender,
    WriteAfterSend,
    WriteDuringSend,
)
from capio.scenarios.sharing.handoff import Handoff

SCENARIOS: tuple[Scenario, ...] = (
    Handoff(
        name="sharing/buffers-no-copy",
        summary="hand packets to two clients in the pages that the card wrote, behind the IOMMU",
        manifest=iommu.MANIFEST,
        copies=False,
    ),
    Handoff(
        name="sharing/buffers-one-copy",
        summary="hand packets to two clients in movable buffers, with one copy each way",
        copies=True,
    ),
)

ATTACKS: tuple[AttackScenario, ...] = (
    WriteAfterSend(
        name="attack/write-after-send",
        summary="change a message between its receiver's check and its use",
        function="write_after_send",
        defence="a send unmaps the buffer",
        control=without("move"),
        needs_access_log=True,
    ),
    WriteDuringSend(
        name="attack/write-during-send",
        summary="keep writing a buffer on one CPU while another sends it",
        function="write_during_send",
        defence="a send waits for every CPU",
        control=without("move"),
        needs_access_log=True,
    ),
    DmaAfterSend(
        name="attack/dma-after-send",
        summary="have the card change a message between its receiver's check and its use",
        function="receive_after_send",
        manifest=iommu.MANIFEST,
        protects=Property.CONTAINMENT,
        defence="a send takes the buffer from the IOMMU too",
        control=Control(iommu.MANIFEST, ("move",)),
        needs_access_log=True,
    ),
    ForgedSender(
        name="attack/forged-sender",
        summary="send from another client's port, under that client's name",
        function="claim_to_be_another",
        protects=Property.PROVENANCE,
        defence="the kernel names the sender",
        control=without("sender"),
    ),
    DeadOwner(
        name="attack/dead-owners-buffers",
        summary="allocate the buffers in which a killed client had packets",
        function="gather_buffers",
        protects=Property.CONTAINMENT,
        defence="a buffer is scrubbed when it is freed",
        control=without("scrub"),
    ),
)
