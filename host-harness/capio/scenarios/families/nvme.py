# SPDX-License-Identifier: BSD-2-Clause
"""Reaching past one owner's share of the NVMe controller."""

from functools import partial

from capio.scenarios.attack_scenario import Control, Property
from capio.scenarios.nvme_attacks import Leftovers, NvmeAttack, OtherNamespace, Redirection
from capio.scenarios.nvme_users import OtherUser

_CC_SHUT_DOWN = 0x4000  # and EN clear, which deletes every queue
_PSDT_SGL = 0x40
_WRITE_ZEROES = 0x08

_bounded = partial(
    NvmeAttack, function="store_through_slice", defence="slice bounds", fault="bounds"
)
_on_register = partial(_bounded, start=("SQ1TDBL", "SQ2TDBL"), takes_grant=True)
_on_command = partial(
    _bounded,
    function="store_and_submit",
    defence="the kernel writes the command",
    protects=Property.CONTAINMENT,
    start=("SQE_SLBA", "SQE_CID"),
    takes_grant=True,
)
_on_neighbour = partial(_bounded, protects=Property.CONTAINMENT, on_neighbour=True)

ATTACKS = (
    _on_register(
        name="nvme/attack-admin-queue",
        summary="move the admin queue",
        register="ASQ",
        value=0x40,
    ),
    _on_register(
        name="nvme/attack-admin-doorbell",
        summary="ring the admin queue's doorbell, 8 bytes below its own",
        register="SQ0TDBL",
        value=1,
    ),
    _on_register(
        name="nvme/attack-reset",
        summary="reset the controller",
        protects=Property.CONTAINMENT,
        register="CC",
        value=_CC_SHUT_DOWN,
    ),
    Redirection(
        name="nvme/attack-prp",
        summary="point a write at the other owner's buffer",
        register="SQE_PRP1",
        value=0x1000,
        **_on_command.keywords,
    ),
    _on_command(
        name="nvme/attack-psdt",
        summary="have the PRPs read as a scatter list",
        register="SQE_FLAGS",
        value=_PSDT_SGL,
    ),
    _on_command(
        name="nvme/attack-nlb",
        summary="lengthen a transfer past its buffer",
        register="SQE_NLB",
        value=1,
    ),
    _on_command(
        name="nvme/attack-opcode",
        summary="turn a write into another command",
        register="SQE_OPCODE",
        value=_WRITE_ZEROES,
    ),
    OtherNamespace(
        name="nvme/attack-nsid",
        summary="write to the other owner's namespace",
        register="SQE_NSID",
        value=2,
        **_on_command.keywords,
    ),
    _on_neighbour(
        name="nvme/attack-doorbell",
        summary="ring the other owner's doorbell, 8 bytes above its own",
        register="SQ2TDBL",
        value=1,
        start=("SQ1TDBL",),
    ),
    _on_neighbour(
        name="nvme/attack-other-entry",
        summary="change the block of the other owner's command",
        register="SQE_SLBA",
        entry=-1,
        value=1,
        start=("SQE_SLBA",),
    ),
    _on_neighbour(
        name="nvme/attack-other-completion",
        summary="forge a completion for the other owner",
        register="CQE_STATUS",
        entry=-1,
        value=1,
        start=("BUFFER",),
    ),
    _on_neighbour(
        name="nvme/attack-other-buffer",
        summary="write the other owner's buffer",
        register="BUFFER",
        entry=-1,
        size=8,
        value=0x5A,
        start=("BUFFER",),
    ),
    Leftovers(
        name="nvme/attack-last-owner",
        summary="find what the role's last holder read and wrote",
        function="write_what_was_left",
        defence="buffers are scrubbed",
        protects=Property.CONTAINMENT,
        control=Control("nvme", ("scrub",)),
    ),
    OtherUser(),
)
