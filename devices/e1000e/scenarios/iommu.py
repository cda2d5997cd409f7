# SPDX-License-Identifier: BSD-2-Clause
"""A driver that fills in its descriptors' addresses, behind the IOMMU."""

from collections.abc import Sequence
from dataclasses import dataclass

from capio.scenarios import Manifest, echo

from . import holdings

MANIFEST = "e1000e-iommu"

_ADDRESSES = "TXD_ADDRESS", "RXD_ADDRESS"


def addressing_role(manifest: Manifest, needs: Sequence[str] = _ADDRESSES) -> str | None:
    """The role that may write these, by default the addresses in both rings, behind the IOMMU."""
    return holdings.holder(manifest, needs) if manifest.iommu else None


def lack_of_addresses(manifest: Manifest, needs: Sequence[str] = _ADDRESSES) -> str | None:
    """The skip reason of every scenario for the IOMMU."""
    if addressing_role(manifest, needs):
        return None
    return f"needs iommu = true, and a role that can write {', '.join(needs)}"


@dataclass(frozen=True)
class AddressingEcho(echo.RawEcho):
    """The raw echo. The stub leaves every address zero, so it works only by the driver's."""

    name: str = "iommu/echo"
    summary: str = "echo UDP through descriptors whose addresses the driver fills in"
    count: int = 2000
    manifest: str = MANIFEST
    cost: int = 2

    def skip_reason(self, manifest: Manifest) -> str | None:
        """The addresses must be the driver's."""
        return lack_of_addresses(manifest)


SCENARIOS = (AddressingEcho(),)
