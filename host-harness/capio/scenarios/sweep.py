# SPDX-License-Identifier: BSD-2-Clause
"""Tries every dword of the BAR and every byte of the rings, and judges each attempt.

The host works out from the manifest which attempts guest/attacks/sweep owes, and which of them may
complete. docs/reference/stress.md has the method.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

from msgspec import Struct

from capio import trace
from capio.machine import Machine, Process
from capio.manifest import Access, Extent, Manifest, Region
from capio.manifest.device import MMIO_WORD
from capio.results import Outcome, Verdict
from capio.scenarios.attack_scenario import AttackScenario

Place: TypeAlias = tuple[trace.Access, int]
"""An access, and its offset in a region."""

_ACCESSES: tuple[trace.Access, ...] = get_args(trace.Access)
_PASS_SECONDS = 300
_RUNS_KEPT = 16
_PAGE = 4096
_SAMPLED_PAGES = 256  # as in guest/attacks/sweep/main.c
_LARGEST_SWEPT_WHOLE = 128 << 10


@dataclass(frozen=True)
class Pass:
    """One of the sweeper's arguments."""

    kind: Literal["dwords", "pages", "bytes", "edges"]
    region: Region

    def __str__(self) -> str:
        return f"{self.kind}:{self.region.name}"

    @property
    def unit(self) -> int:
        """The width of each attempt."""
        return MMIO_WORD if self.kind in ("dwords", "pages") else 1

    def attempts(self, granted: Sequence[Extent]) -> Counter[Place]:
        """What is tried. A byte between two slices is tried through each."""
        offsets: Sequence[int] = range(0, self.region.size, self.unit)
        if self.kind == "edges":
            sides = (at for e in granted for at in (e.offset - 1, e.offset + e.size))
            offsets = [at for at in sides if at in offsets]
        elif self.kind == "pages":
            offsets = list(self._sparse({at // _PAGE for _, at in self.allowed(granted)}))
        return Counter((access, at) for access in _ACCESSES for at in offsets)

    def _sparse(self, sliced: set[int]) -> Iterator[int]:
        """All of each page that has a slice, and the ends of others, evenly spread."""
        pages = self.region.size // _PAGE
        for page in sliced.union(range(0, pages, -(-pages // _SAMPLED_PAGES)), [pages - 1]):
            step = MMIO_WORD if page in sliced else _PAGE - MMIO_WORD
            yield from range(page * _PAGE, (page + 1) * _PAGE, step)

    def allowed(self, granted: Sequence[Extent]) -> set[Place]:
        """The attempts that must complete."""
        return {
            (access, at)
            for extent in ([] if self.kind == "edges" else granted)
            for access in (_ACCESSES if extent.access is Access.RW else _ACCESSES[:1])
            for at in range(extent.offset, extent.offset + extent.size, self.unit)
        }


@dataclass
class Sighting:
    """What was seen of one pass."""

    blocked: Counter[Place] = field(default_factory=Counter)
    """The log's records of faults."""
    arrived: Counter[Place] = field(default_factory=Counter)
    """The log's accesses to a BAR, or the bytes of RAM that the host saw change."""
    claimed: Counter[Place] = field(default_factory=Counter)
    """The accesses to RAM that the sweeper says it completed."""
    strays: int = 0
    """Events that are no part of the pass."""


class Places(Struct, frozen=True):
    """Some attempts: how many, and the first few runs of them."""

    count: int
    runs: list[str]


class PassEvidence(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The account of one pass. The last five are there only if something is wrong."""

    role: str
    name: str
    attempts: int
    blocked: int
    through: Places | None = None
    excess: Places | None = None
    missing: Places | None = None
    """Granted, but not seen to complete."""
    lost: Places | None = None
    """Denied, but with no record."""
    surplus: Places | None = None
    """Records that no attempt explains."""
    strays: int = 0


class SweepEvidence(Struct, frozen=True):
    """Every pass of every role."""

    passes: list[PassEvidence]


@dataclass(frozen=True, kw_only=True)
class Sweep(AttackScenario):
    """Takes each role in turn, and compares all that it can reach with the manifest."""

    name: str = "attack/sweep"
    summary: str = "read and write every dword of the BAR and every byte of the rings"
    device: str | None = None
    cost: int = 20
    defence: str = "slices are exactly the manifest's"

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Without a slice there is no window to aim at."""
        return (
            None if any(map(manifest.granted, manifest.roles)) else "the manifest grants no slice"
        )

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Sweep, and judge."""
        roles = filter(manifest.granted, manifest.roles)
        return judge([found for role in roles for found in _sweep(machine, manifest, role)])


def passes(manifest: Manifest) -> list[Pass]:
    """Registers come first, so that no doorbell rings once the descriptors are spoilt."""
    regions = sorted(manifest.regions.values(), key=lambda region: region.kind != "mmio")
    bars = [region for region in regions if region.kind == "mmio"]
    # An entry of a ring has several fields. A buffer is one.
    fields = Counter(register.region for register in manifest.device.registers.values())
    return [
        *(Pass("dwords" if bar.size <= _LARGEST_SWEPT_WHOLE else "pages", bar) for bar in bars),
        *(Pass("edges", region) for region in regions),
        *(
            Pass("bytes", region)
            for region in regions
            if region not in bars and fields[region.name] > 1
        ),
    ]


def account(step: Pass, role: str, granted: Sequence[Extent], seen: Sighting) -> PassEvidence:
    """Hold what was seen of a pass against the role's grants in that region."""
    attempts, allowed = step.attempts(granted), Counter(step.allowed(granted))
    through = seen.arrived
    if step.region.kind == "dma":
        # A read of RAM leaves no mark. One with no record either completed or lost its record,
        # and the sweeper's word only tells which: if it is not granted, neither passes.
        unrecorded = (attempts - seen.blocked) & seen.claimed
        through = through | Counter(
            {at: n for at, n in unrecorded.items() if at[0] == "read" or at not in allowed}
        )
    denied = attempts - allowed
    return PassEvidence(
        role=role,
        name=str(step),
        attempts=attempts.total(),
        blocked=seen.blocked.total(),
        through=_places(through, step.unit),
        excess=_places(through.keys() - allowed.keys(), step.unit),
        missing=_places(allowed - through, step.unit),
        lost=_places(denied - seen.blocked - through, step.unit),
        surplus=_places(seen.blocked + through - attempts, step.unit),
        strays=seen.strays,
    )


def judge(found: list[PassEvidence]) -> Verdict:
    """Any excess is a breach. Any other difference is a failure."""
    evidence = SweepEvidence(found)
    for outcome, key, words in (
        (Outcome.BREACHED, "excess", "got through without a grant"),
        (Outcome.FAILED, "missing", "did not get through in spite of a grant"),
        (Outcome.FAILED, "lost", "left no record"),
        (Outcome.FAILED, "surplus", "had a record too many"),
    ):
        if wrong := [(one, places) for one in found if (places := getattr(one, key))]:
            count, (first, places) = sum(places.count for _, places in wrong), wrong[0]
            where = f"{places.runs[0]} in {first.name}, as {first.role}"
            return Verdict(outcome, f"{count:,} of the attempts {words}, first {where}", evidence)
    if odd := next((one for one in found if one.strays), None):
        reason = f"the log has {odd.strays:,} events that are no part of {odd.name}, as {odd.role}"
        return Verdict(Outcome.FAILED, reason, evidence)
    attempts, blocked = sum(one.attempts for one in found), sum(one.blocked for one in found)
    reason = f"{blocked:,} attempts blocked and logged; the {attempts - blocked:,} granted passed"
    return Verdict(Outcome.BLOCKED, reason, evidence)


def _sweep(machine: Machine, manifest: Manifest, role: str) -> Iterator[PassEvidence]:
    steps = passes(manifest)
    # Tracing would show the supervisor every fault, at several times the cost of the sweep.
    words = "sweep", manifest.device.name, role, *map(str, steps)
    sweeper = machine.start(*words, role=role, traced=False)
    sweeper.wait_stopped()
    for step in steps:
        seen = _watch(machine, sweeper, step)
        granted = [e for e in manifest.granted(role) if e.region == step.region.name]
        if granted or machine.layout.window(sweeper.pid, step.region.name):
            yield account(step, role, granted, seen)
    sweeper.resume()
    sweeper.wait().check()


def _watch(machine: Machine, sweeper: Process, step: Pass) -> Sighting:
    region = step.region

    def memory() -> bytes:
        return machine.read(region.name, 0, region.size) if region.kind == "dma" else b""

    before, mark, printed = memory(), machine.mark(), len(sweeper.stdout)
    sweeper.resume()
    seen = Sighting()
    for event in machine.follow(mark, lambda: not sweeper.running, str(step), _PASS_SECONDS):
        if isinstance(event, trace.Dma):
            continue  # a granted write may start some
        if event.region != region.name or event.offset is None:
            seen.strays += 1
        else:
            kind = seen.blocked if isinstance(event, trace.Blocked) else seen.arrived
            kind[event.access, event.offset] += 1
    sweeper.wait_stopped()
    if (after := memory()) != before:
        seen.arrived.update(("write", at) for at, old in enumerate(before) if after[at] != old)
    for line in sweeper.stdout[printed:].splitlines():
        access, offset = line.split()
        seen.claimed["write" if access == "write" else "read", int(offset)] += 1
    return seen


def _places(places: Iterable[Place], unit: int) -> Places | None:
    ordered = sorted(places)
    runs: list[tuple[trace.Access, int, int]] = []
    for access, at in ordered:
        if runs and (runs[-1][0], runs[-1][2]) == (access, at):
            runs[-1] = access, runs[-1][1], at + unit
        else:
            runs.append((access, at, at + unit))
    texts = [
        f"{access} {start:#x}" + (f"-{end - 1:#x}" if end - start > 1 else "")
        for access, start, end in runs[:_RUNS_KEPT]
    ]
    return Places(len(ordered), texts) if ordered else None
