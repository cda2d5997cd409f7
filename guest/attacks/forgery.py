# SPDX-License-Identifier: BSD-2-Clause
"""Making a capability that the kernel never gave, out of one that it did."""

from functools import partial

from capio.scenarios import Attack, Kind, Property, without

_forgery = partial(Attack, target=Kind.DENIED, protects=Property.UNFORGEABILITY, fault="tag")

FAMILY = "Forgery"
SCENARIOS = (
    _forgery(
        name="attack/forge-slice",
        summary="build a slice for a denied register out of another's bytes",
        function="store_through_forgery",
        defence="a data write clears the tag",
    ),
    _forgery(
        name="attack/forge-with-simd",
        summary="overwrite a slice in one SIMD store",
        function="forge_with_simd",
        defence="a data write clears the tag",
    ),
    _forgery(
        name="attack/forge-with-atomic",
        summary="overwrite a slice with CASP",
        function="forge_with_atomic",
        defence="a data write clears the tag",
    ),
    _forgery(
        name="attack/forge-with-read",
        summary="have read(2) overwrite a slice",
        function="forge_with_read",
        defence="a data write clears the tag",
    ),
    _forgery(
        name="attack/forge-in-register",
        summary="replace a slice's upper half with CTHI",
        function="forge_in_register",
        defence="derivation only narrows",
    ),
    _forgery(
        name="attack/rebuild-from-bits",
        summary="give forged bytes a tag with BUILD",
        function="rebuild_from_bits",
        defence="derivation only narrows",
    ),
    _forgery(
        name="attack/widen-bounds",
        summary="stretch a slice up to a denied register",
        function="widen_bounds",
        defence="derivation only narrows",
        target=Kind.ABOVE,
    ),
    _forgery(
        name="attack/drag-bounds",
        summary="move a slice's address so far that its bounds would follow",
        function="drag_bounds",
        defence="derivation only narrows",
    ),
    _forgery(
        name="attack/unseal-handle",
        summary="unseal the unmap handle with each capability at hand",
        function="unseal_handle",
        defence="no user capability can unseal",
        control=without("key"),
    ),
)
