# SPDX-License-Identifier: BSD-2-Clause
"""What a role holds, going by the places of its slices. attacks/places.c does the same."""

import re
from collections.abc import Iterable

from capio.manifest import Access, Manifest, queues

TRANSMIT = "TDT", "TXD_LENGTH", "TXD_COMMAND", "TX_BUFFER"
"""What a role must be able to write, to send what it likes."""

_DRIVER_WRITES = *TRANSMIT, "TXD_STATUS", "RDT", "RXD_STATUS"
_DRIVER_READS = "RXD_LENGTH", "RXD_ERRORS", "RX_BUFFER"


def on_second_queue(register: str) -> str:
    """The e1000e's register that is to its second transmit queue as this one is to the first."""
    return re.sub(r"^(TD(?:T|H|BAL)$|TXD?(?=_))", r"\g<1>1", register)


def has_only_second_queue(manifest: Manifest, role: str) -> bool:
    """If so, its programs take the first transmit queue's names for the second's."""
    return not any(
        piece.region in ("tx-ring", "tx-buffers")
        for piece in manifest.slices
        if piece.role == role and piece.access is not Access.KERNEL
    )


def lacking(
    manifest: Manifest, role: str, writes: Iterable[str] = (), reads: Iterable[str] = ()
) -> list[str]:
    """Those of the registers that the role cannot write, or read, whole."""

    def access(name: str) -> Access:
        second = has_only_second_queue(manifest, role)
        return manifest.access_to(on_second_queue(name) if second else name, role)

    unwritable = [name for name in writes if access(name) is not Access.RW]
    return unwritable + [name for name in reads if access(name) is Access.KERNEL]


def can_overread(manifest: Manifest, role: str) -> bool:
    """Whether the role can give the card a length that passes a buffer: it takes the high byte."""
    second = has_only_second_queue(manifest, role)
    length = manifest.device.register("TXD1_LENGTH" if second else "TXD_LENGTH")
    entry = manifest.regions[length.region].entry_size
    return not lacking(manifest, role, ["TDT"]) and any(
        (length.end - 1 - span.start) % entry < len(span)
        for piece in manifest.slices
        if (piece.role, piece.region, piece.access) == (role, length.region, Access.RW)
        for span in piece.spans()
    )


def holder(manifest: Manifest, writes: Iterable[str] = (), reads: Iterable[str] = ()) -> str | None:
    """The first role that lacks none of the registers."""
    writes, reads = tuple(writes), tuple(reads)
    return next((r for r in manifest.roles if not lacking(manifest, r, writes, reads)), None)


def driver(manifest: Manifest) -> str | None:
    """The first role under which the e1000e's driver can receive and send."""
    return holder(manifest, _DRIVER_WRITES, _DRIVER_READS)


def receiver(manifest: Manifest) -> str | None:
    """The role that drives the receive queue."""
    owners = queues.owners(manifest).items()
    return next((role for queue, role in owners if queue.name == "rx"), None)


def lack_of_driver(manifest: Manifest) -> str | None:
    """The skip reason of whatever needs such a role."""
    if driver(manifest):
        return None
    lacks = (lacking(manifest, role, _DRIVER_WRITES, _DRIVER_READS) for role in manifest.roles)
    fewest = min(lacks, key=len, default=[*_DRIVER_WRITES, *_DRIVER_READS])
    return f"needs a role that can receive and send, which takes slices of {', '.join(fewest)} too"
