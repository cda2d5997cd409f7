# SPDX-License-Identifier: BSD-2-Clause
"""The sequences that are worth mutating, and the file in which they are kept."""

import bisect
from collections.abc import Iterable
from pathlib import Path
from random import Random

import msgspec
from msgspec import Struct

from capio import documents, outputs
from capio.explore.steps import Steps
from capio.explore.surface import Surface

CORPUS_FILE = "corpus.json"
FORMAT = 1

_FIRST_BLOCK = 8 << 16  # see the emulator's explore/coverage.c
_RECENT = 16


class Saved(Struct, frozen=True):
    format: int = FORMAT
    device: str = ""
    runs: int = 0
    """So that one which resumes does not repeat the last."""
    exploits: tuple[Steps, ...] = ()
    sequences: tuple[Steps, ...] = ()


class Corpus:
    """Each sequence was the first to cover something, or is a seed."""

    def __init__(self, seed: str) -> None:
        self.sequences: list[Steps] = []
        self._random = Random(seed)
        self._features: set[int] = set()
        self._weights: list[float] = []

    @property
    def blocks(self) -> int:
        """How many of the model's have run."""
        return sum(feature >= _FIRST_BLOCK for feature in self._features)

    def cover(self, features: Iterable[int]) -> bool:
        """Returns whether any is new."""
        known = len(self._features)
        self._features.update(features)
        return len(self._features) > known

    def add(self, steps: Steps, cost: int) -> None:
        """The quicker it is, the more often it is picked."""
        self.sequences.append(steps)
        self._weights.append((self._weights[-1] if self._weights else 0) + 1 / cost)

    def pick(self) -> Steps:
        """One time in four, it is among the latest."""
        weights, random = self._weights, self._random.random
        low = weights[-_RECENT - 1] if len(weights) > _RECENT and random() < 0.25 else 0
        return self.sequences[bisect.bisect(weights, low + random() * (weights[-1] - low))]


def load(folder: Path, surface: Surface) -> Saved:
    """What the last run left, without the steps that the manifest no longer allows."""
    if not (path := folder / CORPUS_FILE).exists():
        return Saved()
    saved = documents.read(path, Saved, FORMAT, "a corpus of `capio explore`")
    if saved.device != surface.manifest.device.name:
        return Saved()

    def allowed(sequences: Iterable[Steps]) -> tuple[Steps, ...]:
        verdicts = {step: surface.allows(step) for step in {s for q in sequences for s in q}}
        return tuple(tuple(filter(verdicts.get, steps)) for steps in sequences)

    return Saved(
        FORMAT, saved.device, saved.runs, allowed(saved.exploits), allowed(saved.sequences)
    )


def save(folder: Path, saved: Saved) -> None:
    outputs.write(folder / CORPUS_FILE, msgspec.json.encode(saved) + b"\n")
