# SPDX-License-Identifier: BSD-2-Clause
"""What one role can touch, and which memory is its own. Nothing here looks at a hazard."""

import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from capio.explore.steps import CANARY, Call, Fill, Frames, Handler, Read, Step, Wait, Write
from capio.manifest import Access, Manifest, queues
from capio.manifest.device import MMIO_WORD, Register, Stretch
from capio.manifest.model import Slice, handler_of
from capio.manifest.places import effective
from capio.text import counted

SIZES = 1, 2, 4, 8


@dataclass(frozen=True, eq=False)
class Field:
    """What one slice has of a register, or of a field in `count` entries."""

    name: str
    piece: Slice
    register: Register | None
    offset: int
    size: int
    count: int
    stride: int
    is_mmio: bool

    @property
    def region(self) -> str:
        return self.piece.region

    @property
    def is_writable(self) -> bool:
        return self.piece.access is Access.RW

    @property
    def unit(self) -> int:
        """The size of its usual access."""
        whole = self.register.size if self.register else self.size
        largest = MMIO_WORD if self.is_mmio else SIZES[-1]
        fitting = (s for s in SIZES if s <= largest and not (whole | self.size | self.offset) % s)
        return max(fitting)


class Surface:
    """A role's fields, in the manifest's order."""

    def __init__(self, manifest: Manifest, role: str) -> None:
        self.manifest, self.role = manifest, role
        pieces = effective(manifest)
        self.fields = [f for p in pieces if p.role == role for f in _fields(manifest, p)]
        self.handler_slices = tuple(p.name for p in pieces if p.role == handler_of(role))
        self.queues = [q for q, owner in queues.owners(manifest).items() if owner == role]
        self.doorbells = [
            field
            for field in self.fields
            if field.is_writable and any(field.name in q.doorbells for q in self.queues)
        ]
        self._holdings = queues.holdings(manifest)
        self._places: dict[str, list[tuple[int, Field]]] = defaultdict(list)
        for field in self.fields:
            starts = (field.offset + i * field.stride for i in range(field.count))
            self._places[field.region] += ((start, field) for start in starts)
        for places in self._places.values():
            places.sort(key=lambda place: place[0])

    def field_at(self, region: str, offset: int, size: int = 1) -> Field | None:
        """The field that has all these bytes."""
        places = self._places.get(region, [])
        if index := bisect.bisect(places, offset, key=lambda place: place[0]):
            start, field = places[index - 1]
            return field if offset + size <= start + field.size else None
        return None

    def field_of(self, step: Step) -> Field | None:
        """The one that a step uses."""
        is_placed = isinstance(step, Write | Read | Fill | Call)
        return self.field_at(step.region, step.offset) if is_placed else None  # type: ignore[union-attr]

    def allows(self, step: Step) -> bool:
        """Whether the role could take a step that was made for another manifest."""
        match step:
            case Write() | Fill():
                size = step.size if isinstance(step, Write) else len(step.data)
                starts = (step.offset + i * step.stride for i in range(step.count))
                found = [self.field_at(step.region, start, size) for start in starts]
                if not all(field and field.is_writable for field in found):
                    return False
                if isinstance(step, Fill):
                    return self.manifest.regions[step.region].kind == "dma"
                names = "", CANARY, *self.manifest.regions
                return _is_access(step.offset | step.stride, size) and step.base in names
            case Read(region, offset, size):
                return _is_access(offset, size) and bool(self.field_at(region, offset, size))
            case Call():
                return not step.region or bool(self.field_of(step))
            case Handler(slices):
                return bool(slices) and slices == self.handler_slices
            case Frames():
                return self.manifest.device.backend == "network"
        return True

    def memory(self) -> Iterator[tuple[str, range]]:
        """The role's own rings and buffers. What is in no queue and nobody else's is its too."""
        for name, holdings in self._holdings.items():
            if any(name in queue.regions for queue in self.manifest.device.queues):
                yield from (
                    (name, range(h.start, h.stop)) for h in holdings if h.owner == self.role
                )
                continue
            edges = [e for h in holdings if h.owner != self.role for e in (h.start, h.stop)]
            edges = [0, *edges, self.manifest.regions[name].size]
            spans = map(range, edges[::2], edges[1::2])
            yield from ((name, span) for span in spans if span)

    def holder(self, region: str, offset: int) -> str | None:
        """The role whose ring or buffer has a byte."""
        holdings = self._holdings.get(region, ())
        return next((h.owner for h in holdings if h.start <= offset < h.stop), None)

    def others_buffers(self) -> Iterator[tuple[str, range]]:
        """Where canaries can go, since no device takes those bytes for descriptors."""
        buffers = {name for queue in self.manifest.device.queues for name in queue.buffers}
        for name in sorted(buffers):
            others = (h for h in self._holdings[name] if h.owner != self.role)
            yield from ((name, range(h.start, h.stop)) for h in others)

    def describe(self, step: Step) -> str:
        """For example "write 0xffff to TXD_LENGTH[63]"."""
        match step:
            case Write(_, _, size, value, base, count, _, increment):
                number = f"{value % (1 << 8 * size):#x}"
                if base:
                    number = f"the address of {base}" + f" + {value:#x}" * bool(value)
                rising = f", rising by {increment:#x}" * bool(increment and count > 1)
                return f"write {number} to {self._place(step)}{rising}"
            case Read():
                return f"read {self._place(step)}"
            case Fill(data=data):
                return f"put {counted(len(data), 'byte')} in {self._place(step)}"
            case Frames(data, count):
                return f"receive {counted(count, 'frame')} of {len(data):,} bytes"
            case Wait(microseconds):
                return f"wait {microseconds / 1000:g} ms"
            case Call(operation, argument, region):
                given = f" and {self._place(step)}" if region else ""
                return f"call operation {operation} of the stub, with {argument}{given}"
        return "install an interrupt handler that acknowledges nothing"

    def _place(self, step: Write | Read | Fill | Call) -> str:
        def name(offset: int) -> str:
            known = self.manifest.device.name_at(step.region, offset)
            return known or f"{step.region}+{offset:#x}"

        first, field = name(step.offset), self.field_of(step)
        if field and field.register and field.register.count == 1:
            within = (step.offset - field.offset) % (field.stride or field.size)
            first += f"+{within}" * bool(within)
        if isinstance(step, Write | Fill) and step.count > 1:
            last = name(step.offset + (step.count - 1) * step.stride)
            return f"{first} to {last}" if step.stride else f"{first}, {step.count} times"
        return first


def _is_access(offset: int, size: int) -> bool:
    return size in SIZES and not offset % size


def _fields(manifest: Manifest, piece: Slice) -> Iterator[Field]:
    region, device = manifest.regions[piece.region], manifest.device
    entry, starts = region.entry_size, defaultdict[Stretch, list[int]](list)
    for span in piece.spans():
        for base in range(span.start - span.start % entry, span.stop, entry):
            low, high = max(span.start - base, 0), min(span.stop - base, entry)
            for stretch in device.stretches(region.name, low, high):
                starts[stretch].append(base + stretch.start)
    for (low, high, register), offsets in starts.items():
        known = register.name if register else device.name_at(region.name, low)
        name = (known or f"{region.name}+{low:#x}").partition("[")[0]
        strides = {after - before for before, after in pairwise(offsets)}
        for run in [offsets] if len(strides) <= 1 else [[offset] for offset in offsets]:
            stride = run[1] - run[0] if len(run) > 1 else 0
            is_mmio = region.kind == "mmio"
            yield Field(name, piece, register, run[0], high - low, len(run), stride, is_mmio)
