# SPDX-License-Identifier: BSD-2-Clause
"""What `capio trace` selects and counts events by."""

from capio.trace.events import Blocked, Dma, Event


def kind(event: Event) -> str:
    """The `event` key."""
    return str(event.__struct_config__.tag)


def actor(event: Event, stock: bool = False) -> str | None:
    """Who made an access: "process", "kernel" or "device". None if the trace does not say.

    In our log an access with no CPU is a device's. QEMU-CHERI's, which is `stock`, names no CPU.
    """
    if isinstance(event, Dma) or (isinstance(event, Blocked) and event.fault == "iommu"):
        return "device"
    if event.el is None:
        return None if stock or isinstance(event, Blocked) else "device"
    return "kernel" if event.el else "process"


def fault(event: Event) -> str | None:
    """What stopped an access."""
    return event.fault if isinstance(event, Blocked) else None


def stem(register: str) -> str:
    """A register's name without its indices."""
    return register.partition("[")[0]
