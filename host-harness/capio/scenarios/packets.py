# SPDX-License-Identifier: BSD-2-Clause
"""The frames of a UDP echo, for scenarios and tests. `capio.network.packets` has more."""

from capio.network.packets import (
    MAX_PAYLOAD,
    Endpoint,
    arp_reply,
    arp_request,
    mismatch,
    udp,
    udp_mismatch,
)

__all__ = ["MAX_PAYLOAD", "Endpoint", "arp_reply", "arp_request", "mismatch", "udp", "udp_mismatch"]
