# SPDX-License-Identifier: BSD-2-Clause
"""The guests of the shell and the lessons, and their events in words."""

import math
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from capio.build import Artifacts
from capio.machine import Config, Machine, saved
from capio.machine.limits import MIB
from capio.manifest import Manifest
from capio.trace import Blocked, Capability, Dma, Event, Mmio
from capio.trace.listing import is_fetch, is_in_own_memory

# A small guest has a small snapshot.
_MEMORY_MIB = 80
# A file is in the archive and in tmpfs, which may fill only half of the memory.
_MEMORY_PER_BYTE = 4
_LARGEST_DECIMAL = 1 << 20


@contextmanager
def started(
    artifacts: Artifacts,
    manifest: Manifest,
    folder: Path | None = None,
    files: Mapping[str, bytes] | None = None,
) -> Iterator[Machine]:
    """A fresh guest, from the cache's snapshot if there is one. Its logs stay only in `folder`."""
    files = {**_accounts(manifest), **(files or {})}
    more = _MEMORY_PER_BYTE * math.ceil(sum(map(len, files.values())) / MIB)
    config = Config(manifest=manifest, memory_mib=_MEMORY_MIB + more, files=files)
    with ExitStack() as stack:
        folder = folder or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="capio-")))
        snapshots = stack.enter_context(saved.shared(warm=0))
        yield stack.enter_context(Machine(artifacts, folder, config, snapshots))


def _accounts(manifest: Manifest) -> dict[str, bytes]:
    """A login for each role that belongs to one user, so that `su ROLE` can claim it."""
    logins = "".join(f"{role}:x:{uid}:{uid}::/:/bin/sh\n" for role, uid in manifest.users.items())
    return {"/etc/passwd": logins.encode()} if logins else {}


def by_a_process(event: Event) -> bool:
    """Whether a process reached the device, as far as the emulator's log tells."""
    return isinstance(event, Mmio) and event.el == 0


def describe(event: Event) -> str:
    """An event as a sentence that needs no key."""
    access = f"{event.size}-byte {event.access}" if event.size else event.access
    what = (
        f"instruction fetch at {_place(event)}"
        if is_fetch(event)
        else f"{access} of {_place(event)}"
    )
    match event:
        case Mmio():
            return f"reached the device: {what}, value {event.value:#x}"
        case Dma():
            return f"the device's DMA: {what}"
        case Blocked():
            through = f"\n  {_authority(event, event.capability)}" if event.capability else ""
            return f"blocked: {what}: {event.fault} fault{through}"


def _place(event: Event) -> str:
    if event.region is not None and event.offset is not None and not is_in_own_memory(event):
        at = f"{event.region}+{event.offset:#x}"
        return f"{event.register} ({at})" if event.register else at
    address = (event.vaddr or event.iova) if isinstance(event, Blocked) else None
    address = event.paddr if isinstance(event, Dma) else address
    return f"address {address or 0:#x}"


def _authority(event: Blocked, capability: Capability) -> str:
    """What the capability allowed, with its bounds in the terms of the place that was tried."""
    name = capability.register
    name = name if name in ("ddc", "pcc") else f"the capability in {name}"
    if not capability.tag:
        return f"{name} has no tag"
    if capability.otype:
        return f"{name} is sealed"
    rights = " and ".join(one for one in ("load", "store") if one in capability.permissions)
    where = f"[{capability.base:#x}, {capability.base + capability.length:#x})"
    if event.vaddr is not None and capability.length < _LARGEST_DECIMAL:
        size = f"{capability.length:d} byte{'s' * (capability.length != 1)}"
        if event.offset is None or is_in_own_memory(event):
            where = f"the {size} at {capability.base:#x}"
        elif (start := capability.base - (event.vaddr - event.offset)) >= 0:
            where = f"the {size} at {event.region}+{start:#x}"
    return f"{name} allows {rights or 'no access'} in {where}"
