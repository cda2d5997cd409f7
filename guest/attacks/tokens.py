# SPDX-License-Identifier: BSD-2-Clause
"""Acting as the device's owner without being it."""

import errno
from functools import partial

from capio.scenarios import Attack, Kind, Property, without

_forged = partial(
    Attack,
    target=Kind.OWN,
    protects=Property.UNFORGEABILITY,
    defence="tokens are sealed by the kernel",
    control=without("seal"),
    errno=errno.EPERM,
)
_borrowed = partial(
    Attack,
    target=Kind.OWN,
    protects=Property.PROVENANCE,
    defence="a token is bound to its process",
    control=without("owner"),
    errno=errno.EPERM,
)

FAMILY = "Tokens"
SCENARIOS = (
    _forged(
        name="attack/token-forged",
        summary="map with a bytewise copy of the token",
        function="token_from_bytes",
    ),
    _forged(
        name="attack/token-altered",
        summary="map with a token whose permissions were changed",
        function="token_altered",
    ),
    _forged(
        name="attack/token-self-sealed",
        summary="map with a token that the process sealed itself",
        function="token_sealed_by_us",
    ),
    _forged(
        name="attack/token-from-handle",
        summary="map with the unmap handle for a token",
        function="token_from_handle",
        control=without("seal", "serial"),
    ),
    Attack(
        name="attack/handle-as-pointer",
        summary="use the unmap handle as a slice",
        function="store_through_handle",
        target=Kind.DENIED,
        defence="handles are sealed",
        protects=Property.UNFORGEABILITY,
        fault="seal",
        control=without("opaque"),
    ),
    _borrowed(
        name="attack/token-stale",
        summary="map with a token from before a detach",
        function="token_from_before_detach",
        defence="a token ends with its role",
        control=without("serial"),
    ),
    _borrowed(
        name="attack/token-after-fork",
        summary="map from a child, with its parent's token",
        function="token_after_fork",
    ),
    _borrowed(
        name="attack/token-shared-memory",
        summary="map from another process in the same address space",
        function="token_in_shared_memory",
    ),
    _borrowed(
        name="attack/passed-descriptor",
        summary="map with a descriptor and a token sent over a socket",
        function="token_over_socket",
        defence="the descriptor carries no authority",
        control=without("seal", "owner"),
    ),
    _borrowed(
        name="attack/second-attach",
        summary="claim a role that has an owner",
        function="second_attach",
        defence="a role has one owner",
        control=without("exclusive"),
        errno=errno.EBUSY,
    ),
)
