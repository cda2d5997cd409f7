# SPDX-License-Identifier: BSD-2-Clause
"""Tells the fuzzer of a role's queues, in the arguments that guest/tests/fuzz/queues.c reads."""

import random
from collections.abc import Iterator

from capio.manifest import Access, Manifest, Register
from capio.manifest.device import Queue

# What fits on the guest's command line, and in the fuzzer's tables.
_MOST_CHARACTERS = 700
_MOST_QUEUES = 16
_WORD_SIZES = (1, 2, 4, 8)


def arguments(manifest: Manifest, role: str, generator: random.Random) -> list[str]:
    """Of more queues than fit, `generator` picks some."""
    numbers = {name: number for number, name in enumerate(manifest.regions)}
    buffers = {name for queue in manifest.device.queues for name in queue.buffers}
    writable = {piece.region for piece in manifest.granted(role) if piece.access is Access.RW}
    words = [f"buffers={numbers[name]}" for name in numbers if name in buffers & writable]

    queues = [list(_places(manifest, role, queue, numbers)) for queue in manifest.device.queues]
    queues = [queue for queue in queues if len(queue) > 1]
    for queue in generator.sample(queues, min(len(queues), _MOST_QUEUES)):
        words += queue
    while len(" ".join(words)) > _MOST_CHARACTERS:
        words.pop()
    return words


def _places(manifest: Manifest, role: str, queue: Queue, numbers: dict[str, int]) -> Iterator[str]:
    """The queue, and those of its doorbells and fields that the role can write."""
    device = manifest.device
    rings = [manifest.regions[name] for name in queue.rings]
    spans = {ring.name: device.span(queue, ring) for ring in rings}
    entries = {ring.name: len(spans[ring.name]) // ring.entry_size for ring in rings}
    yield f"queue={min(entries.values(), default=0)}"

    def can_write(register: Register, offset: int) -> bool:
        granted = manifest.access_at(register.region, offset, register.size, role)
        return granted is Access.RW and register.size in _WORD_SIZES

    for bell in map(device.register, queue.doorbells):
        if can_write(bell, bell.offset):
            yield f"bell={numbers[bell.region]},{bell.offset},{bell.size}"
    for field in device.registers.values():
        # A field with another hazard has no sound value that the map could tell.
        if field.region in spans and (field.reach or not field.hazards):
            ring, offset = field.region, spans[field.region].start + field.offset
            if can_write(field, offset):
                bits = 0
                for mask in field.bits.values():
                    bits |= mask
                length = manifest.regions[field.reach.region].entry_size if field.reach else 0
                place = numbers[ring], offset, field.size, manifest.regions[ring].entry_size
                yield "field=" + ",".join(map(str, (*place, entries[ring], bits, length)))
