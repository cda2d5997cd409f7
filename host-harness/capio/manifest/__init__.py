# SPDX-License-Identifier: BSD-2-Clause
"""Manifests, which say what a driver may touch, and the device maps that they refer to."""

from capio.errors import HazardWarning
from capio.manifest.device import Device, Hazard, Region, Register, load_device
from capio.manifest.headers import write_headers
from capio.manifest.loader import DEFAULT, load, shipped
from capio.manifest.model import (
    DEFAULT_ROLE,
    Access,
    Extent,
    Manifest,
    Mapping,
    Slice,
    handler_of,
)
from capio.manifest.reading import ManifestError
from capio.manifest.safety import Review, UnsafeManifestError, admit, review

__all__ = [
    "DEFAULT",
    "DEFAULT_ROLE",
    "Access",
    "Device",
    "Extent",
    "Hazard",
    "HazardWarning",
    "Manifest",
    "ManifestError",
    "Mapping",
    "Region",
    "Register",
    "Review",
    "Slice",
    "UnsafeManifestError",
    "admit",
    "handler_of",
    "load",
    "load_device",
    "review",
    "shipped",
    "write_headers",
]
