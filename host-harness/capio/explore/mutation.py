# SPDX-License-Identifier: BSD-2-Clause
"""Makes new sequences out of old ones. It goes by sizes and places, and knows no device."""

from collections.abc import Callable, Mapping, Sequence
from random import Random

from msgspec.structs import replace

from capio.explore.calibration import FRAME, OPERATIONS
from capio.explore.steps import (
    CANARY,
    LONGEST_WAIT,
    MOST_FRAMES,
    Call,
    Fill,
    Frames,
    Handler,
    Read,
    Step,
    Steps,
    Wait,
    Write,
)
from capio.explore.surface import SIZES, Field, Surface
from capio.network import packets

_LONGEST = 64
_FRAME_SIZES = 14, 60, 61, 128, 1024, 1514, 1518, 1522, 2048, 2049, 4096, 9018, 16384
_ETHER_TYPES = b"\x08\x00", b"\x86\xdd", b"\x81\x00", b"\x88\xa8", b"\x08\x06", b"\x88\xf7"
_LONGEST_FILL = 256
_MOST_CONSTANTS = 512


class Mutator:
    """`values` has what the registers hold at first."""

    def __init__(
        self, surface: Surface, values: Mapping[tuple[str, int], int], takes_frames: bool, seed: str
    ) -> None:
        self.avoided: Mapping[Field | None, bool] = {}
        """Fields to use seldom, or with True never."""
        self._random = Random(seed)
        self._surface, self._values = surface, values
        self._regions = list(surface.manifest.regions.values())
        self._constants: list[tuple[int, str]] = []
        self._memory = [field for field in surface.fields if not field.is_mmio]
        self._readable = [field for field in surface.fields if field.is_mmio]
        writable = [field for field in surface.fields if field.is_writable]
        # A few doorbells must not drown among a whole BAR's registers.
        self._writable = writable + surface.doorbells * (1 + len(writable) // 8)
        self._entries = sorted({r.entries for r in self._regions if r.entries > 1}) or [1]
        makers: dict[Callable[[], Step], int] = {
            self._write: 70 * bool(writable),
            self._read: 4 * bool(self._readable),
            self._frames: 14 * takes_frames,
            self._wait: 1,
            self._call: 1,
            self._handler: bool(surface.handler_slices),
        }
        self._makers = [maker for maker, weight in makers.items() for _ in range(weight)]

    def learn(self, value: int, base: str = "") -> None:
        """A value that the driver wrote, or that the model looks for."""
        if len(self._constants) < _MOST_CONSTANTS and (value, base) not in self._constants:
            self._constants.append((value, base))

    def mutate(self, parent: Steps, mate: Steps) -> Steps:
        steps, below = list(parent), self._below
        for _ in range(1 << below(3)):
            choice, at = below(16), below(len(steps) + 1)
            if choice < 3:  # a setting goes before the work that it changes
                steps.insert(0, self._step())
            elif choice < 6:
                steps.insert(at, self._step())
            elif choice < 8 or not steps:
                steps += [self._step() for _ in range(1 + below(3))]
            elif choice < 12:
                steps[at - 1] = self._changed(steps[at - 1])
            elif choice < 14:
                del steps[at : at + (1 << below(5))]
            elif choice < 15:
                steps[at:] = mate[below(len(mate) + 1) :]
            else:
                steps[at:at] = mate[below(len(mate) + 1) :][: 1 << below(5)]
        if avoided := self.avoided:
            is_strict, field_of = bool(below(16)), self._surface.field_of
            steps = [
                s
                for s in steps
                if (f := field_of(s)) not in avoided or not (is_strict or avoided[f])
            ]
        return tuple(steps[:_LONGEST])

    def _below(self, end: int) -> int:
        """Several times as quick as `randrange`."""
        return int(self._random.random() * end)

    def _any(self, choices: Sequence[int]) -> int:
        return choices[self._below(len(choices))]

    def _step(self) -> Step:
        return self._makers[self._below(len(self._makers))]()

    def _changed(self, step: Step) -> Step:
        field, choice = self._surface.field_of(step), self._below(8)
        if isinstance(step, Write) and field and choice < 6:
            if choice < 2:
                return replace(step, value=step.value ^ 1 << self._below(8 * step.size))
            if choice < 3:
                return replace(step, value=step.value + self._any((1, -1, 2, 16, -16, 4096)))
            if choice < 5:
                value, base = self._value(field, step.offset, step.size)
                return replace(step, value=value, base=base)
            within = (step.offset - field.offset) % (field.stride or field.size)
            first, count = self._run(field.count)
            offset = field.offset + first * field.stride + within
            return replace(step, offset=offset, count=count, stride=field.stride)
        if isinstance(step, Frames) and choice < 4:
            return replace(step, count=min(self._index(), MOST_FRAMES) or 1)
        if isinstance(step, Frames | Fill):
            return replace(step, data=self._scrambled(step.data))
        if isinstance(step, Call):
            return replace(self._call(), operation=step.operation)
        return self._write(field) if field and field.is_writable else self._step()

    def _run(self, entries: int) -> tuple[int, int]:
        """The first of some entries, and how many."""
        choice = self._below(8)
        if choice < 3:
            return 0, entries
        first = 0 if choice < 5 else entries - 1 if choice < 6 else self._below(entries)
        return first, 1 if self._below(2) else 1 + self._below(entries - first)

    def _write(self, field: Field | None = None) -> Write | Fill:
        field = field or self._random.choice(self._writable)
        first, count = self._run(field.count)
        start, stride, size = field.offset + first * field.stride, field.stride, field.unit
        if field.size > 2 * SIZES[-1] and not field.is_mmio and not self._below(3):
            data = self._scrambled(
                FRAME if self._below(2) else bytes(1 + self._below(_LONGEST_FILL))
            )
            return Fill(field.region, start, data[: field.size], count, stride)
        if not self._below(12):
            size = self._any([s for s in SIZES if s <= field.size and not (start | stride) % s])
        units = field.size // size
        unit = self._below(min(units, 8) if self._below(2) else units)
        if units > 2 and count == 1 and not self._below(4):  # a table
            (unit, count), stride = self._run(min(units, MOST_FRAMES)), size
        if not field.is_mmio and stride % size:
            count = 1
        offset = start + unit * size
        value, base = self._value(field, offset, size)
        rise = 0
        if count > 1 and not self._below(4):
            rise = self._any((1, self._random.choice(self._regions).entry_size))
        return Write(field.region, offset, size, value, base, count, stride * (count > 1), rise)

    def _value(self, field: Field, offset: int, size: int) -> tuple[int, str]:
        bits, below = 8 * size, self._below
        choice = below(8) if field in self._surface.doorbells and below(2) else below(32)
        if choice < 8:
            return self._index(), ""
        if choice < 13:
            return 1 << below(bits), ""
        if choice < 18:
            value = self._values.get((field.region, offset), 0)
            return value ^ sum({1 << below(bits) for _ in range(1 + below(3))}), ""
        if choice < 22:
            return (1 << self._any((bits, 1 + below(bits)))) - 1, ""
        if choice < 24 and field.register and (masks := field.register.bits.values()):
            return sum({mask for mask in masks if below(2)}), ""
        if choice < 26 and self._constants:
            return self._random.choice(self._constants)
        if choice < 29 and size >= 4:
            region = self._random.choice(self._regions)
            inside = self._any((0, below(region.entries) * region.entry_size, region.size - 16))
            return (inside, region.name) if below(4) else (0, CANARY)
        return self._random.getrandbits(self._any((bits, 1 + below(bits)))), ""

    def _index(self) -> int:
        entries = self._any(self._entries)
        near = 0, 1, 2, entries // 2, entries - 1, entries - 1, entries, entries + 1, 2 * entries
        return self._any(near) if self._below(3) else self._below(entries + 1)

    def _read(self) -> Read:
        field = self._random.choice(self._readable)
        offset = field.offset + self._below(field.size // field.unit) * field.unit
        return Read(field.region, offset, field.unit)

    def _frames(self) -> Frames:
        data = FRAME
        if self._below(2):
            size = self._any(_FRAME_SIZES)
            data = FRAME.ljust(size, self._random.choice((b"\0", b"\xff", b"\x41")))[:size]
            data = self._scrambled(data) if self._below(2) else data
        count = min(self._index(), MOST_FRAMES) if self._below(2) else 1
        return Frames(data, count or 1)

    def _scrambled(self, data: bytes) -> bytes:
        changed, choice = bytearray(data), self._below(8)
        if choice < 1:
            changed[:6] = b"\xff" * 6
        elif choice < 2:
            changed[12:14] = self._random.choice(_ETHER_TYPES)
        elif choice < 3:
            changed[23:24] = bytes([self._any((packets.TCP, packets.UDP))])
        else:
            for _ in range(1 + self._below(4)):
                at = self._below(min(len(data), packets.MIN_FRAME))
                changed[at] = self._any((0, 1, 0xFF, self._below(256)))
        return bytes(changed[: len(data)])

    def _wait(self) -> Wait:
        return Wait(self._any((1000, 20_000, 200_000, LONGEST_WAIT)))

    def _call(self) -> Call:
        operation = self._any(OPERATIONS[: self._any((4, 8, len(OPERATIONS)))])
        argument = self._index() if self._below(4) else self._random.getrandbits(32)
        if not (self._memory and self._below(4)):
            return Call(operation, argument)
        field = max(self._random.choices(self._memory, k=3), key=lambda field: field.size)
        within = 0 if self._below(4) else self._below(field.size)
        start = field.offset + self._run(field.count)[0] * field.stride
        return Call(operation, argument, field.region, start + within)

    def _handler(self) -> Handler:
        return Handler(self._surface.handler_slices)
