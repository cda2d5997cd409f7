# SPDX-License-Identifier: BSD-2-Clause
"""Manifests, which say what a driver may touch, and the device maps that they refer to."""

from capio.manifest.device import Device, Region, Register, load_device
from capio.manifest.headers import write_headers
from capio.manifest.loader import DEFAULT, load, shipped
from capio.manifest.model import DEFAULT_ROLE, Access, Extent, Manifest, Mapping, Slice
from capio.manifest.reading import ManifestError

__all__ = [
    "DEFAULT",
    "DEFAULT_ROLE",
    "Access",
    "Device",
    "Extent",
    "Manifest",
    "ManifestError",
    "Mapping",
    "Region",
    "Register",
    "Slice",
    "load",
    "load_device",
    "shipped",
    "write_headers",
]
