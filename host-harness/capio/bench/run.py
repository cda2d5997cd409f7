# SPDX-License-Identifier: BSD-2-Clause
"""Takes the samples of a benchmark, whose variants take turns."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from capio.bench import measures
from capio.bench.measures import Sample, WrongResultError
from capio.bench.model import Benchmark, Build, Variant
from capio.build import Artifacts
from capio.machine import Machine
from capio.rounds import take_turns

_WHOLE_ADDRESS_SPACE = 2**64 - 1


def folder(logs: Path, benchmark: Benchmark, variant: str) -> Path:
    """Where the guests of one variant keep their logs."""
    return logs / benchmark.name / variant


def sample(
    benchmark: Benchmark, builds: Mapping[Build, Artifacts], rounds: int, logs: Path
) -> dict[str, list[float]]:
    """A figure for each round, of each variant that has its build. `logs` gets the guests' logs."""
    if benchmark.sampler:
        return benchmark.sampler(builds, rounds, logs / benchmark.name)
    names = [name for name, variant in benchmark.variants.items() if variant.build in builds]
    samples: dict[str, list[Sample]] = {name: [] for name in names}

    def boot(stack: ExitStack, name: str) -> Machine:
        variant = benchmark.variants[name]
        directory = folder(logs, benchmark, name)
        return stack.enter_context(_guest(variant, builds[variant.build], directory, rounds))

    with ExitStack() as lasting:
        guests = {} if benchmark.fresh else {name: boot(lasting, name) for name in names}
        for number, name in take_turns(names, rounds):
            with ExitStack() as passing:
                guest = guests.get(name) or boot(passing, name)
                samples[name].append(benchmark.variants[name].measure(guest))
                if number == 0 and guest.config.cpu == "morello":
                    _require_bounded_roots(guest)
    _require_agreement(benchmark, samples)
    return {name: [one.value for one in taken] for name, taken in samples.items()}


@contextmanager
def _guest(
    variant: Variant, artifacts: Artifacts, directory: Path, rounds: int
) -> Iterator[Machine]:
    """Nothing here reads a trace, so the guest ends without the wait for one."""
    files = {**variant.config.files, measures.PROGRAM: artifacts.extra(measures.PROGRAM)}
    config = replace(variant.config, files=files, limits=variant.config.limits.times(rounds))
    with Machine(artifacts, directory, config) as machine:
        machine.keeps_trace = False
        yield machine


def _require_bounded_roots(guest: Machine) -> None:
    """An unbounded DDC or PCC needs no check, so it would flatter an emulator."""
    if measures.program("widest-root", 0, guest).result == _WHOLE_ADDRESS_SPACE:
        raise WrongResultError("the guest's programs run with an unbounded DDC or PCC")


def _require_agreement(benchmark: Benchmark, samples: Mapping[str, list[Sample]]) -> None:
    results = {name: sorted({one.result for one in taken}) for name, taken in samples.items()}
    if len({result for found in results.values() for result in found}) > 1:
        said = "; ".join(f"{name} gave {found}" for name, found in results.items())
        raise WrongResultError(f"{benchmark.name} did not compute the same everywhere: {said}")
