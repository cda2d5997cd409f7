# SPDX-License-Identifier: BSD-2-Clause
"""Turning the card against the rest of the machine."""

from functools import partial

from capio.scenarios.attack import Attack
from capio.scenarios.attack_scenario import PAPER, Property, without
from capio.scenarios.dma import DmaAfterExit, Inheritance, TxOverread

_CTRL_RST = 1 << 26
_DATA_DESCRIPTOR = 0x10

_overread = partial(
    TxOverread,
    protects=Property.CONTAINMENT,
    defence="padding covers the card's reach",
    control=PAPER,
)

ATTACKS = (
    Attack(
        name="attack/ctrl-reset",
        summary="reset the card",
        function="store_through_slice",
        defence="CTRL is not granted",
        protects=Property.CONTAINMENT,
        control=PAPER,
        register="CTRL",
        value=_CTRL_RST,
        start=("TDT", "RDT"),
        fault="bounds",
        takes_grant=True,
    ),
    Attack(
        name="attack/descriptor-type",
        summary="make a descriptor an extended data descriptor, which reaches further and writes",
        function="store_through_slice",
        defence="the descriptor's type is not granted",
        protects=Property.CONTAINMENT,
        control=PAPER,
        register="TXD_CSO",
        value=_DATA_DESCRIPTOR,
        start=("TXD_COMMAND",),
        fault="bounds",
        takes_grant=True,
    ),
    _overread(
        name="attack/tx-overread",
        summary="send 65,535 bytes from the last buffer",
        function="tx_overread",
    ),
    _overread(
        name="attack/context-descriptor",
        summary="turn a descriptor into offload settings, and use them",
        function="context_descriptor",
    ),
    _overread(
        name="attack/tail-out-of-range",
        summary="move both tails past their rings",
        function="tail_out_of_range",
        needs_access_log=True,
    ),
    _overread(
        name="attack/tail-backwards",
        summary="move the tail back, to replay the ring",
        function="tail_backwards",
    ),
    Inheritance(
        name="attack/last-owners-packets",
        summary="read what the last owner sent and received",
        function="send_what_was_left",
        defence="buffers are scrubbed",
        protects=Property.CONTAINMENT,
        control=without("scrub"),
    ),
    DmaAfterExit(
        name="attack/dma-after-death",
        summary="crash, and leave the card receiving",
        function="die_receiving",
        defence="an exit quiets the card",
        protects=Property.CONTAINMENT,
        control=without("quiet"),
    ),
)
