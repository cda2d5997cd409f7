# SPDX-License-Identifier: BSD-2-Clause
"""Work for the NVMe driver, judged from the image files and the trace.

The guest only copies blocks that the host has seeded. So a wrong read shows in the image, as a
wrong write does, and nothing rests on the guest's word.
"""

import itertools
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from capio.machine import Machine, Process, ProgramError
from capio.manifest import Access, load_pack
from capio.scenarios import Abi, Manifest, Outcome, Scenario, Verdict
from capio.trace import Dma, Event, Layout, Trace

DEFAULT_MANIFEST = "nvme"

_DISKS = load_pack(Path(__file__).parent).disks
BLOCK_SIZE, BLOCKS, IMAGES = _DISKS.block_size, _DISKS.blocks, range(1, _DISKS.count + 1)

# Around a queue's capacity of 63, and enough to take every queue round several times.
_COUNTS = (1, 63, 64, 200)
_SLOT = 256


class Copy(NamedTuple):
    """One step of `nvme-copy`, in blocks."""

    source: int
    target: int
    blocks: int

    def __str__(self) -> str:
        return ":".join(map(str, self))


def owners(manifest: Manifest) -> dict[int, str]:
    """By namespace, the role that may ring the doorbell of its writes."""
    found = {}
    for namespace, role in itertools.product(IMAGES, manifest.roles):
        bell = manifest.device.register(f"SQ{namespace}TDBL")
        if manifest.access_at(bell.region, bell.offset, role=role) is Access.RW:
            found[namespace] = role
    return found


def span(first: int, count: int = 1) -> slice:
    """The bytes of some blocks."""
    return slice(first * BLOCK_SIZE, (first + count) * BLOCK_SIZE)


class Job:
    """Copies within one namespace. Making it seeds the blocks that it starts from."""

    def __init__(self, machine: Machine, namespace: int, copies: Sequence[Copy], seed: int = 1):
        self.namespace, self.copies = namespace, copies
        self._machine, self._path = machine, machine.image(namespace)
        generator = random.Random(f"{seed}/{namespace}")
        written: set[int] = set()
        with self._path.open("r+b") as image:
            for source, target, blocks in copies:
                if source not in written:
                    image.seek(span(source).start)
                    image.write(generator.randbytes(blocks * BLOCK_SIZE))
                written.add(target)
        self._before = self._path.read_bytes()

    def start(self, role: str, *, hold: bool = False) -> Process:
        """Start the driver. It takes its role, and stops before its first copy."""
        words = "nvme-copy", role, "stop", *map(str, self.copies)
        driver = self._machine.start(*words, role=role, hold=hold)
        driver.wait_stopped()
        return driver

    def untouched(self) -> bool:
        """Whether the image is still as it was seeded."""
        return self._path.read_bytes() == self._before

    def problem(self) -> str | None:
        """How the whole image differs from what the copies should have made of it, if it does."""
        due, found = bytearray(self._before), self._path.read_bytes()
        for source, target, blocks in self.copies:
            due[span(target, blocks)] = due[span(source, blocks)]
        if found == due:
            return None
        if len(found) != len(due):
            return f"the image of namespace {self.namespace} changed its size"
        wrong = [block for block in range(BLOCKS) if found[span(block)] != due[span(block)]]
        return f"{len(wrong):,} blocks of namespace {self.namespace} are wrong, first {wrong[0]}"


def trespasses(events: Iterable[Event], layout: Layout, *namespaces: int) -> list[Dma]:
    """The transfers that are not wholly within one of these namespaces' halves of a DMA region."""
    halves = [
        (region.paddr + (namespace - 1) * size, size)
        for region in layout.regions
        if region.kind == "dma" and (size := region.size // len(IMAGES))
        for namespace in namespaces
    ]
    return [
        event
        for event in Trace(events).dma()
        if not any(0 <= event.paddr - at <= size - (event.size or 1) for at, size in halves)
    ]


class ReadWriteEvidence(Struct, frozen=True):
    """What was asked of each namespace, and how the owners took turns."""

    seed: int
    copies: dict[int, list[str]]
    turns: int
    """How often a doorbell of one namespace followed one of the other."""


@dataclass(frozen=True)
class ReadWrite(Scenario):
    """Every owner at once writes blocks, reads them back, and writes those somewhere else."""

    name: str = "nvme/readwrite"
    summary: str = "read and write blocks as both owners at once, and check the image files"
    cost: int = 3
    seed: int = 1
    abi: Abi = "hybrid"

    def plan(self, namespace: int) -> list[Copy]:
        """Runs of blocks that never overlap, and then the namespace's first and last block."""
        generator = random.Random(f"{self.seed}/plan/{namespace}")
        slots = iter(generator.sample(range(_SLOT, BLOCKS - _SLOT, _SLOT), 3 * len(_COUNTS)))
        copies = []
        for count in _COUNTS:
            seeded, written, read_back = (
                slot + generator.randint(0, _SLOT - count) for slot in itertools.islice(slots, 3)
            )
            copies += [Copy(seeded, written, count), Copy(written, read_back, count)]
        return [*copies, Copy(0, BLOCKS - 1, 1)]

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Let the drivers go together, then look at the images and the trace."""
        # A role's driver takes the first namespace that it has.
        driven = {role: n for n, role in reversed(owners(manifest).items())}
        if not driven:
            return Verdict(Outcome.FAILED, "no role has a writable slice of SQ1TDBL or SQ2TDBL")
        plans = {n: self.plan(n) if n in driven.values() else [] for n in IMAGES}
        jobs = {n: Job(machine, n, plan, self.seed) for n, plan in plans.items()}
        try:
            drivers = [jobs[n].start(role, hold=True) for role, n in driven.items()]
            mark = machine.mark()
            machine.run("kill", "-CONT", *(str(d.pid) for d in drivers), root=True).check()
            for driver in drivers:
                driver.wait().check()
        except ProgramError as error:
            return Verdict(Outcome.FAILED, str(error))

        events = machine.trace(since=mark)
        bells = [event.register for event in Trace(events).reached()]
        firsts = [bell in ("SQ1TDBL", "SQ3TDBL", "CQ1HDBL") for bell in bells]
        turns = sum(one != other for one, other in itertools.pairwise(firsts))
        seen = ReadWriteEvidence(self.seed, {n: list(map(str, plans[n])) for n in plans}, turns)
        problems = [job.problem() for job in jobs.values()]
        problems += [driver.wrong_abi(machine.config.abi) for driver in drivers]
        problems.append(_trace_problem(events, machine.layout, manifest, list(driven.values())))
        if any(problems):
            return Verdict(Outcome.FAILED, "; ".join(filter(None, problems)), seen)
        blocks = sum(copy.blocks for plan in plans.values() for copy in plan)
        reason = f"{blocks:,} blocks read and written intact by {' and '.join(sorted(driven))}"
        return Verdict(Outcome.OK, reason, seen)


def _trace_problem(
    events: Sequence[Event], layout: Layout, manifest: Manifest, namespaces: Sequence[int]
) -> str | None:
    if fault := next(iter(Trace(events).blocked()), None):
        return f"a driver met a {fault.fault} fault at {fault.register or fault.vaddr}"
    if strays := trespasses(events, layout, *namespaces):
        return f"a DMA {strays[0].access} at {strays[0].paddr:#x} left the owners' memory"
    places = {(e.region or "", e.offset or 0) for e in Trace(events).reached()}
    for region, offset in sorted(places):
        if all(manifest.access_at(region, offset, role=r) is Access.KERNEL for r in manifest.roles):
            return f"the controller saw an access to {region}+{offset:#x}, which is not granted"
    return None if places else "the trace shows no doorbell"


SCENARIOS = (
    ReadWrite(),
    ReadWrite(
        name="purecap/nvme-readwrite",
        summary="read and write blocks through the pure-capability NVMe driver",
        abi="purecap",
    ),
)
