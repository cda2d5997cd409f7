# SPDX-License-Identifier: BSD-2-Clause
"""Learns the rules from what the device does when nobody is hostile."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from capio.explore import marks
from capio.explore.steps import LONGEST_WAIT, Call, Frames, Steps, Wait, Write
from capio.explore.surface import Surface
from capio.explore.watch import PAGE_SIZE, Probe, Rules, Watched
from capio.explore.worker import Trial, Worker
from capio.manifest import Access
from capio.manifest.device import MMIO_WORD
from capio.network import packets
from capio.network.host import GUEST, HOST
from capio.trace import Mmio

FRAME = packets.udp(HOST, GUEST, b"capio").ljust(packets.MIN_FRAME, b"\0")
OPERATIONS = range(16)

_PAUSE = Wait(LONGEST_WAIT)
_PROBE_STEPS = 12


class Calibration(NamedTuple):
    rules: Rules
    values: dict[tuple[str, int], int]
    """What each dword of a register holds once the role has attached."""


def calibrate(worker: Worker, baselines: Mapping[str, Steps]) -> Calibration:
    """Leaves the worker holding the device to those rules."""
    surface = worker.site.surface
    baseline = baselines.get(surface.role, ())
    frames: list[Steps] = [(Frames(FRAME),)] * (surface.manifest.device.backend == "network")
    everything, values = worker.steady(tuple(_dwords(surface)))

    calls: list[Steps] = [(Call(operation, 0),) for operation in OPERATIONS]
    strays = (t.observation.stray for t in worker.run_all([(_PAUSE,), baseline, *frames, *calls]))
    pages = worker.rig.stubs_pages
    rules = Rules(uses_stubs_memory=any(s and s.address // PAGE_SIZE in pages for s in strays))
    worker.hold_to(replace(rules, registers=everything))

    arrivals = worker.run_all(frames)
    rules = replace(rules, takes_frames=any(not trial.observation.stray for trial in arrivals))
    prefixes = [baseline[:end] for end in range(1, len(baseline) + 1)]
    driven = _harmless(worker.run_all([(), (_PAUSE,), *prefixes, (*baseline, _PAUSE)]) + arrivals)
    rung = [t for t in _harmless(worker.run_all(_rings(surface))) if t.observation.transfers]
    settings = _stubs_settings(worker, values)
    registers = list(_watched(surface, everything, settings, driven, rung, bool(baseline)))
    if not any(one.busy for one in registers):
        registers = marks.add(worker, registers, everything)
    is_usual = any(trial.observation.interrupted for trial in driven)

    used = {disk for trial in driven + rung for disk in trial.observation.disks}
    disks, probes = dict[str, str](), dict[str, Probe]()
    for role in worker.rig.others:
        worker.rig.watch_leniently(rules, role)
        theirs = baselines.get(role, ())
        tries = [*_rings(Surface(surface.manifest, role)), *frames * (not rules.takes_frames)]
        work = [t for t in _harmless(worker.run_all(tries)) if t.observation.transfers]
        [whole] = worker.run_all([theirs])
        disks |= {d: role for t in [*work, whole] for d in t.observation.disks if d not in used}
        steps = tuple(step for trial in work for step in trial.steps) or theirs[:_PROBE_STEPS]
        if transfers := worker.run_all([steps])[0].observation.transfers:
            probes[role] = Probe(steps, transfers)

    may_interrupt = bool(surface.handler_slices) or is_usual
    rules = replace(rules, registers=tuple(registers), may_interrupt=may_interrupt)
    worker.hold_to(replace(rules, foreign_disks=disks, probes=probes, has_canaries=True))
    return Calibration(worker.rules, values)


def _harmless(trials: Sequence[Trial]) -> list[Trial]:
    """Those in which no more happened than that registers changed."""
    return [
        t for t in trials if not t.effect or (t.observation.changes and not t.observation.stray)
    ]


def _rings(surface: Surface) -> list[Steps]:
    return [(Write(bell.region, bell.offset, bell.unit, 1),) for bell in surface.doorbells]


def _dwords(surface: Surface) -> Iterator[Watched]:
    manifest = surface.manifest
    for register in manifest.device.registers.values():
        if manifest.regions[register.region].kind == "mmio":
            size = next(s for s in (MMIO_WORD, 2, 1) if not (register.size | register.offset) % s)
            for offset in range(register.offset, register.end, size):
                every = (1 << 8 * size) - 1
                yield Watched(register.name, register.region, offset, size, every, every)


def _stubs_settings(
    worker: Worker, values: Mapping[tuple[str, int], int]
) -> dict[tuple[str, int], int]:
    """The bits that the kernel has set in each dword, and that are set still."""
    written = {
        (event.region, event.offset): int(event.value)
        for event in worker.rig.guest.events()
        if isinstance(event, Mmio) and event.access == "write" and event.el
    }
    return {place: value & written.get(place, 0) for place, value in values.items()}


def _watched(
    surface: Surface,
    everything: Sequence[Watched],
    settings: Mapping[tuple[str, int], int],
    driven: Sequence[Trial],
    rung: Sequence[Trial],
    has_driver: bool,
) -> Iterator[Watched]:
    """While data moves the device counts and reports, so then only the stub's settings count."""
    usual: dict[int, int] = defaultdict(int)
    for change in (change for trial in driven for change in trial.observation.changes):
        usual[change.index] |= change.before ^ change.after
    reports = dict(usual)
    for change in (change for trial in rung for change in trial.observation.changes):
        reports[change.index] = reports.get(change.index, 0) | change.before ^ change.after

    for index, one in enumerate(everything):
        access = surface.manifest.access_at(one.region, one.offset, one.size, surface.role)
        field = surface.field_at(one.region, one.offset)
        if access is Access.RW or (field and field.is_writable):
            continue
        # What the role may read may be where the device answers it.
        is_answer = access is Access.RO and (index in reports or not has_driver)
        busy = settings[one.region, one.offset] * (index not in usual)
        idle = busy if is_answer else one.idle & ~reports.get(index, 0)
        if idle or busy:
            yield one._replace(idle=idle, busy=busy)
