# SPDX-License-Identifier: BSD-2-Clause
"""The attacks, by family. Their code is in guest/attacks/."""

from capio.scenarios.attack_scenario import AttackScenario
from capio.scenarios.families import (
    ce_io,
    deputy,
    dma,
    forgery,
    iommu,
    nvme,
    owners,
    root,
    slices,
    tokens,
)
from capio.scenarios.hazards import Hazards
from capio.scenarios.revocation import RevocationRace
from capio.scenarios.sharing import buffers, compartments, grants, interrupts
from capio.scenarios.sweep import Sweep

FAMILIES: dict[str, tuple[AttackScenario, ...]] = {
    "Slices": slices.ATTACKS,
    "Forgery": forgery.ATTACKS,
    "Tokens": (*tokens.ATTACKS, RevocationRace()),
    "Confused deputy": deputy.ATTACKS,
    "Root": root.ATTACKS,
    "DMA": dma.ATTACKS,
    "Two owners": owners.ATTACKS,
    "IOMMU": iommu.ATTACKS,
    "CE-IO": ce_io.ATTACKS,
    "Sweep": (Sweep(), Hazards()),
    "NVMe": nvme.ATTACKS,
    "Delegation": grants.ATTACKS,
    "Movable buffers": buffers.ATTACKS,
    "Interrupt handlers": interrupts.ATTACKS,
    "Compartments": compartments.ATTACKS,
}
