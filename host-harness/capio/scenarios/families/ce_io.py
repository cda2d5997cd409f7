# SPDX-License-Identifier: BSD-2-Clause
"""The three exploits of netmap in the CE-IO paper's section 5.3, as they apply to slices."""

from capio.scenarios.attack import Attack
from capio.scenarios.attack_scenario import Property, without
from capio.scenarios.families.targets import on_ims, on_tail

ATTACKS = (
    Attack(
        name="attack/descriptor-overflow",
        summary="overflow a descriptor's field into the next descriptor",
        function="overflow_slice",
        overreaches=True,
        defence="slice bounds",
        register="TXD_CSS",
        value=0x41,
        start=("TXD_STATUS",),
        fault="bounds",
    ),
    on_tail(
        name="attack/stale-pointer",
        summary="use a slice after its unmap",
        function="store_after_unmap",
        defence="a window's addresses are never reused",
        protects=Property.PROVENANCE,
        control=without("revocation"),
        fault="unmapped",
    ),
    on_ims(
        name="attack/forged-offset",
        summary="index a packet buffer with an offset that reaches the registers",
        function="store_through_slice",
        defence="slice bounds",
        start=("TX_BUFFER",),
        fault="bounds",
    ),
)
