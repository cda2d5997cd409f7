# SPDX-License-Identifier: BSD-2-Clause
"""Takes a run through its parts, step by step, leaving out the steps that are done already."""

import datetime
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from msgspec import Struct

from capio.build import Progress, Status
from capio.evaluation import counts, echo, host, memcached, requests, safety, targets
from capio.evaluation.counts import Counts
from capio.evaluation.journal import Journal
from capio.evaluation.model import Round, Rounds, Server, WrongReplyError
from capio.evaluation.plan import Part, Plan
from capio.evaluation.result import EchoCase, Evaluation, MemcachedCase
from capio.evaluation.statistics import summarise
from capio.scenarios.echo_trace import EchoError
from capio.services import Service, Stack

_ROUNDS = "rounds"

_Case = TypeVar("_Case")


@dataclass(frozen=True)
class Measurements:
    """The result, and the samples that it was computed from."""

    result: Evaluation
    echo: dict[tuple[int, int], Rounds]
    memcached: dict[tuple[str, str], Rounds]


def run(plan: Plan, journal: Journal, progress: Progress) -> Measurements:
    """Measure what the journal lacks. The guests' logs go to its folder."""
    steps, subject = _Steps(plan, journal, progress), plan.subject
    counted = steps.counts() if Part.COUNTS in plan.parts else {}
    variants = steps.variants() if Part.SAFETY in plan.parts else {}
    steps.time_rounds()
    cost = safety.summarise(variants, steps.rates) if variants else None
    echoed = _by_case(echo.cases(plan.settings), steps.timed[Part.ECHO])
    cached = _by_case(memcached.CASES, steps.timed[Part.MEMCACHED])
    busy = [
        max(one.busy_cores for one in parts)
        for parts in zip(*filter(None, steps.timed.values()), strict=True)
    ]
    result = Evaluation(
        command=plan.command,
        date=datetime.datetime.now(datetime.UTC).date().isoformat(),
        machine=host.describe(),
        busy_cores=max(busy, default=None),
        busy_cores_by_round=busy,
        versions=plan.versions(),
        baseline_settings=plan.baseline_settings(),
        settings=plan.settings,
        manifest=subject.named_manifest,
        driver=subject.named_driver,
        skipped=steps.skipped,
        targets=targets.assess(echoed, cached, counted, cost) if subject.is_shipped else [],
        counts=counted,
        safety=cost,
        echo=[EchoCase(*case, summarise(rounds)) for case, rounds in echoed.items()],
        memcached=[MemcachedCase(*case, summarise(rounds)) for case, rounds in cached.items()],
    )
    return Measurements(result, echoed, cached)


def finished_counts(journal: Journal) -> dict[str, Counts]:
    """The counts that a run had taken when it failed."""
    found: dict[str, Counts] = {}
    for server, service in itertools.product(Server, Service):
        found |= _named(
            server, journal.find(_survey_step(server, service), dict[str, Counts]) or {}
        )
    return found


def _survey_step(server: Server, service: str) -> str:
    return f"counts-{server}-{service}"


def _named(server: Server, costs: dict[str, Counts]) -> dict[str, Counts]:
    return {f"{server}/{request}": cost for request, cost in costs.items()}


class _Timed(Struct):
    """A round of one part, and how busy the machine was before its guests were booted."""

    busy_cores: float
    blocks: Round


def _by_case(cases: Sequence[_Case], rounds: Sequence[_Timed]) -> dict[_Case, Rounds]:
    return {
        case: {s: [one.blocks[at][s] for one in rounds] for s in rounds[0].blocks[at]}
        for at, case in enumerate(cases if rounds else ())
    }


class _Steps:
    def __init__(self, plan: Plan, journal: Journal, progress: Progress) -> None:
        self.rates: list[safety.Rates] = []
        self.timed: dict[Part, list[_Timed]] = {Part.ECHO: [], Part.MEMCACHED: []}
        self.skipped = {str(part): why for part, why in plan.skipped.items()}
        if lack := plan.subject.lack_of(Stack.LWIP):
            self.skipped[Stack.LWIP.value] = f"it {lack}"
        if lack := plan.subject.lack_of_purecap:
            self.skipped["purecap"] = f"it {lack}"
        self._plan, self._journal, self._progress = plan, journal, progress

    def counts(self) -> dict[str, Counts]:
        subject = self._plan.subject
        surveys = [
            (server, service)
            for service in Service
            if (ours := subject.servers(service))
            for server in (Server.KERNEL, *ours)
        ]
        found: dict[str, Counts] = {}
        for done, (server, service) in enumerate(surveys):
            self._progress(Status(Part.COUNTS, "counting", "running", done, len(surveys)))
            if (name := f"counts of {server}") in self.skipped:
                continue
            try:
                found |= _named(server, self._survey(server, service))
            except counts.NeverIdleError as error:
                if not subject.driver_of(server):
                    raise
                self.skipped[name] = str(error)
        self._progress(Status(Part.COUNTS, "done", "done"))
        return found

    def variants(self) -> dict[Server, dict[str, Counts]]:
        """The counts of the part safety. It shares its steps with the part counts."""
        self._progress(Status(Part.SAFETY, "slices against pointers"))
        found = {one: self._survey(one, Service.ECHO) for one in safety.servers(self._plan.subject)}
        self._progress(Status(Part.SAFETY, "done", "done"))
        return found

    def _survey(self, server: Server, service: Service) -> dict[str, Counts]:
        plan, step = self._plan, _survey_step(server, service)
        with_tcp = server.stack != Stack.RAW and not plan.subject.lack_of(Stack.LWIP)
        wanted, folder = requests.counted(service, with_tcp), self._journal.folder / step
        survey = partial(counts.survey, plan.artifacts, folder, server, wanted, plan.subject)
        try:
            return self._journal.step(step, dict[str, Counts], survey)
        except EchoError as error:
            raise WrongReplyError(f"{server}: {error}") from error

    def time_rounds(self) -> None:
        """The parts alternate, so that the rounds of each span the host's drift over the whole run.

        A step times every server in every case, so an interruption favours none of them.
        """
        plan = self._plan
        parts = [part for part in plan.parts if part is not Part.COUNTS]
        total = plan.settings.rounds
        for number, part in itertools.product(range(total), parts):
            self._progress(Status(_ROUNDS, "timing rounds", "running", number, total))
            self._time(part, number)
        if parts:
            self._progress(Status(_ROUNDS, "done", "done"))

    def _time(self, part: Part, number: int) -> None:
        plan, folder, step = self._plan, self._journal.folder, f"{part}-{number}"
        if part is Part.SAFETY:
            rates = partial(safety.measure, plan.artifacts, folder / part, plan.subject, number)
            self.rates.append(self._journal.step(step, safety.Rates, rates))
            return
        measure: Callable[..., Round] = echo.measure
        if part is Part.MEMCACHED:
            assert plan.program
            measure = partial(memcached.measure, plan.program)

        def timed() -> _Timed:
            busy = host.busy_cores()
            return _Timed(
                busy, measure(plan.artifacts, folder, plan.settings, plan.subject, number)
            )

        self.timed[part].append(self._journal.step(step, _Timed, timed))
