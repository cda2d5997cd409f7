# SPDX-License-Identifier: BSD-2-Clause
"""Going round the slicer as root, by a way that only this card has."""

import errno

from capio.scenarios import Attack, Kind, Property, without

FAMILY = "Root"
SCENARIOS = (
    Attack(
        name="attack/root-io-bar",
        summary="reach the registers through the I/O BAR",
        function="root_io_bar",
        target=Kind.DENIED,
        protects=Property.PROVENANCE,
        defence="the lock",
        control=without("lock"),
        root=True,
        errno=errno.EPERM,
    ),
)
