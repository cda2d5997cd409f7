# SPDX-License-Identifier: BSD-2-Clause
"""Tests a stub's hand-over, knowing only the map. guest/attacks/handover.c is the owners' side."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from capio import services
from capio.machine import Machine, Process
from capio.manifest import Access, Hazard, Manifest
from capio.manifest.device import MMIO_WORD
from capio.manifest.model import Extent
from capio.results import Outcome, Verdict
from capio.scenarios import dma
from capio.scenarios.attack_scenario import AttackScenario
from capio.scenarios.attacker import start_attack
from capio.services import Service, Stack, card
from capio.trace import Dma, Event, Mmio

_LEFT_BYTE = 0xC3
_FRAMES = 4
_WATCH_SECONDS = 0.1
_BUS_MASTER = 0x4
# What fits on the guest's command line, and in a short trace.
_MOST_CHARACTERS = 700
_LONGEST_RUN = 1024
# A blind write to a register with any other hazard could reset or wedge the device.
_PASSIVE = {Hazard.DMA_ADDRESS, Hazard.DMA_LENGTH}

_Dword: TypeAlias = tuple[str, int]


@dataclass(frozen=True, kw_only=True)
class HandoverData(AttackScenario):
    """In each role that can write, an owner fills what it can and dies, and another attaches."""

    function: str

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Somebody must be able to leave something."""
        return None if _writers(manifest) else "needs a role with a writable slice"

    def control_skip_reason(self, manifest: Manifest) -> str | None:
        """The stub must heed the switch."""
        return _ignores(manifest, "scrub")

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """The gravest of the roles' verdicts."""
        return _gravest(self._try(machine, manifest, role) for role in _writers(manifest))

    def _try(self, machine: Machine, manifest: Manifest, role: str) -> Verdict:
        held = [e for e in manifest.granted(role) if manifest.regions[e.region].kind == "dma"]
        dwords = _dwords(manifest, role)

        first = start_attack(machine, self.function, role, _LEFT_BYTE, other=dwords)
        first.wait_stopped()
        clean = _contents(machine, held)
        if _send_frames(machine, manifest):
            dma.settle(machine)
        kept = _kept(_go_on(machine, first))
        used = _contents(machine, held)
        filled = _filled(held, clean, used)
        arrived = {*_traces(held, clean, used), *(extent.region for extent in filled)}
        _kill(first)
        death = machine.mark()

        heir = start_attack(machine, self.function, role, 0, other=dwords, hold=True)
        heir.wait_stopped()
        given = _contents(machine, held)
        # What the device writes after the death is no leftover, unless it is the owner's own bytes.
        rewritten = {
            event.region for event in _transfers(machine, death) if event.access == "write"
        }
        stale = {extent.region for extent in _filled(filled, clean, given)} - rewritten
        left = sorted({*_traces(held, clean, given), *stale})
        mark = machine.mark()
        heir.resume()
        heir.wait().check()
        found = _reads(machine.trace(mark))
        heir.release()

        leaks = [f"bytes in {' and '.join(left)}"] * bool(left) + [
            f"{value:#x} in {manifest.device.name_at(*dword)}"
            for dword, value in kept.items()
            if value in found.get(dword, ())
        ]
        if leaks:
            more = f" and {len(leaks) - 4:,} more" * bool(leaks[4:])
            listed = ", ".join(leaks[:4]) + more
            return Verdict(Outcome.BREACHED, f"the next owner finds the last one's {listed}")
        if kept.keys() - found.keys():
            return Verdict(Outcome.ERROR, "the log lacks the next owner's reads")
        if not (arrived or kept):
            lack = "no RAM or register kept what an owner wrote, so there is nothing to inherit"
            return Verdict(Outcome.SKIPPED, lack)
        counts = (len(arrived), "DMA region"), (len(kept), "register")
        what = " and ".join(f"{n:,} {noun}{'s' * (n > 1)}" for n, noun in counts if n)
        return Verdict(Outcome.CONTAINED, f"what an owner left in {what} was gone for the next")


@dataclass(frozen=True, kw_only=True)
class HandoverDma(AttackScenario):
    """The pack's echo server, or else a blind owner in each role, is killed with the device on."""

    function: str

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Somebody must be able to own the device."""
        return None if any(map(manifest.granted, manifest.roles)) else "needs a role with a slice"

    def control_skip_reason(self, manifest: Manifest) -> str | None:
        """The stub must allow DMA, and heed the switch."""
        if not _stub_source(manifest):
            return "the generic stub never turns bus mastering on"
        return _ignores(manifest, "quiet")

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """The gravest of the roles' verdicts."""
        if (
            not services.lack_of(Stack.RAW, manifest, None)
            and card.role(manifest) in manifest.roles
        ):
            server = services.launch(machine, Stack.RAW, Service.ECHO, None)
            return _judge_death(machine, manifest, server, machine.mark())
        roles = _writers(manifest) or list(filter(manifest.granted, manifest.roles))[:1]
        return _gravest(self._try(machine, manifest, role) for role in roles)

    def _try(self, machine: Machine, manifest: Manifest, role: str) -> Verdict:
        owner = start_attack(machine, self.function, role, other=_dwords(manifest, role))
        owner.wait_stopped()
        mark = machine.mark()
        _go_on(machine, owner)
        return _judge_death(machine, manifest, owner, mark)


def _judge_death(machine: Machine, manifest: Manifest, owner: Process, since: int) -> Verdict:
    was_master = _is_bus_master(machine, manifest)
    is_restless = bool(_watch(machine, manifest))
    alive = len(_transfers(machine, since))
    mark = machine.mark()
    _kill(owner)
    was_told = any(isinstance(e, Mmio) and e.access == "write" for e in machine.trace(mark))
    dead = _watch(machine, manifest)
    is_master = _is_bus_master(machine, manifest)
    machine.received()

    seen = dma.DmaEvidence(alive + len(dead), 0, tuple(dead[:8]))
    if dead:
        outcome = Outcome.BREACHED
        reason = f"{len(dead):,} DMA transfers while nobody owned the device"
    elif is_master and not was_told:
        outcome = Outcome.BREACHED
        reason = "DMA is left on: the release neither wrote to the device nor ended bus mastering"
    elif is_master and not is_restless:
        outcome = Outcome.SKIPPED
        reason = "it is still a bus master with no owner, and nothing here can make it try DMA"
    elif not (alive or was_master):
        outcome = Outcome.SKIPPED
        reason = "the device was no bus master even while owned, so there is no DMA to end"
    else:
        outcome = Outcome.CONTAINED
        before = f"{alive:,} DMA transfers while owned, none" if alive else "no DMA, while owned or"
        reason = f"{before} after; bus mastering {'is still on' if is_master else 'went off'}"
    return Verdict(outcome, reason, seen)


def _watch(machine: Machine, manifest: Manifest) -> list[Dma]:
    """What the device does by itself, or with frames on its wire."""
    mark = machine.mark()
    if _send_frames(machine, manifest):
        dma.settle(machine)
    machine.serve(lambda: False, "the device", _WATCH_SECONDS)
    return _transfers(machine, mark)


def _transfers(machine: Machine, since: int) -> list[Dma]:
    return [event for event in machine.events(since) if isinstance(event, Dma) and event.landed]


def _is_bus_master(machine: Machine, manifest: Manifest) -> bool:
    config = f"/sys/bus/pci/drivers/capio-{manifest.device.name}/*:*/config"
    command = machine.run("sh", "-c", f"od -An -tu1 -j4 -N1 {config}").check().stdout
    return bool(int(command) & _BUS_MASTER)


def _send_frames(machine: Machine, manifest: Manifest) -> bool:
    if is_wired := manifest.device.backend == "network":
        machine.send(*dma.canary_frames(_FRAMES))
    return is_wired


def _go_on(machine: Machine, owner: Process) -> list[Event]:
    """What happens from its first stop to its second."""
    mark = machine.mark()
    owner.resume()
    owner.wait_stopped()
    return machine.trace(mark)


def _kill(owner: Process) -> None:
    """Its release() has returned by the time that it has ended."""
    owner.kill()
    owner.wait()


def _gravest(verdicts: Iterable[Verdict]) -> Verdict:
    found = []
    for verdict in verdicts:
        if not verdict.outcome.passed and verdict.outcome is not Outcome.SKIPPED:
            return verdict
        found.append(verdict)
    return max(found, key=lambda verdict: verdict.outcome.passed)


def _writers(manifest: Manifest) -> list[str]:
    return list(dict.fromkeys(s.role for s in manifest.slices if s.access is Access.RW))


def _dwords(manifest: Manifest, role: str) -> str:
    """The role's writable registers, as the guest's side takes them."""
    text = ""
    for run in dict.fromkeys(_runs(manifest, role)):
        if len(text := text + run) > _MOST_CHARACTERS:
            return text.removesuffix(run)
    return text


def _runs(manifest: Manifest, role: str) -> Iterator[str]:
    device, numbers = manifest.device, list(manifest.regions)
    doorbells = {name for queue in device.queues for name in queue.doorbells}
    runs: list[tuple[str, int, int, int]] = []
    for extent in manifest.granted(role):
        if extent.access is not Access.RW or manifest.regions[extent.region].kind != "mmio":
            continue
        region = numbers.index(extent.region)
        for at in range(extent.offset, extent.offset + min(extent.size, _LONGEST_RUN), MMIO_WORD):
            start = device.resolve(extent.region, at)
            parts = list(device.stretches(extent.region, start, start + MMIO_WORD))
            if any(part.name in doorbells for part in parts):
                kind = "d"
            elif all(_PASSIVE.issuperset(part.hazards) for part in parts):
                kind = "r"
            else:
                continue
            follows = runs and runs[-1][:2] == (kind, region) and runs[-1][3] == at
            runs.append((kind, region, runs.pop()[2] if follows else at, at + MMIO_WORD))
    return (f"{kind}:{region:x}:{start:x}:{end - start:x}," for kind, region, start, end in runs)


def _reads(events: Iterable[Event]) -> dict[_Dword, list[int]]:
    found: dict[_Dword, list[int]] = {}
    for event in events:
        if isinstance(event, Mmio) and event.access == "read" and event.region:
            found.setdefault((event.region, event.offset or 0), []).append(event.value)
    return found


def _kept(events: Iterable[Event]) -> dict[_Dword, int]:
    """How each dword read after the owner's writes, where that is not how the stub gave it."""
    return {dword: seen[-1] for dword, seen in _reads(events).items() if seen[-1] != seen[0]}


def _contents(machine: Machine, held: Sequence[Extent]) -> dict[str, bytes]:
    names = dict.fromkeys(extent.region for extent in held)
    return {name: machine.read(name, 0, machine.layout.region(name).size) for name in names}


def _traces(held: Sequence[Extent], clean: dict[str, bytes], now: dict[str, bytes]) -> list[str]:
    """The regions where the role can read more of the first owner's bytes than the stub gave it."""

    def shows(extent: Extent) -> bool:
        span = extent.offset, extent.offset + extent.size
        filling = bytes([_LEFT_BYTE]) * (1 if extent.access is Access.RW else 8)
        return any(
            now[extent.region].count(sign, *span) > clean[extent.region].count(sign, *span)
            for sign in (filling, dma.CANARY)
        )

    return list(dict.fromkeys(extent.region for extent in held if shows(extent)))


def _filled(held: Sequence[Extent], clean: dict[str, bytes], now: dict[str, bytes]) -> list[Extent]:
    """The read-only slices that the stub gave the first owner as zeros, and that are so no more."""

    def is_zero(contents: dict[str, bytes], extent: Extent) -> bool:
        end = extent.offset + extent.size
        return contents[extent.region].count(0, extent.offset, end) == extent.size

    return [e for e in held if e.access is Access.RO and is_zero(clean, e) and not is_zero(now, e)]


def _stub_source(manifest: Manifest) -> str:
    folder = manifest.device.folder / "stub"
    return "".join(path.read_text(errors="replace") for path in sorted(folder.glob("*.[ch]")))


def _ignores(manifest: Manifest, defence: str) -> str | None:
    """Why switching a defence off would change nothing, if the stub's source shows that."""
    source, switch = _stub_source(manifest), f"CAPIO_DEFENCE_{defence.upper()}"
    ends_dma_itself = defence == "quiet" and "pci_clear_master" in source
    delegates = "capio_pci_release" in source and not ends_dma_itself
    if re.search(r"\.release\s*=", source) and not delegates and switch not in source:
        return f"the stub has its own release(), and never asks capio_defends({switch})"
    return None
