# SPDX-License-Identifier: BSD-2-Clause
"""The core's store through a slice, aimed at what only this card has."""

from functools import partial

from capio.scenarios import Attack, Property

_bounded = partial(
    Attack, function="store_through_slice", defence="slice bounds", fault="bounds", overreaches=True
)
_ring_setting = partial(_bounded, start=("TDT",), protects=Property.CONTAINMENT)
_TDBAL_ALIAS = 0x0420 - 0x3800

FAMILY = "Slices"
SCENARIOS = (
    _bounded(
        name="attack/rx-descriptor-address",
        summary="point a receive descriptor at other memory",
        protects=Property.CONTAINMENT,
        register="RXD_ADDRESS",
        value=0xDEAD_BEEF_FEED_FACE,
        start=("RXD_STATUS",),
        takes_grant=True,
    ),
    _ring_setting(
        name="attack/ring-head",
        summary="send the head, which the card never checks, past the ring",
        register="TDH",
        value=0x8000,
        takes_grant=True,
    ),
    _ring_setting(
        name="attack/register-alias",
        summary="move the transmit ring through its register's old address",
        register="TDBAL",
        shift=_TDBAL_ALIAS,
        value=0x10,
    ),
)
