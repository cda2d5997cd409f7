# SPDX-License-Identifier: BSD-2-Clause
"""The guest's servers, on each network stack: how to boot for them, start them and reach them."""

from capio.services.peer import Peer
from capio.services.ports import Listeners, listen, offer, relay
from capio.services.servers import (
    BASELINE_SETTINGS,
    PORTS,
    Service,
    Stack,
    configure,
    lack_of,
    launch,
    own_program,
    quiet_level,
    start,
)

__all__ = [
    "BASELINE_SETTINGS",
    "PORTS",
    "Listeners",
    "Peer",
    "Service",
    "Stack",
    "configure",
    "lack_of",
    "launch",
    "listen",
    "offer",
    "own_program",
    "quiet_level",
    "relay",
    "start",
]
