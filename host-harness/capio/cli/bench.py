# SPDX-License-Identifier: BSD-2-Clause
"""The command that benchmarks the emulator and the compiler."""

import datetime
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from capio import build, machine, outputs
from capio.bench import benchmarks, result, run
from capio.bench.model import Benchmark, Build
from capio.build import plain, toolchain
from capio.cli.options import artifacts_for, checked, find_toolchain
from capio.errors import InputError
from capio.evaluation import host
from capio.machine import folder
from capio.text import PlainConsole

_ROUNDS = 15
# Memory hardly varies, and each of its samples takes a boot.
_MEMORY_ROUNDS = 3
_BUSY_CORES = 0.3
_COLUMNS = (34, 26)


def bench(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="BENCHMARK", help="Such as boot. Default: all.")
    ] = None,
    against: Annotated[
        Path | None,
        typer.Option(metavar="PATH", parser=machine.locate, help="A QEMU-CHERI to compare with."),
    ] = None,
    with_plain: Annotated[
        bool,
        typer.Option(
            "--plain/--no-plain", help="Compare with unpatched QEMU and Linux, built on first use."
        ),
    ] = True,
    rounds: Annotated[int, typer.Option(min=1, metavar="N", help="Samples of each.")] = _ROUNDS,
    quick: Annotated[
        bool, typer.Option("--quick", help="Do a twentieth of each benchmark.")
    ] = False,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the results go.")] = Path(
        "capio-results/bench"
    ),
) -> None:
    """Measure the emulator and the compiler beside others, and what a user waits for."""
    chosen, against = _select(benchmarks.catalogue(quick), names or []), checked(against)
    if against and not any(_has(benchmark, Build.OTHER) for benchmark in chosen):
        raise InputError(
            "--against would compare nothing: these benchmarks run on our emulator alone"
        )
    terminal, logs = PlainConsole(), out / "logs"
    if not names and (absence := toolchain.absence()):
        terminal.say(f"The compiler is left out. It {absence}")
        chosen = [benchmark for benchmark in chosen if not benchmark.needs_toolchain]
    with outputs.lock(out):
        outputs.check(out / result.FILE)
        folder.check(
            *(
                run.folder(logs, benchmark, variant)
                for benchmark in chosen
                for variant in benchmark.variants
            )
        )
        builds = _builds(chosen, against, with_plain)
        if (busy := host.busy_cores()) > _BUSY_CORES:
            terminal.say(f"Other programs keep {busy:g} cores busy: expect noise.", "yellow")
        terminal.say("Host time and memory: the median, and then the lowest and the highest.")
        versions = dict(builds[Build.OURS].versions)
        if any(benchmark.needs_toolchain for benchmark in chosen):
            versions |= find_toolchain().versions
        if against:
            versions[Build.OTHER.value] = machine.probe(against).version
        found = result.BenchResult(
            date=datetime.date.today().isoformat(),
            quick=quick,
            machine=host.describe(),
            busy_cores=busy,
            versions=versions,
            benchmarks=[],
        )
        for benchmark in chosen:
            terminal.say(f"\n{benchmark.name}: {benchmark.summary}", "bold")
            due = min(rounds, _MEMORY_ROUNDS) if benchmark.unit == "MiB" else rounds
            with terminal.working():
                samples = run.sample(benchmark, builds, due, logs)
            found.benchmarks.append(result.summarise(benchmark, samples))
            _save(found, out / result.FILE)
            rows = result.rows(found.benchmarks[-1])
            width = max(_COLUMNS[0], *(len(what) + 2 for what, _, _ in rows))
            for what, figure, target in rows:
                line = f"  {what:{width}}{figure:{_COLUMNS[1]}}{target}".rstrip()
                terminal.say(line, "yellow" if target.endswith("missed") else "")
    terminal.say(f"\n{result.tally(chosen, found)}")
    terminal.say(f"Results: {out / result.FILE}")


def _select(catalogue: list[Benchmark], names: Sequence[str]) -> list[Benchmark]:
    known = [benchmark.name for benchmark in catalogue]
    for name in names:
        if name not in known:
            raise InputError(f"there is no benchmark {name!r}: choose from {', '.join(known)}")
    return [benchmark for benchmark in catalogue if not names or benchmark.name in names]


def _has(benchmark: Benchmark, wanted: Build) -> bool:
    compared = [one.variant for one in benchmark.comparisons]
    return wanted in (*compared, *(variant.build for variant in benchmark.variants.values()))


def _builds(
    chosen: Sequence[Benchmark], against: Path | None, with_plain: bool
) -> dict[Build, build.Artifacts]:
    ours = artifacts_for(None)
    builds = {Build.OURS: ours}
    if against:
        builds[Build.OTHER] = replace(ours, qemu=against)
    if with_plain and any(_has(benchmark, Build.PLAIN) for benchmark in chosen):
        with build.display() as progress:
            builds[Build.PLAIN] = plain.ensure(ours, progress)
        builds[Build.OURS_AS_PLAIN] = replace(builds[Build.PLAIN], qemu=ours.qemu)
    return builds


def _save(found: result.BenchResult, path: Path) -> None:
    """After each benchmark, so that an interruption loses only the one in hand."""
    outputs.write(path, msgspec.json.format(msgspec.json.encode(found), indent=1) + b"\n")
