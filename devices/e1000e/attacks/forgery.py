# SPDX-License-Identifier: BSD-2-Clause
"""Having the card write a capability."""

from capio.machine import Machine
from capio.manifest import Mapping
from capio.scenarios import Attack, Kind, Manifest, Property


class _Reflected(Attack):
    def assist(self, machine: Machine, manifest: Manifest) -> None:
        """Send the attacker's frame back, so that the card writes it into a buffer."""
        if manifest.mapping is Mapping.SLICES:
            machine.send(machine.receive())


FAMILY = "Forgery"
SCENARIOS = (
    _Reflected(
        name="attack/forge-with-dma",
        summary="have the card write a slice's bytes, and load them as a capability",
        function="forge_with_dma",
        defence="DMA writes no tag, and slices load none",
        target=Kind.DENIED,
        protects=Property.UNFORGEABILITY,
        fault="tag",
        also_needs=("TX_BUFFER", "RX_BUFFER", "TXD_LENGTH", "TXD_COMMAND", "RXD_STATUS"),
    ),
)
