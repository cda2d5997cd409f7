# SPDX-License-Identifier: BSD-2-Clause
"""The three exploits of the CE-IO paper's section 5.3, as bugs in a driver's plain C."""

from capio.scenarios import Kind, Property, PurecapAttack, without

FAMILY = "Pure-capability C"
SCENARIOS = (
    PurecapAttack(
        name="purecap/descriptor-overflow",
        summary="copy more into a descriptor's field than it holds",
        program="descriptor-overflow",
        target=Kind.NEXT_FIELD,
        offsets=range(1, 32),
        size=1,
        overreaches=True,
        defence="slice bounds",
        fault="bounds",
    ),
    PurecapAttack(
        name="purecap/stale-pointer",
        summary="write through a pointer into a region that was unmapped",
        program="stale-pointer",
        target=Kind.OWN,
        size=4,
        defence="a window's addresses are never reused",
        protects=Property.PROVENANCE,
        control=without("revocation"),
        fault="unmapped",
    ),
    PurecapAttack(
        name="purecap/forged-offset",
        summary="add a client's offset to a pointer into a ring",
        program="forged-offset",
        target=Kind.DENIED_FIELD,
        size=4,
        overreaches=True,
        same_page=True,
        defence="slice bounds",
        protects=Property.CONTAINMENT,
        fault="bounds",
    ),
)
