# SPDX-License-Identifier: BSD-2-Clause
"""The paper's section 5.2 as the paper has it, in pure-capability C."""

from capio.scenarios import InspectPointers, PurecapAttack

FAMILY = "Pure-capability C"
SCENARIOS = (
    InspectPointers(
        name="purecap/inspect-registers",
        summary="print CTRL, STATUS and TDT as pointers, and find none for IMS",
        manifest="e1000e-paper",
        registers=("CTRL", "STATUS", "IMS", "TDT"),
    ),
    PurecapAttack(
        name="purecap/ctrl-to-ims",
        summary="index the pointer to CTRL as far as IMS",
        manifest="e1000e-paper",
        program="ctrl-to-ims",
        register="IMS",
        value=0x40,
        start=("CTRL",),
        offsets=range(0xD0, 0xD1),
        defence="slice bounds",
        fault="bounds",
    ),
)
