# SPDX-License-Identifier: BSD-2-Clause
"""Asking the stub to point a descriptor at memory on insufficient authority."""

import errno
from functools import partial

from capio.scenarios import Attack, Property, without

_buffer_call = partial(
    Attack,
    register="TXD_ADDRESS",
    start=("TXD_LENGTH",),
    protects=Property.CONTAINMENT,
    defence="the stub checks the capability",
    control=without("buffer"),
    also_needs=("TX_BUFFER",),
    errno=errno.EFAULT,
)

FAMILY = "Confused deputy"
SCENARIOS = (
    _buffer_call(
        name="attack/buffer-untagged",
        summary="point a descriptor with a capability that has no tag",
        function="buffer_untagged",
    ),
    _buffer_call(
        name="attack/buffer-short",
        summary="point a descriptor with a capability one byte too short",
        function="buffer_short",
        errno=errno.EMSGSIZE,
    ),
    _buffer_call(
        name="attack/buffer-read-only",
        summary="receive into a buffer with a read-only capability",
        function="buffer_read_only",
        register="RXD_ADDRESS",
        entry=-1,
        start=("RXD_STATUS",),
        also_needs=("RX_BUFFER",),
        errno=errno.EACCES,
    ),
    _buffer_call(
        name="attack/buffer-unmapped",
        summary="point a descriptor with a capability that was revoked",
        function="buffer_unmapped",
        control=without("revocation"),
    ),
    _buffer_call(
        name="attack/buffer-unpadded",
        summary="transmit from outside the padded arena",
        function="buffer_unpadded",
        also_needs=("RX_BUFFER",),
    ),
    _buffer_call(
        name="attack/buffer-race",
        summary="change the buffer from a second CPU during the call",
        function="buffer_race",
        defence="arguments are read once",
        also_needs=("TX_BUFFER", "RX_BUFFER"),
        cpus=2,
    ),
    Attack(
        name="attack/token-other-device",
        summary="point a descriptor, with the token of another device",
        function="token_of_other_device",
        family="Tokens",
        register="TXD_ADDRESS",
        start=("TXD_LENGTH",),
        defence="a token is bound to its device",
        protects=Property.PROVENANCE,
        control=without("serial"),
        also_needs=("TX_BUFFER",),
        beside=("edu",),
        errno=errno.EOPNOTSUPP,
    ),
)
