# SPDX-License-Identifier: BSD-2-Clause
"""What the map and the manifest say of a network card's driver: its role and its queues."""

from capio.build import net
from capio.machine import Config
from capio.machine.command import has_network
from capio.manifest import DEFAULT_ROLE, Access, Manifest, queues
from capio.manifest.device import Queue

_BOTH_WAYS = 2
_MOST_IN_FLIGHT = 32


def lack_of_network(manifest: Manifest) -> str | None:
    """Why no frame can reach the device, if none can."""
    if has_network(Config(manifest=manifest)):
        return None
    return f'needs a network card, and the map of {manifest.device.name} lacks backend = "network"'


def lack_of_servers(manifest: Manifest) -> str | None:
    """Why the device's pack has no echo servers and no memcached, if it has none."""
    device = manifest.device
    if not net.has_driver(device.folder):
        return f"needs a driver that fills in <capio/net.h>: add one to {device.name}/driver/"
    return None


def role(manifest: Manifest) -> str:
    """The first role that can drive two queues, to receive and to send.

    If none can, the likeliest is tried, and its driver says what it lacks.
    """
    able = (name for name in manifest.roles if len(_usable(manifest, name)) >= _BOTH_WAYS)
    likeliest = manifest.roles[0] if len(manifest.roles) == 1 else DEFAULT_ROLE
    return next(able, likeliest)


def queues_of(manifest: Manifest, name: str) -> list[Queue]:
    """The queues that a role owns or can drive, in the map's order."""
    owners, usable = queues.owners(manifest), _usable(manifest, name)
    return [q for q in manifest.device.queues if q in usable or owners.get(q) == name]


def entries(manifest: Manifest, queue: Queue, region: str) -> int:
    """How many of a region's entries are the queue's."""
    whole = manifest.regions[region]
    return len(manifest.device.span(queue, whole)) // whole.entry_size


def window(manifest: Manifest, name: str | None = None) -> int:
    """How many frames to keep in flight, so that no queue of the role fills."""
    sizes = [
        entries(manifest, queue, region)
        for queue in queues_of(manifest, name or role(manifest))
        for region in queue.regions
    ]
    # A region of one entry is a structure, such as a ring's header.
    return min([_MOST_IN_FLIGHT, *(size // 2 for size in sizes if size > 1)])


def _usable(manifest: Manifest, name: str) -> list[Queue]:
    """Those whose doorbells the role can ring, with every field that a driver needs."""

    def has(register: str, needed: str) -> bool:
        return manifest.access_to(register, name) in (Access.RW, Access(needed))

    def has_some(region: str) -> bool:
        mine = (s for s in manifest.slices if (s.role, s.region) == (name, region))
        return any(piece.access is not Access.KERNEL for piece in mine)

    fields = manifest.device.registers.values()
    return [
        queue
        for queue in manifest.device.queues
        if all(has(doorbell, "rw") for doorbell in queue.doorbells)
        and all(has(f.name, f.driver) for f in fields if f.driver and f.region in queue.regions)
        and all(map(has_some, queue.buffers))
    ]


def lack_of_role(manifest: Manifest) -> str | None:
    """The skip reason of what needs a role that can both receive and send."""
    if len(manifest.device.queues) < _BOTH_WAYS:
        return None
    if len(_usable(manifest, role(manifest))) >= _BOTH_WAYS:
        return None
    return "needs a role that can receive and send, which takes all that two queues' driver needs"
