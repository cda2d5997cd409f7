# SPDX-License-Identifier: BSD-2-Clause
"""Records what a working driver does, as steps of each role."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from capio import services
from capio.build import Artifacts
from capio.build.driver import Driver
from capio.explore import watch
from capio.explore.steps import Fill, Frames, Step, Steps, Write
from capio.explore.surface import SIZES, Surface
from capio.machine import Config, ProgramError
from capio.manifest import Manifest
from capio.scenarios import AttackScenario, EchoError, Scenario, skip_reason
from capio.scenarios.declarations import declared_in
from capio.scenarios.echo import Client
from capio.services import Service, Stack, card, drivers
from capio.testing import Guest
from capio.trace import Layout

_PAYLOADS = [bytes(range(size % 256)).ljust(size, b"x") for size in (18, 200, 1400, 64)]
_MOST_ACTIONS = 1000
_MOST_STEPS = 48
_MOST_BYTES = 128
"""Of each buffer."""


class _Action(Struct):
    kind: Literal["store", "memory", "frame"]
    address: int
    data: bytes
    before: bytes = b""


def echoes(manifest: Manifest, driver: Driver | None) -> bool:
    """Whether the working driver is a network card's."""
    return not (services.lack_of(Stack.RAW, manifest, driver) or card.lack_of_role(manifest))


def workload(manifest: Manifest) -> Scenario | None:
    """The quickest of the pack's scenarios that is no attack, for any other device."""
    declared = (one.scenario for one in declared_in(manifest.device.folder))
    usable = (
        one
        for one in declared
        if not isinstance(one, AttackScenario) and one.abi == "hybrid"
        if not skip_reason(one, manifest)
    )
    is_card = manifest.device.backend == "network"
    return None if is_card else min(usable, key=lambda one: one.cost, default=None)


def configure(config: Config, artifacts: Artifacts, driver: Driver | None) -> Config:
    """The guest to record in."""
    config = replace(config, admits_unsafe=True)
    if config.manifest and (scenario := workload(config.manifest)):
        return scenario.configure(config, artifacts)
    return drivers.with_program(config, driver)


def programs(manifest: Manifest) -> Sequence[Path]:
    """What that guest needs."""
    scenario = workload(manifest)
    return scenario.programs if scenario else ()


def record(guest: Guest, surfaces: Sequence[Surface], driver: Driver | None) -> dict[str, Steps]:
    """By role. It is empty for one that no working driver holds."""
    manifest = surfaces[0].manifest
    memory = (range(r.paddr, r.paddr + r.size) for r in guest.layout.regions if r.kind == "dma")
    arguments = {"memory": watch.ranges(memory), "limit": _MOST_ACTIONS}
    actions = []
    with suppress(ProgramError, EchoError, AssertionError):  # then the manifest does not suit it
        if echoes(manifest, driver):
            if driver and driver.program:
                server, _ = drivers.start(guest, driver)
            else:
                server = services.launch(guest, Stack.RAW, Service.ECHO, driver)
            guest.qmp("driver-record-start", **arguments)
            client = Client.of(guest, server, Stack.RAW, driver)
            client.resolve()
            for payload in _PAYLOADS:
                guest.run("true")  # lets it finish with the last, so that each recording is alike
                client.exchange(iter([payload]), window=1)
            client.finish()
            actions = guest.qmp("driver-record-stop")
        elif scenario := workload(manifest):
            guest.qmp("driver-record-start", **arguments)
            scenario.run(guest, manifest)
            actions = guest.qmp("driver-record-stop")
    recorded = msgspec.convert(actions, list[_Action])
    return {one.role: _steps(one, guest.layout, recorded) for one in surfaces}


def _steps(surface: Surface, layout: Layout, actions: Sequence[_Action]) -> Steps:
    steps: list[Step] = []
    for action in actions:
        if action.kind == "frame":
            steps += [Frames(action.data)] * (surface.role == card.role(surface.manifest))
        elif region := layout.region_at(action.address):
            for step in _within(
                surface, layout, region.name, action.address - region.paddr, action
            ):
                _append(surface, steps, step)
        if len(steps) >= _MOST_STEPS and action.kind == "store":
            break
    is_driven = any(isinstance(s, Write) and s.region.startswith("bar") for s in steps)
    return tuple(steps) if is_driven else ()


def _within(
    surface: Surface, layout: Layout, region: str, start: int, action: _Action
) -> Iterator[Write | Fill]:
    """The parts of an action that the role may write, without the fields that it left alone."""
    offset, end = start, start + len(action.data)
    while offset < end:
        if not (field := surface.field_at(region, offset)) or not field.is_writable:
            offset += 1
            continue
        left = field.size - (offset - field.offset) % (field.stride or field.size)
        data = action.data[offset - start :][:left]
        if data == action.before[offset - start :][:left]:
            pass
        elif len(data) in SIZES and not offset % len(data):
            value = int.from_bytes(data, "little")
            there = layout.region_at(value)
            base, value = (there.name, value - there.paddr) if there else ("", value)
            yield Write(region, offset, len(data), value, base)
        elif not field.is_mmio:
            yield Fill(region, offset, data[:_MOST_BYTES])
        offset += len(data)


def _append(surface: Surface, steps: list[Step], step: Write | Fill) -> None:
    """Joins it to an earlier write since the last store, if that fills a ring in a regular way."""
    for index in reversed(range(len(steps))):
        last = steps[index]
        if not isinstance(last, Write | Fill) or last.region.startswith("bar"):
            break
        is_same = surface.field_of(last) is surface.field_of(step)
        if is_same and (joined := _joined(last, step)):
            steps[index] = joined
            return
    steps.append(step)


def _joined(run: Write | Fill, step: Write | Fill) -> Write | Fill | None:
    stride = run.stride if run.count > 1 else step.offset - run.offset
    if stride <= 0 or step.offset != run.offset + run.count * stride:
        return None
    if isinstance(run, Fill) and isinstance(step, Fill):
        return msgspec.structs.replace(run, count=run.count + 1, stride=stride)
    if (
        isinstance(run, Write)
        and isinstance(step, Write)
        and (run.size, run.base) == (step.size, step.base)
    ):
        rise = run.increment if run.count > 1 else step.value - run.value
        if 0 <= rise < 1 << 32 and step.value == run.value + run.count * rise:
            return msgspec.structs.replace(run, count=run.count + 1, stride=stride, increment=rise)
    return None
