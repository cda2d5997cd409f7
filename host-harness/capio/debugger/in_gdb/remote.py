# SPDX-License-Identifier: BSD-2-Clause
"""What gdb cannot tell by itself, from capio's server."""

import gdb

from capio.debugger.packets import Link
from capio.isa.capability import Capability

_GRANULE = 16
_links: list[Link] = []


def connect(socket: str) -> None:
    _links.append(Link.connect(socket))


def ask(request: str) -> str | None:
    """The requests are listed in server.py. None if there is no such thing, or gdb has detached."""
    try:
        answer = _links[-1].ask(request)
    except ConnectionError:
        return None
    return None if answer == "none" else answer


def in_register(name: str) -> Capability:
    value = gdb.newest_frame().read_register(name)
    return Capability(int(value["address"]), int(value["high_bits"]), bool(value["tag"]))


def in_memory(address: int) -> Capability | None:
    if address % _GRANULE or not (answer := ask(f"capability:{address:x}")):
        return None
    value, meta, tag = (int(number, 16) for number in answer.split(","))
    return Capability(value, meta, bool(tag))
