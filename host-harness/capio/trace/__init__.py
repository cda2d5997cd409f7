# SPDX-License-Identifier: BSD-2-Clause
"""Traces: what reached a device, what the device did, and what a fault stopped."""

from capio.trace.events import Access, Blocked, Capability, Dma, Event, Fault, Hex, Mmio
from capio.trace.file import FORMAT, Header, TraceError, read, read_header, write
from capio.trace.grants import Grant
from capio.trace.layout import Layout, Region, Window, named
from capio.trace.place import Span
from capio.trace.query import Trace

__all__ = [
    "FORMAT",
    "Access",
    "Blocked",
    "Capability",
    "Dma",
    "Event",
    "Fault",
    "Grant",
    "Header",
    "Hex",
    "Layout",
    "Mmio",
    "Region",
    "Span",
    "Trace",
    "TraceError",
    "Window",
    "named",
    "read",
    "read_header",
    "write",
]
