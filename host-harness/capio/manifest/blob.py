# SPDX-License-Identifier: BSD-2-Clause
"""The binary forms of a manifest and of a map.

guest/slicer/core/blob.c and guest/slicer/linux/pci-generic.c read them, and describe the layouts.
"""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING

from capio.manifest.maps import MAX_REGIONS

if TYPE_CHECKING:
    from capio.manifest.device import Device
    from capio.manifest.model import Manifest

MAGIC = b"CAPIOMAN"
VERSION = 1

HEADER = struct.Struct("<8sII32sHHIII")
REGION = struct.Struct("<32sII")
ROLE = struct.Struct("<32s")
ROLE_WITH_USER = struct.Struct("<32sI")
SLICE = struct.Struct("<32sIIIIIIHH")

_MAP = struct.Struct("<32s2H3?B")
_MAP_REGION = struct.Struct("<32s32s4I")
_ALIAS = struct.Struct("<3I")

# enum capio_access and enum capio_mapping of guest/include/capio/types.h
_ACCESS = {"kernel": 0, "ro": 1, "rw": 2}
_MAPPING = {"slices": 0, "pages": 1}
_FLAG_IOMMU = 1
_FLAG_USERS = 2
_ANY_USER = 0xFFFFFFFF


def encode(manifest: Manifest) -> bytes:
    regions, roles = list(manifest.regions), manifest.roles
    records = [REGION.pack(r.name.encode(), r.size, r.padding) for r in manifest.regions.values()]
    if users := manifest.users:
        records += [ROLE_WITH_USER.pack(r.encode(), users.get(r, _ANY_USER)) for r in roles]
    else:
        records += [ROLE.pack(role.encode()) for role in roles]
    records += [
        SLICE.pack(
            piece.name.encode(),
            roles.index(piece.role),
            regions.index(piece.region),
            piece.offset,
            piece.size,
            piece.count,
            piece.stride,
            _ACCESS[piece.access],
            _ACCESS[piece.handler],
        )
        for piece in manifest.slices
    ]
    body = b"".join(records)
    header = HEADER.pack(
        MAGIC,
        VERSION,
        HEADER.size + len(body),
        manifest.device.name.encode(),
        _MAPPING[manifest.mapping],
        _FLAG_IOMMU * manifest.iommu | _FLAG_USERS * bool(users),
        len(regions),
        len(roles),
        len(manifest.slices),
    )
    return header + body


def encode_map(device: Device) -> bytes:
    """All that the generic stub needs to know of a device. The map must have `pci`."""
    assert device.pci
    regions = device.regions.values()
    ids = (int(number, 16) for number in device.pci.split(":"))
    features = device.iommu, device.has_interrupt, device.backend == "disk"
    header = _MAP.pack(device.name.encode(), *ids, *features, len(regions))
    table = b"".join(
        _MAP_REGION.pack(
            region.name.encode(),
            (region.entries_at_least or "").encode(),
            region.kind == "dma",
            region.entry_size,
            region.entries_multiple_of,
            len(region.aliases),
        )
        for region in regions
    )
    aliases = (_ALIAS.pack(a.offset, a.size, a.target) for r in regions for a in r.aliases)
    return header + table.ljust(MAX_REGIONS * _MAP_REGION.size, b"\0") + b"".join(aliases)
