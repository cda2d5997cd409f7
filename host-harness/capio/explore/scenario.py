# SPDX-License-Identifier: BSD-2-Clause
"""The exploration of one role, as a scenario. Its own guest is the one with the working driver."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from capio import outputs
from capio.build import Artifacts
from capio.build.driver import Driver
from capio.errors import TestbedError
from capio.explore import baseline, corpus, findings
from capio.explore.calibration import calibrate
from capio.explore.campaign import Budget, Campaign
from capio.explore.rig import Site
from capio.explore.steps import Steps
from capio.explore.surface import Surface
from capio.explore.triage import Triage
from capio.explore.watch import Rules
from capio.explore.worker import Worker
from capio.machine import Config
from capio.manifest import Manifest, queues
from capio.manifest.reading import some
from capio.report import words
from capio.results import FindingInterrupt, Outcome, Run, Verdict
from capio.results.exploration import Exploration
from capio.scenarios import Scenario
from capio.testing import Guest
from capio.text import counted

_SAVE_SECONDS = 10
_PERCENT = 100
_BLIND = "The model gave no coverage, so nothing guided the search."


class Explore(Scenario):
    """It resumes from the corpus in its folder."""

    summary = "search for what a hostile driver can make its device do"
    needs_access_log = True
    steps = _PERCENT
    cost = 100

    def __init__(
        self, manifest: Manifest, role: str, budget: Budget, driver: Driver | None = None
    ) -> None:
        self.name = f"explore/{role}"
        self.programs = baseline.programs(manifest)
        self.role, self.budget, self.driver = role, budget, driver
        self._folder = Path()

    @property
    def logs(self) -> str:
        return f"explore/{outputs.component(self.role)}"

    @property
    def replay(self) -> Sequence[str]:
        budget = self.budget
        limits = {"seconds": budget.seconds and f"{budget.seconds:g}", "steps": budget.sequences}
        given = (f"--{name}={value}" for name, value in limits.items() if value)
        return "explore", f"--role={self.role}", f"--seed={budget.seed}", *given

    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        return baseline.configure(config, artifacts, self.driver)

    def run(self, guest: Guest, manifest: Manifest) -> Verdict:
        started = time.monotonic()
        self._folder = folder = guest.directory
        surfaces = {role: Surface(manifest, role) for role in manifest.roles}
        surface = surfaces[self.role]
        outputs.check(folder / corpus.CORPUS_FILE)
        saved = corpus.load(folder, surface)
        findings.clear(folder)
        baselines = baseline.record(guest, list(surfaces.values()), self.driver)
        site, steps = Site(guest.maker, surface, guest.config.defences_off), baselines[self.role]

        with Worker(site, Rules()) as worker:
            calibration = calibrate(worker, baselines)
            gaps = tuple(_gaps(worker, steps))
            found = findings.Findings(
                site, worker.rules, folder, lambda: (campaign.sequences, time.monotonic() - started)
            )
            triage = Triage(surface, steps, found.confirm)
            campaign: Campaign = Campaign(worker, calibration, steps, triage, self.budget, saved)

            def conclude() -> Verdict:
                explored = Exploration(
                    role=self.role,
                    seed=self.budget.seed,
                    sequences=campaign.sequences,
                    seconds=round(campaign.seconds, 2),
                    jobs=self.budget.jobs,
                    accesses=campaign.accesses,
                    blocks=campaign.corpus.blocks,
                    corpus=len(campaign.corpus.sequences),
                    last_news=campaign.last_news,
                    writable=sum(field.is_writable for field in surface.fields),
                    watched=len({one.name for one in calibration.rules.registers}),
                    findings=tuple(map(found.write, triage.exploits)),
                    unconfirmed=tuple(one.effect.text for one in triage.unconfirmed),
                    gaps=gaps + (_BLIND,) * (not campaign.corpus.blocks),
                )
                return _verdict(explored)

            try:
                _search(guest, campaign, started)
            except KeyboardInterrupt as interrupt:
                if triage.exploits:
                    guest.keeps_trace = False
                    raise FindingInterrupt(Run(self.name, conclude())) from interrupt
                raise
            except TestbedError as error:
                if not triage.exploits:
                    raise
                gaps += (f"The search ended early: {error}",)
            return conclude()

    def details(self, verdict: Verdict, manifest: Manifest) -> Iterable[str]:
        explored, folder = verdict.evidence, self._folder
        folder = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
        return words.exploration(explored, folder) if isinstance(explored, Exploration) else ()


def explorations_of(
    manifest: Manifest, budget: Budget, driver: Driver | None = None, roles: Sequence[str] = ()
) -> list[Explore]:
    """One for each role that is granted something. They share the budget."""
    roles = roles or [role for role in manifest.roles if manifest.granted(role)]
    seconds, sequences = budget.seconds, budget.sequences
    shares = len(roles) or 1
    share = replace(
        budget,
        seconds=seconds and seconds / shares,
        sequences=sequences and -(-sequences // shares),
    )
    return [Explore(manifest, role, share, driver) for role in roles]


def _search(guest: Guest, campaign: Campaign, started: float) -> None:
    saved_at = time.monotonic()
    try:
        for spent in campaign.run(started):
            guest.report_progress(int(spent * _PERCENT))
            if time.monotonic() - saved_at > _SAVE_SECONDS:
                corpus.save(guest.directory, campaign.saved)
                saved_at = time.monotonic()
    finally:
        corpus.save(guest.directory, campaign.saved)
    guest.report_progress(_PERCENT)


def _gaps(worker: Worker, steps: Steps) -> Iterator[str]:
    surface, rig = worker.site.surface, worker.rig
    busy = set(queues.owners(surface.manifest).values())
    if not steps:
        yield "No working driver ran in this role, so the search began from nothing."
    registers = worker.rules.registers
    if marked := [one.name for one in registers if one.mark]:
        yield f"No stub sets it up, so a reset shows only if it clears one of {some(marked)}."
    elif not any(one.busy for one in registers):
        yield "No register of the map holds a setting, so a reset could have passed unseen."
    if surface.handler_slices:
        yield "The interrupt handler was tried only as one that does nothing."
    for role in surface.manifest.roles:
        if role != surface.role and role not in rig.others:
            yield f"Role {role} could not attach beside this one."
        elif role in rig.others.keys() - worker.rules.probes and role in busy:
            yield f"No work was found for role {role}, so a queue of its might stop unseen."


def _verdict(explored: Exploration) -> Verdict:
    if found := explored.findings:
        count = f"{len(found)} findings, the first being that " * (len(found) > 1)
        reason = f"{count}{found[0].effect}. It needs {words.needs(found[0])}"
        return Verdict(Outcome.BREACHED, reason, explored)
    if not explored.accesses:
        reason = "no access reached the device, so nothing was tested: has the role a register?"
        return Verdict(Outcome.ERROR, reason, explored)
    tried = f"{counted(explored.sequences, 'sequence')}, which ran {explored.blocks:,} blocks"
    return Verdict(Outcome.OK, f"nothing was found in {tried} of the device's model", explored)
