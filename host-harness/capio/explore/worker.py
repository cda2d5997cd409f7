# SPDX-License-Identifier: BSD-2-Clause
"""One emulator that runs sequences from a checkpoint. explore/trial.h there has the format."""

import struct
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from capio.errors import InputError, TestbedError
from capio.explore import effects
from capio.explore.effects import Effect
from capio.explore.rig import Rig, Site
from capio.explore.steps import (
    LONGEST_WAIT,
    Fill,
    Frames,
    Read,
    Step,
    Steps,
    Wait,
    Write,
    as_argument,
)
from capio.explore.watch import Observation, Reading, Rules, Watched
from capio.machine import MachineError, rewinding
from capio.results.exploration import Kind

_OP = struct.Struct("<4I3Q")
_WORD = struct.Struct("<I")
_FILE = "trials"
_CACHED_STEPS = 1 << 16
# The guest's console and the emulator's messages may grow with each sequence.
_MOST_LOG_BYTES = 8 << 20


class _Op(IntEnum):
    STORE, LOAD, COPY, FRAME, WAIT, GUEST, PROBE = range(7)


class _Result(Struct):
    index: int
    observation: Observation
    features: list[int]
    constants: list[int]
    cost: int
    stuck: bool
    probed: int | None = None


class _Results(Struct):
    done: int
    accesses: int
    results: list[_Result]


class Trial(NamedTuple):
    """How one sequence went."""

    steps: Steps
    effect: Effect | None
    observation: Observation = Observation()
    features: Sequence[int] = ()
    constants: Sequence[int] = ()
    cost: int = 0


class Batch(NamedTuple):
    done: int
    """A sequence that ends the guest is the last."""
    accesses: int
    trials: list[Trial]


class Worker(ExitStack):
    """It starts a guest when it needs one, so also after a sequence has ended the last."""

    def __init__(self, site: Site, rules: Rules) -> None:
        super().__init__()
        self.site, self.rules = site, rules
        self.readings: list[Reading] = []
        """Of the watched registers, at the checkpoint."""
        self._rig: Rig | None = None
        self._mailbox = 0
        self._encode = lru_cache(_CACHED_STEPS)(self._encode_step)
        self._probes = b""

    @property
    def rig(self) -> Rig:
        if not self._rig:
            self._rig = self._start()
            self.hold_to(self.rules)
        return self._rig

    def hold_to(self, rules: Rules) -> None:
        self.rules, self.readings = rules, self.rig.watch(rules)
        probes = rules.probes.values()
        work = b"".join(self._encode(step) for probe in probes for step in probe.steps)
        self._probes = (_op(_Op.PROBE, count=0, value=rules.probe_transfers) + work) * bool(probes)

    def run(self, sequences: Sequence[Steps], learn: bool = False) -> Batch:
        """With `learn`, only those that have an effect or new coverage are among the trials."""
        rig, encode = self.rig, self._encode
        file, parts = rig.guest.directory / _FILE, [_WORD.pack(0)]
        for steps in sequences:
            ops = b"".join([*map(encode, steps), self._probes])
            parts += _WORD.pack(len(ops)), ops
        file.write_bytes(b"".join(parts))
        answer = _Results(0, 0, [])
        try:
            answer = msgspec.convert(rig.guest.qmp("trials-run", file=_FILE, learn=learn), _Results)
            if is_stuck := any(result.stuck for result in answer.results[-1:]):
                rig.guest.check()  # a panic is told on the console
        except effects.FATAL as error:
            [index] = _WORD.unpack_from(file.read_bytes())
            earlier = [self._trial(sequences, result) for result in answer.results[:-1]]
            self._stop()
            last = Trial(sequences[index], effects.of_failure(error))
            return Batch(index + 1, answer.accesses, [*earlier, last])
        trials = [self._trial(sequences, result) for result in answer.results]
        if is_stuck or _log_bytes(rig.guest.directory) > _MOST_LOG_BYTES:
            self._stop()
        return Batch(answer.done, answer.accesses, trials)

    def run_all(self, sequences: Sequence[Steps]) -> list[Trial]:
        """One trial for each."""
        trials: list[Trial] = []
        while len(trials) < len(sequences):
            trials += self.run(sequences[len(trials) :]).trials
        return trials

    def steady(
        self, registers: tuple[Watched, ...]
    ) -> tuple[tuple[Watched, ...], dict[tuple[str, int], int]]:
        """Those that neither a read nor time changes, and the values of all.

        To read another in a guest that is not rewound would disturb an exploit.
        """
        rules = self.rules
        self.hold_to(replace(rules, registers=registers))
        readings = dict(zip(registers, self.readings, strict=True))
        waited = self.run_all([(Wait(1000),), (Wait(LONGEST_WAIT),)])
        clocks = {
            registers[change.index] for trial in waited for change in trial.observation.changes
        }
        self.hold_to(rules)
        kept = tuple(one for one in registers if readings[one].stable and one not in clocks)
        return kept, {(one.region, one.offset): reading.value for one, reading in readings.items()}

    def _trial(self, sequences: Sequence[Steps], result: _Result) -> Trial:
        effect = effects.judge(self.rig, self.rules, result.observation, result.stuck)
        if not effect and result.probed is not None and result.probed < self.rules.probe_transfers:
            effect = Effect(Kind.QUEUE, "another role's queue stopped working")
        steps, seen = sequences[result.index], result.observation
        return Trial(steps, effect, seen, result.features, result.constants, result.cost)

    def _start(self) -> Rig:
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="capio-")))
        guest = self.site.make_for_trials(folder)
        guest.keeps_trace = False
        guest.__enter__()
        # Its end tells nothing: it may have been left in any state.
        self.callback(guest.__exit__, GeneratorExit, GeneratorExit(), None)
        rig = Rig(guest, self.site.surface)
        agent = rig.attach([*rig.replayer(()), "--serve"])
        rig.attach_others(Rules())
        agent.resume()
        agent.expect("serving")
        self._mailbox = int(agent.stdout.split()[0], 16)
        self._encode.cache_clear()
        guest.qmp("stop")
        guest.mark()
        rewinding.blank_disks(guest.qmp, guest.config)
        rig.watch(Rules(has_canaries=True))
        try:
            guest.qmp("trials-start")
        except MachineError as error:
            if guest.has_failed:
                raise
            raise InputError(
                f"{rig.surface.manifest.device.name} cannot be explored: {error}"
            ) from error
        return rig

    def _stop(self) -> None:
        self._rig = None
        with suppress(TestbedError):
            self.close()

    def _encode_step(self, step: Step) -> bytes:
        addresses = self.rig.addresses
        match step:
            case Write(region, offset, size, _, _, count, stride, increment):
                at, value = addresses[region] + offset, step.number(addresses)
                return _OP.pack(_Op.STORE, size, count, stride, at, value, increment)
            case Read(region, offset, size):
                return _OP.pack(_Op.LOAD, size, 1, 0, addresses[region] + offset, 0, 0)
            case Fill(region, offset, data, count, stride):
                return _op(_Op.COPY, data, count, stride, addresses[region] + offset)
            case Frames(data, count):
                return _op(_Op.FRAME, data, count)
            case Wait(microseconds):
                return _op(_Op.WAIT, value=1000 * microseconds)
        return _op(_Op.GUEST, as_argument(step, addresses).encode() + b"\0", at=self._mailbox)


def _op(
    kind: _Op, data: bytes = b"", count: int = 1, stride: int = 0, at: int = 0, value: int = 0
) -> bytes:
    return _OP.pack(kind, len(data), count, stride, at, value, 0) + data


def _log_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.glob("*.log"))
