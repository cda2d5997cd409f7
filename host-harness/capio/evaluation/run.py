# SPDX-License-Identifier: BSD-2-Clause
"""Takes a run through its parts, step by step, leaving out the steps that are done already."""

import datetime
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec

import capio
from capio import manifest, services
from capio.build import Artifacts, Progress, Status, inputs
from capio.build.pack import Pack
from capio.evaluation import counts, echo, host, memcached, safety, targets, ycsb
from capio.evaluation.journal import Journal
from capio.evaluation.model import Round, Rounds, Server, Settings, WrongReplyError, summarise
from capio.evaluation.result import EchoCase, Evaluation, MemcachedCase
from capio.evaluation.subject import Subject
from capio.machine import Emulator, probe
from capio.network.packets import MAX_PAYLOAD
from capio.scenarios.echo_trace import EchoError

COUNTED_PAYLOADS = (64, MAX_PAYLOAD)
"""The same in a quick and a full run, so that either can be compared with the other."""

_STOCK_MODERATION = (
    "off in the driver, but this emulator's card may keep interrupts 128 µs apart all the same, "
    "which slows the baseline alone"
)

_Case = TypeVar("_Case")
_Bench = AbstractContextManager[Callable[[int], Round]]


class Part(StrEnum):
    COUNTS = "counts"
    SAFETY = "safety"
    ECHO = "echo"
    MEMCACHED = "memcached"


def skip_reasons(
    parts: Collection[Part], given: Emulator | None, subject: Subject
) -> dict[Part, str]:
    """Why each of these parts cannot run, here and with the emulator that the user gave."""
    found = {Part.MEMCACHED: ycsb.skip_reason()}
    if lack := subject.lack_of(services.Stack.LWIP):
        found[Part.MEMCACHED] = f"it {lack}"
    if not subject.is_shipped:
        found[Part.SAFETY] = "it compares two builds of the shipped driver"
    if given and not given.has_access_log:
        reason = "it needs the counters of capio's own emulator"
        found |= {Part.COUNTS: reason, Part.SAFETY: reason}
    return {part: why for part in Part if part in parts and (why := found.get(part))}


@dataclass(frozen=True, kw_only=True)
class Plan:
    """All that decides what a run measures."""

    command: str
    parts: Sequence[Part]
    skipped: dict[Part, str]
    settings: Settings
    artifacts: Artifacts
    program: ycsb.Ycsb | None
    subject: Subject = field(default_factory=Subject)

    def versions(self) -> dict[str, str]:
        ours = {"capio": capio.__version__, "emulator": probe(self.artifacts.qemu).version}
        return ours | self.artifacts.versions | (self.program.versions if self.program else {})

    def baseline_settings(self) -> dict[str, str]:
        if probe(self.artifacts.qemu).has_access_log:
            return services.BASELINE_SETTINGS
        return services.BASELINE_SETTINGS | {"interrupt moderation": _STOCK_MODERATION}

    def key(self) -> str:
        """Equal for two runs only if their samples may be mixed."""
        built = self.artifacts
        return inputs.key(
            msgspec.json.encode([self.parts, self.settings, self.versions(), host.describe()]),
            [inputs.read_file(path) for path in (built.qemu, built.kernel, built.base.initramfs)],
            inputs.read_tree(built.base.programs),
            Pack(self.subject.manifest.device.folder).digest,
            msgspec.json.encode([self.subject.named_manifest, self.subject.named_driver]),
            inputs.read_tree(Path(capio.__file__).parent, skip=["data"]),
            manifest.load(safety.PAGES_MANIFEST).text,
        )


@dataclass(frozen=True)
class Measurements:
    """The result, and the samples that it was computed from."""

    result: Evaluation
    echo: dict[tuple[int, int], Rounds]
    memcached: dict[tuple[str, str], Rounds]


def run(plan: Plan, journal: Journal, progress: Progress) -> Measurements:
    """Measure what the journal lacks. The guests' logs go to its folder."""
    steps, settings = _Steps(plan, journal, progress), plan.settings
    try:
        counted = steps.counts() if Part.COUNTS in plan.parts else {}
        cost = steps.safety() if Part.SAFETY in plan.parts else None
    except EchoError as error:
        raise WrongReplyError(str(error)) from error
    echoed, cached = {}, {}
    if Part.ECHO in plan.parts:
        bench = echo.bench(plan.artifacts, journal.folder, settings, plan.subject)
        echoed = steps.rounds(Part.ECHO, echo.cases(settings), bench)
    if plan.program:
        bench = memcached.bench(
            plan.artifacts, journal.folder, settings, plan.program, plan.subject
        )
        cached = steps.rounds(Part.MEMCACHED, memcached.CASES, bench)

    result = Evaluation(
        command=plan.command,
        date=datetime.datetime.now(datetime.UTC).date().isoformat(),
        machine=host.describe(),
        busy_cores=max(steps.busy_cores, default=None),
        versions=plan.versions(),
        baseline_settings=plan.baseline_settings(),
        settings=settings,
        manifest=plan.subject.named_manifest,
        driver=plan.subject.named_driver,
        skipped=steps.skipped,
        targets=targets.assess(echoed, cached, counted, cost) if plan.subject.is_shipped else [],
        counts=counted,
        safety=cost,
        echo=[EchoCase(*case, summarise(rounds)) for case, rounds in echoed.items()],
        memcached=[MemcachedCase(*case, summarise(rounds)) for case, rounds in cached.items()],
    )
    return Measurements(result, echoed, cached)


def finished_counts(journal: Journal) -> dict[str, counts.Counts]:
    """The counts that a run had taken when it failed."""
    found = {
        f"{stack}/{payload}": journal.find(f"counts-{stack}-{payload}", counts.Counts)
        for stack in services.Stack
        for payload in COUNTED_PAYLOADS
    }
    return {name: counted for name, counted in found.items() if counted}


class _Timed(msgspec.Struct):
    """A round, and how busy the machine was before the guests that ran it were booted."""

    busy_cores: float
    blocks: Round


class _Steps:
    def __init__(self, plan: Plan, journal: Journal, progress: Progress) -> None:
        self.busy_cores: list[float] = []
        self.skipped = {str(part): why for part, why in plan.skipped.items()}
        if lack := plan.subject.lack_of(services.Stack.LWIP):
            self.skipped[services.Stack.LWIP.value] = f"it {lack}"
        self._plan, self._journal, self._progress = plan, journal, progress

    def counts(self) -> dict[str, counts.Counts]:
        subject = self._plan.subject
        stacks = [stack for stack in services.Stack if not subject.lack_of(stack)]
        cases = [(stack, payload) for stack in stacks for payload in COUNTED_PAYLOADS]
        found = {}
        for done, (stack, payload) in enumerate(cases):
            self._progress(Status(Part.COUNTS, "counting", "running", done, len(cases)))
            step = f"counts-{stack}-{payload}"
            folder = self._journal.folder / step
            measure = partial(counts.measure, self._plan.artifacts, folder, stack, payload, subject)
            if (name := f"counts of {stack}") in self.skipped:
                continue
            try:
                found[f"{stack}/{payload}"] = self._journal.step(step, counts.Counts, measure)
            except counts.NeverIdleError as error:
                if not subject.driver_of(Server.of(stack)):
                    raise
                self.skipped[name] = str(error)
        self._progress(Status(Part.COUNTS, "done", "done"))
        return found

    def safety(self) -> safety.Safety:
        self._progress(Status(Part.SAFETY, "slices against pointers"))
        plan, folder = self._plan, self._journal.folder / Part.SAFETY
        measure = partial(
            safety.measure, plan.artifacts, folder, plan.settings.quick, plan.subject.manifest
        )
        found = self._journal.step(Part.SAFETY, safety.Safety, measure)
        self._progress(Status(Part.SAFETY, "done", "done"))
        return found

    def rounds(self, part: Part, cases: Sequence[_Case], bench: _Bench) -> dict[_Case, Rounds]:
        """A round times every server in every case, so an interruption favours none of them."""
        total, rounds = self._plan.settings.rounds, []
        with ExitStack() as stack:
            measure = None
            for number in range(total):
                timed = self._journal.find(f"{part}-{number}", _Timed)
                if timed is None:
                    if measure is None:
                        self._progress(Status(part, "booting", "running", number, total))
                        busy = host.busy_cores()
                        measure = stack.enter_context(bench)
                    self._progress(Status(part, "timing rounds", "running", number, total))
                    timed = _Timed(busy, measure(number))
                    self._journal.record(f"{part}-{number}", timed)
                self.busy_cores.append(timed.busy_cores)
                rounds.append(timed.blocks)
        self._progress(Status(part, "done", "done"))
        return {
            case: {server: [blocks[at][server] for blocks in rounds] for server in rounds[0][at]}
            for at, case in enumerate(cases)
        }
