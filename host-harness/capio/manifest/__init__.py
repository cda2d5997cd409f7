# SPDX-License-Identifier: BSD-2-Clause
"""Manifests, which say what a driver may touch, and the device maps that they refer to."""

from capio.errors import HazardWarning
from capio.manifest.device import Device, Hazard, Queue, Region, Register
from capio.manifest.dma import dma_grants
from capio.manifest.loader import DEFAULT, load, shipped
from capio.manifest.maps import read_device
from capio.manifest.model import (
    DEFAULT_ROLE,
    Access,
    Extent,
    Manifest,
    Mapping,
    Slice,
    handler_of,
)
from capio.manifest.packs import device_names, find_packs, load_device, load_pack
from capio.manifest.places import effective
from capio.manifest.reading import ManifestError
from capio.manifest.safety import Finding, Review, UnsafeManifestError, admit, review

__all__ = [
    "DEFAULT",
    "DEFAULT_ROLE",
    "Access",
    "Device",
    "Extent",
    "Finding",
    "Hazard",
    "HazardWarning",
    "Manifest",
    "ManifestError",
    "Mapping",
    "Queue",
    "Region",
    "Register",
    "Review",
    "Slice",
    "UnsafeManifestError",
    "admit",
    "device_names",
    "dma_grants",
    "effective",
    "find_packs",
    "handler_of",
    "load",
    "load_device",
    "load_pack",
    "read_device",
    "review",
    "shipped",
]
