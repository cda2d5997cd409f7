# SPDX-License-Identifier: BSD-2-Clause
"""The search: mutate, run, and keep what covers something new."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field

from capio.explore.calibration import FRAME, Calibration
from capio.explore.corpus import FORMAT, Corpus, Saved
from capio.explore.mutation import Mutator
from capio.explore.steps import MOST_FRAMES, Frames, Step, Steps, Write
from capio.explore.surface import Surface
from capio.explore.triage import Triage
from capio.explore.worker import Batch, Worker

_BATCH = 128
_IN_FLIGHT = 8
"""Batches. A fixed number, so that a seed gives the same search with up to four jobs."""
_SEED_COST = 200
_GRACE_SECONDS = 5
"""To cut down what was found at the last moment."""


@dataclass(frozen=True)
class Budget:
    """The search ends at whichever limit comes first."""

    seconds: float | None = None
    sequences: int | None = None
    seed: int = 1
    jobs: int = 1
    guided: bool = True
    """Without it only the seeds are mutated, to measure what coverage gains."""
    until: Callable[[Triage], bool] = field(default=lambda triage: False, compare=False)
    """Ends the search early, once it has found what is sought."""


class Campaign:
    """`worker` has been calibrated, and is the first of the budget's jobs."""

    def __init__(
        self,
        worker: Worker,
        calibration: Calibration,
        baseline: Steps,
        triage: Triage,
        budget: Budget,
        saved: Saved,
    ) -> None:
        self.sequences = self.accesses = self.last_news = 0
        self.seconds = 0.0
        """Spent on the search itself."""
        seed, surface = f"{budget.seed}/{saved.runs}", worker.site.surface
        self.corpus = Corpus(seed)
        self._worker, self._triage, self._budget, self._saved = worker, triage, budget, saved
        takes_frames = calibration.rules.takes_frames
        self._mutator = Mutator(surface, calibration.values, takes_frames, f"{seed}/steps")
        for step in baseline:
            if isinstance(step, Write):
                self._mutator.learn(step.value, step.base)
        seeds = [(), baseline, baseline[: len(baseline) // 2], _lap(surface, takes_frames)]
        for steps in dict.fromkeys(seeds):
            self.corpus.add(steps, _SEED_COST)

        def usable(sequences: Sequence[Steps]) -> Iterator[Steps]:
            return (
                tuple(s for s in q if takes_frames or not isinstance(s, Frames)) for q in sequences
            )

        self._exploits = deque(usable(saved.exploits))
        self._first = deque(dict.fromkeys([*self.corpus.sequences, *usable(saved.sequences)]))
        self._limit = budget.sequences and budget.sequences + len(self._first)
        """The seeds and the last run's corpus are tried on top of the budget."""

    @property
    def saved(self) -> Saved:
        """What has yet to be tried again is kept too."""
        device = self._worker.site.surface.manifest.device.name
        exploits = (*(exploit.steps for exploit in self._triage.exploits), *self._exploits)
        sequences = tuple(dict.fromkeys([*self.corpus.sequences, *self._first]))
        return Saved(FORMAT, device, self._saved.runs + 1, exploits, sequences)

    def run(self, started: float) -> Iterator[float]:
        """Yields the share of the budget that is spent, after each batch."""
        budget, site = self._budget, self._worker.site
        deadline = started + (budget.seconds or math.inf) + _GRACE_SECONDS
        while self._exploits:  # whatever the budget, or a hole that is still open could pass
            [trial] = self._worker.run_all([self._exploits[0]])
            if trial.effect and not self._triage.is_settled(trial):
                self._triage.take(self._worker, trial, math.inf)
            self._exploits.popleft()
        self._mutator.avoided = self._triage.spent
        with ExitStack() as stack:
            others = (
                stack.enter_context(Worker(site, self._worker.rules)) for _ in range(1, budget.jobs)
            )
            workers = [self._worker, *others]
            threads = [ThreadPoolExecutor(1) for _ in workers]
            for thread in threads:
                stack.callback(thread.shutdown, cancel_futures=True)
            flying: deque[Future[Batch]] = deque()
            number, spent, window = 0, 0.0, 1
            while spent < 1 and not budget.until(self._triage):
                began = time.monotonic()
                while len(flying) < window and (size := self._room(len(flying))):
                    turn, number = number % len(workers), number + 1
                    flying.append(threads[turn].submit(workers[turn].run, self._batch(size), True))
                batch = flying.popleft().result()
                self._learn(batch)
                # Those in flight would each meet a fatal effect again before it is known.
                is_fatal = any(trial.effect and trial.effect.is_fatal for trial in batch.trials)
                window = 1 if is_fatal else min(window + 1, max(_IN_FLIGHT, 2 * budget.jobs))
                self.seconds += time.monotonic() - began
                for trial in batch.trials:
                    if trial.effect and not self._triage.is_settled(trial):
                        threads[0].submit(self._triage.take, self._worker, trial, deadline).result()
                        self._mutator.avoided = self._triage.spent
                by_time = (time.monotonic() - started) / budget.seconds if budget.seconds else 0
                spent = max(by_time, self.sequences / self._limit if self._limit else 0)
                yield min(spent, 1)

    def _room(self, flying: int) -> int:
        if not self._limit:
            return _BATCH
        return max(0, min(_BATCH, self._limit - self.sequences - flying * _BATCH))

    def _batch(self, size: int) -> Sequence[Steps]:
        first, pick, mutate = self._first, self.corpus.pick, self._mutator.mutate
        return [first.popleft() if first else mutate(pick(), pick()) for _ in range(size)]

    def _learn(self, batch: Batch) -> None:
        self.sequences += batch.done
        self.accesses += batch.accesses
        for trial in batch.trials:
            if self.corpus.cover(trial.features):
                self.last_news = self.sequences
                if self._budget.guided:
                    self.corpus.add(trial.steps, trial.cost)
            for constant in trial.constants if self._budget.guided else ():
                self._mutator.learn(constant)


def _lap(surface: Surface, takes_frames: bool) -> Steps:
    """Takes each of the role's rings once round, if its doorbells take an index."""
    regions = surface.manifest.regions
    entries = max((regions[ring].entries for q in surface.queues for ring in q.rings), default=1)
    steps: list[Step] = []
    for index in entries // 2, entries - 1, 1:
        steps += [Frames(FRAME, min(entries // 2 + 1, MOST_FRAMES))] * takes_frames
        steps += (Write(bell.region, bell.offset, bell.unit, index) for bell in surface.doorbells)
    return tuple(steps)
