# SPDX-License-Identifier: BSD-2-Clause
"""Feeds the same seeded cases to two emulators, and finds where they part."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from capio.isa import executor
from capio.isa.case import Case, FinalState
from capio.isa.encodings import identify
from capio.isa.generate import Generator


@dataclass(frozen=True)
class Difference:
    """A case, cut after the first instruction at which the results differ."""

    number: int
    case: Case
    first: FinalState
    second: FinalState

    @property
    def instruction(self) -> str:
        return identify(self.case.code[-1])[0]

    def operands(self) -> list[str]:
        """The registers that the instructions may have depended on."""
        state = self.case.state
        numbers = {
            number
            for word in self.case.code
            for field, number in identify(word)[1].items()
            if field[0] in "CR" and field[1].islower() and number < 31
        }
        return [*(f"c{n}" for n in sorted(numbers)), state.bank("csp"), state.bank("ddc"), "pcc"]

    def changes(self) -> dict[str, tuple[object, object]]:
        """What differs, as each emulator has it."""
        first, second = self.first.contents(), self.second.contents()
        return {name: (first[name], second[name]) for name in first if first[name] != second[name]}

    @property
    def symptom(self) -> str:
        """A few words under which like differences gather."""
        if self.first.exception != self.second.exception:
            return f"{self.first.exception} / {self.second.exception}"
        kinds = dict.fromkeys(map(_kind, self.changes()))
        return f"{self.first.exception}, differing in {', '.join(kinds)}"


def _kind(name: str) -> str:
    if not name[1:].isdigit():
        return name
    return {"c": "registers", "m": "memory", "v": "SIMD registers"}[name[0]]


def compare(
    first: Path, second: Path, count: int, seed: int, advance: Callable[[int], None]
) -> Iterator[Difference]:
    """Run `count` cases on both. `advance` is told how many are done."""
    cases = itertools.islice(Generator(seed).cases(), count)
    with executor.start(first) as one, executor.start(second) as other:

        def run(batch: list[Case]) -> list[tuple[Case, FinalState, FinalState]]:
            one.send(batch)
            other.send(batch)
            return list(zip(batch, one.receive(), other.receive(), strict=True))

        for start in range(0, count, executor.BATCH):
            results = run(list(itertools.islice(cases, executor.BATCH)))
            for number, whole in enumerate(results, start):
                case, ours, theirs = whole
                if ours != theirs:
                    shorter = [Case(case.code[:n], case.state) for n in range(1, len(case.code))]
                    differing = (run for run in run(shorter) if run[1] != run[2])
                    yield Difference(number, *next(differing, whole))
            advance(start + len(results))
