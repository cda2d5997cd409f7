# SPDX-License-Identifier: BSD-2-Clause
"""The owner of one transmit queue against the owner of the other."""

from functools import partial

from capio.scenarios.attack_scenario import Control, Property
from capio.scenarios.cross_owner import BorrowedBuffer, SendersTxOverread, Trespass
from capio.scenarios.owners import MANIFEST

_PAGES = Control(f"{MANIFEST}-page")

_on_tail = partial(
    Trespass,
    manifest=MANIFEST,
    function="store_through_slice",
    control=_PAGES,
    value=2,
    fault="bounds",
)
_from_old_role = partial(
    Trespass,
    manifest=MANIFEST,
    function="store_through_old_role",
    protects=Property.PROVENANCE,
    defence="a window ends with its role",
    control=Control(MANIFEST, ("revocation",)),
    from_old_role=True,
    value=0x55,
    fault="unmapped",
    needs_access_log=True,
)
_borrowed = partial(
    BorrowedBuffer,
    manifest=MANIFEST,
    protects=Property.CONTAINMENT,
    defence="a queue gets only its owner's buffers",
    control=Control(MANIFEST, ("buffer",)),
)

ATTACKS = (
    _on_tail(
        name="owners/attack-tdt1",
        summary="ring the second owner's doorbell, through TDT on the same page",
        victims_queue=1,
        register="TDT1",
        start=("TDT",),
    ),
    _on_tail(
        name="owners/attack-tdt",
        summary="ring the first owner's doorbell, through TDT1",
        victims_queue=0,
        register="TDT",
        start=("TDT1",),
    ),
    _from_old_role(
        name="owners/attack-ring",
        summary="write the other's descriptor, with a slice kept from holding its role",
        victims_queue=0,
        register="TXD_LENGTH",
        start=("TXD_LENGTH",),
    ),
    _from_old_role(
        name="owners/attack-buffer",
        summary="write the other's buffer, likewise",
        victims_queue=1,
        register="TX1_BUFFER",
        start=("TX1_BUFFER",),
        size=8,
    ),
    _borrowed(
        name="owners/attack-call",
        summary="have the stub send the first owner's buffer, given a valid slice of it",
        victims_queue=0,
    ),
    _borrowed(
        name="owners/attack-call1",
        summary="have the stub send the second owner's buffer, likewise",
        victims_queue=1,
    ),
    SendersTxOverread(
        name="owners/attack-overread",
        summary="send 65,535 bytes from the second queue's last buffer",
        manifest=MANIFEST,
        function="tx_overread",
        protects=Property.CONTAINMENT,
        defence="each queue has padding of its own",
        control=_PAGES,
    ),
)
