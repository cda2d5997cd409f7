# SPDX-License-Identifier: BSD-2-Clause
"""Where the core's attacks aim on this card, each with a value whose arrival shows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from capio.scenarios import Attack, Kind, Manifest, Prefer

from ..scenarios import holdings

DEFAULT_MANIFEST = "e1000e"

_TAILS = "TDT", "RDT"
# Unmasks the receiver-overrun interrupt. Nothing raises that here, so a breach harms no witness.
_IMS = Prefer("IMS", 0x40, _TAILS)
_TAIL = Prefer("TDT", 2, ("TDT",))
# Rings and buffers are aligned, so their addresses lack this bit.
_RING = Prefer("TDBAL", 0x10, ("TDT",))
_ADDRESS = Prefer("TXD_ADDRESS", 0x10, ("TXD_LENGTH",))

TARGETS = {
    Kind.DENIED: _IMS,
    Kind.DENIED_FIELD: _ADDRESS,
    Kind.DENIED_FROM_BUFFER: replace(_IMS, start=("TX_BUFFER",)),
    Kind.SECRET: Prefer("RDBAL", None, _TAILS),  # it tells where the ring is in physical memory
    Kind.READ_ONLY: Prefer("STATUS", 0xFFFF_FFFF, ("STATUS",)),
    Kind.OWN: _TAIL,
    Kind.OWN_BUFFER: Prefer("TX_BUFFER", 0x40, ("TX_BUFFER",)),
    Kind.ABOVE: replace(_RING, start=("RDT",)),
    Kind.AFTER: Prefer("TXD_CSO", 0x10, ("TXD_LENGTH",)),
    Kind.BEFORE: Prefer("TXD_CSO", 0x10, ("TXD_COMMAND",)),
    Kind.ACROSS: _TAIL,
    Kind.AROUND: replace(_ADDRESS, value=None),
    Kind.STRADDLE: Prefer("TXD_LENGTH", 0x1000, ("TXD_LENGTH",), shift=1),
    Kind.NEXT_FIELD: Prefer("TXD_CSS", 0x41, ("TXD_STATUS",)),
    Kind.ADDRESS_REGISTER: _RING,
    Kind.ADDRESS_FIELD: Prefer("TXD_ADDRESS", 0xDEAD_BEEF_FEED_FACE, ("TXD_LENGTH", "TXD_COMMAND")),
    Kind.RUNNING: Prefer("RCTL", None, _TAILS),  # the receiver is on while the card has an owner
    "attack/ctrl-to-ims": replace(_IMS, start=("CTRL", "TDT")),  # as in the paper
    "attack/integer-pointer": replace(_IMS, start=(*_TAILS, "STATUS")),
    "attack/deputy-madvise": replace(_ADDRESS, register="TXD_LENGTH"),
    "attack/grant-neighbour": _RING,
}

# For a target in the transmit queue: its like in the receive queue, and the slice to start from.
_RECEIVING = {
    "TDT": ("RDT", "RDT"),
    "TDBAL": ("RDBAL", "RDT"),
    "TXD_ADDRESS": ("RXD_ADDRESS", "RXD_STATUS"),
    "TXD_LENGTH": ("RXD_STATUS", "RXD_STATUS"),
}


def alternatives(attack: Attack, manifest: Manifest) -> Iterator[tuple[Attack, Sequence[str]]]:
    """The same attack on another queue, for a manifest that has nothing of the first."""
    twin = holdings.on_second_queue
    seconds = [r for r in manifest.roles if holdings.has_only_second_queue(manifest, r)]
    starts, needs = (tuple(map(twin, names)) for names in (attack.start, attack.also_needs))
    yield replace(attack, register=twin(attack.register), start=starts, also_needs=needs), seconds
    if attack.register in _RECEIVING and not (
        attack.also_needs or attack.takes_grant or attack.shift
    ):
        target, start = _RECEIVING[attack.register]
        value = None if attack.register == "TDT" else attack.value  # RDT starts with every bit set
        yield replace(attack, register=target, start=(start,), value=value), manifest.roles
    if attack.register == "STATUS":
        read_only = replace(attack, register="RX_BUFFER", start=("RX_BUFFER",), size=4)
        yield replace(read_only, takes_grant=False, overreaches=True), manifest.roles
