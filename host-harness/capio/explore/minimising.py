# SPDX-License-Identifier: BSD-2-Clause
"""Cuts a sequence down until no step can go, or be simpler, with the effect still there."""

import time
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from capio.explore.calibration import FRAME
from capio.explore.steps import Call, Fill, Frames, Step, Steps, Write
from capio.explore.worker import Trial, Worker

_BATCH = 16
_MOST_ROUNDS = 400
# Each success then costs a new emulator.
_MOST_FATAL_ROUNDS = 24


def minimise(worker: Worker, trial: Trial, deadline: float) -> Trial:
    """The trial must have an effect. It is cut no further after `deadline`."""
    assert trial.effect
    signature = trial.effect.signature
    for _ in range(_MOST_FATAL_ROUNDS if trial.effect.is_fatal else _MOST_ROUNDS):
        candidates, better = _simpler(trial.steps), None
        pending: list[Steps] = []
        while not better and (pending := pending or list(islice(candidates, _BATCH))):
            done, _, trials = worker.run(pending)
            better = next((t for t in trials if t.effect and t.effect.signature == signature), None)
            del pending[:done]
        if not better:
            break
        trial = better
        if time.monotonic() > deadline:
            break
    return trial


def _simpler(steps: Steps) -> Iterator[Steps]:
    """The greatest gains come first."""
    for index in range(len(steps) * (len(steps) > 2)):
        yield steps[index : index + 1]
    size = len(steps)
    while size:
        for start in reversed(range(0, len(steps), size)):
            yield steps[:start] + steps[start + size :]
        size //= 2
    for index, step in enumerate(steps):
        yield from ((*steps[:index], other, *steps[index + 1 :]) for other in _plainer(step))


def _plainer(step: Step) -> Iterator[Step]:
    if isinstance(step, Write | Fill | Frames) and step.count > 1:
        counts = dict.fromkeys([1, step.count // 2, step.count - 1])
        yield from (replace(step, count=count) for count in counts)
        if not isinstance(step, Frames):
            yield from (_last(step, count) for count in counts)
    if isinstance(step, Write):
        if step.increment:
            yield replace(step, increment=0)
        every = (1 << 8 * step.size) - 1
        value = step.value & every
        if step.base and value:
            yield replace(step, value=0)
        bits = [1 << n for n in range(value.bit_length()) if value >> n & 1]
        if not step.base and len(bits) > 1:
            fewer = [0, *bits] + [value ^ bit for bit in bits] * (value != every)
            yield from (replace(step, value=other) for other in dict.fromkeys(fewer))
    elif isinstance(step, Frames) and step.data != FRAME:
        yield replace(step, data=FRAME)
    elif isinstance(step, Fill) and len(step.data) > 1:
        yield replace(step, data=step.data[: len(step.data) // 2])
    elif isinstance(step, Call):
        yield from [replace(step, argument=0)] * bool(step.argument)
        yield from [Call(step.operation, step.argument)] * bool(step.region)


def _last(step: Write | Fill, count: int) -> Write | Fill:
    skipped = step.count - count
    last = replace(step, offset=step.offset + skipped * step.stride, count=count)
    if isinstance(last, Write):
        return replace(last, value=last.value + skipped * last.increment)
    return last
