# SPDX-License-Identifier: BSD-2-Clause
"""The grants that processes have derived or accepted, as the guest's kernel lists them."""

from dataclasses import dataclass
from operator import attrgetter

from capio.errors import TestbedError
from capio.manifest import Access

PATH = "/proc/capio/grants"


@dataclass(frozen=True, kw_only=True)
class Grant:
    """Some bytes of a device's region, or of plain memory, in one process."""

    serial: int
    parent: int | None
    """The serial of what it was made from. None for a role's slice, and for new memory."""
    device: str | None
    """None for plain memory, and so is `role`."""
    region: str
    role: str | None
    pid: int
    offset: int
    size: int
    access: Access
    vaddr: int
    paddr: int


def parse(text: str) -> list[Grant]:
    """The grants in the file, oldest first. A last line that is cut short is left out."""
    try:
        return sorted(map(_grant, text.split("\n")[:-1]), key=attrgetter("serial"))
    except ValueError as error:
        raise TestbedError(f"the guest's kernel reported a bad grant: {error}") from error


def _grant(line: str) -> Grant:
    serial, parent, device, region, role, pid, offset, size, access, vaddr, paddr = line.split()
    return Grant(
        serial=int(serial),
        parent=int(parent) or None,
        device=None if device == "-" else device,
        region=region,
        role=None if device == "-" else role,
        pid=int(pid),
        offset=int(offset, 16),
        size=int(size, 16),
        access=Access(access),
        vaddr=int(vaddr, 16),
        paddr=int(paddr, 16),
    )
