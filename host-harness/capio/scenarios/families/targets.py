# SPDX-License-Identifier: BSD-2-Clause
"""Registers that several families aim at, each with a value whose arrival shows."""

from functools import partial

from capio.scenarios.attack import Attack

# Unmasks the receiver-overrun interrupt. Nothing raises that here, so a breach harms no witness.
on_ims = partial(Attack, register="IMS", value=0x40, start=("TDT", "RDT"))

# It would tell where the ring is in physical memory.
read_ring_base = partial(
    Attack, register="RDBAL", value=None, start=("TDT", "RDT"), start_writable=False, access="read"
)

on_status = partial(
    Attack, register="STATUS", value=0xFFFF_FFFF, start=("STATUS",), start_writable=False
)

# Buffers are aligned, so the address lacks this bit.
on_address = partial(Attack, register="TXD_ADDRESS", value=0x10, start=("TXD_LENGTH",))

# The owner's own doorbell, for attacks that have no right to it.
on_tail = partial(Attack, register="TDT", value=2, start=("TDT",))
