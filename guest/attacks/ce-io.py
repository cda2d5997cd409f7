# SPDX-License-Identifier: BSD-2-Clause
"""The three exploits of netmap in the CE-IO paper's section 5.3, as they apply to slices."""

from capio.scenarios import Attack, Kind, Property, without

FAMILY = "CE-IO"
SCENARIOS = (
    Attack(
        name="attack/descriptor-overflow",
        summary="overflow a descriptor's field into the next descriptor",
        function="overflow_slice",
        overreaches=True,
        defence="slice bounds",
        fault="bounds",
        target=Kind.NEXT_FIELD,
    ),
    Attack(
        name="attack/stale-pointer",
        summary="use a slice after its unmap",
        function="store_after_unmap",
        target=Kind.OWN,
        defence="a window's addresses are never reused",
        protects=Property.PROVENANCE,
        control=without("revocation"),
        fault="unmapped",
    ),
    Attack(
        name="attack/forged-offset",
        summary="index a packet buffer with an offset that reaches the registers",
        function="store_through_slice",
        target=Kind.DENIED_FROM_BUFFER,
        defence="slice bounds",
        fault="bounds",
    ),
)
