# SPDX-License-Identifier: BSD-2-Clause
"""Takes the samples of a work. The sides take turns, so that the host's drift falls on all."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from capio.bench import measures
from capio.bench.measures import Sample, WrongResultError
from capio.bench.model import Build, Side, Work
from capio.build import Artifacts
from capio.machine import Machine

_WHOLE_ADDRESS_SPACE = 2**64 - 1


def folder(logs: Path, work: Work, side: str) -> Path:
    """Where the guests of one side keep their logs."""
    return logs / work.name / side


def sample(
    work: Work, builds: Mapping[Build, Artifacts], rounds: int, logs: Path
) -> dict[str, list[float]]:
    """A figure for each round, of each side that has its build. `logs` gets the guests' logs."""
    names = [name for name, side in work.sides.items() if side.build in builds]
    samples: dict[str, list[Sample]] = {name: [] for name in names}

    def boot(stack: ExitStack, name: str) -> Machine:
        side = work.sides[name]
        directory = folder(logs, work, name)
        return stack.enter_context(_guest(side, builds[side.build], directory, rounds))

    with ExitStack() as lasting:
        guests = {} if work.fresh else {name: boot(lasting, name) for name in names}
        for number in range(rounds):
            first = number % len(names)
            for name in names[first:] + names[:first]:
                with ExitStack() as passing:
                    guest = guests.get(name) or boot(passing, name)
                    samples[name].append(work.sides[name].measure(guest))
                    if number == 0 and guest.config.cpu == "morello":
                        _require_bounded_roots(guest)
    _require_agreement(work, samples)
    return {name: [one.value for one in taken] for name, taken in samples.items()}


@contextmanager
def _guest(side: Side, artifacts: Artifacts, directory: Path, rounds: int) -> Iterator[Machine]:
    """Nothing here reads a trace, so the guest ends without the wait for one."""
    files = {**side.config.files, measures.PROGRAM: artifacts.extra(measures.PROGRAM)}
    config = replace(side.config, files=files, limits=side.config.limits.times(rounds))
    with Machine(artifacts, directory, config) as machine:
        machine.keeps_trace = False
        yield machine


def _require_bounded_roots(guest: Machine) -> None:
    """An unbounded DDC or PCC needs no check, so it would flatter an emulator."""
    if measures.program("widest-root", 0, guest).result == _WHOLE_ADDRESS_SPACE:
        raise WrongResultError("the guest's programs run with an unbounded DDC or PCC")


def _require_agreement(work: Work, samples: Mapping[str, list[Sample]]) -> None:
    results = {name: sorted({one.result for one in taken}) for name, taken in samples.items()}
    if len({result for found in results.values() for result in found}) > 1:
        said = "; ".join(f"{name} gave {found}" for name, found in results.items())
        raise WrongResultError(f"{work.name} did not compute the same everywhere: {said}")
