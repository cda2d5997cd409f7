# SPDX-License-Identifier: BSD-2-Clause
"""The pure-capability compiler beside the stock clang: its code, and its own speed."""

import resource
import signal
import statistics
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import pairwise
from pathlib import Path

from capio import paths
from capio.bench.measures import WrongResultError
from capio.bench.model import Benchmark, Build, Builds, Comparison
from capio.build import compiler, network, prerequisites, toolchain
from capio.build.apt import Archive
from capio.build.morello_cc import STOCK_CLANG
from capio.build.session import Session
from capio.errors import TestbedError
from capio.evaluation import counts
from capio.rounds import take_turns
from capio.testing.batch import Batch, compile_all

FOLDER = paths.TOOLCHAIN / "benchmarks"
OURS, STOCK = "purecap", "stock"
# No loop may become a call of the C library, since the two have different ones.
FLAGS = ("-O2", "-fno-builtin")

# These follow -O2, which would turn vectorising on again.
_STOCK_FLAGS = (
    *("--target=aarch64-linux-gnu", "-march=armv8.2-a", "-fno-pie"),
    *("-fno-vectorize", "-fno-slp-vectorize"),
)
_STOCK_LINK = ("-static", "-fuse-ld=lld")
_MAIN = FOLDER / "main.c"
_MEAN = "geometric mean"
_SLEEP_NS = 2_000_000  # more than main.c sleeps
_MOST_SAMPLES = 5
_TIMED_ROUNDS = 5


def programs() -> list[Path]:
    return sorted(path for path in FOLDER.glob("*.c") if path != _MAIN)


def benchmarks(quick: bool) -> list[Benchmark]:
    """A quick one times the compiling of the programs alone."""
    names = [path.stem for path in programs()]
    each = [Comparison(f"{name} {OURS}", f"{name} {STOCK}") for name in names]
    mean = Comparison(f"{_MEAN} {OURS}", f"{_MEAN} {STOCK}", at_most=1.2)
    return [
        Benchmark(
            "purecap-code",
            "guest instructions at -O2, against stock clang without vectorising",
            {},
            [*each, mean],
            "millions",
            sampler=_instructions,
            needs_toolchain=True,
        ),
        Benchmark(
            "purecap-running",
            "those programs, as pure-capability code",
            {},
            [Comparison(Build.OTHER, Build.OURS, at_least=3)],
            sampler=partial(_run_times, 1 if quick else _TIMED_ROUNDS),
            needs_toolchain=True,
        ),
        Benchmark(
            "purecap-compiling",
            "processor time to compile those programs" + " and lwIP" * (not quick) + " at -O2",
            {},
            [Comparison(OURS, STOCK, at_most=1.5)],
            sampler=partial(_compile_times, quick),
            needs_toolchain=True,
        ),
    ]


def commands() -> dict[str, Sequence[str | Path]]:
    """How each compiler is run."""
    ours = toolchain.ensure().compiler
    prerequisites.check([*toolchain.PARTS, "cc"])
    return {OURS: [ours, *FLAGS], STOCK: [STOCK_CLANG, *FLAGS, *_STOCK_FLAGS]}


def _instructions(builds: Builds, rounds: int, logs: Path) -> dict[str, list[float]]:
    """The counts repeat, so one sample is enough."""
    table: dict[str, dict[str, float]] = {}
    with tempfile.TemporaryDirectory(prefix="capio-") as scratch:
        lines = {
            Path(scratch, side, source.stem): [
                *start,
                source,
                _MAIN,
                *_STOCK_LINK * (side == STOCK),
            ]
            for side, start in commands().items()
            for source in programs()
        }
        _compile(lines)
        with Batch(builds[Build.OURS], logs, lines) as batch:
            for name in (source.stem for source in programs()):
                found = {s: _count(batch, Path(scratch, s, name)) for s in (OURS, STOCK)}
                if len({output for _, output in found.values()}) > 1:
                    raise WrongResultError(f"{name} did not compute the same everywhere: {found}")
                table[name] = {side: count / 1e6 for side, (count, _) in found.items()}
    table[_MEAN] = {
        side: statistics.geometric_mean(both[side] for both in table.values())
        for side in (OURS, STOCK)
    }
    return {f"{name} {side}": [n] for name, both in table.items() for side, n in both.items()}


def _count(batch: Batch, executable: Path) -> tuple[int, str]:
    """The instructions of one round, of which a few thousand are the kernel's, and its result."""
    machine = batch.machine
    process = machine.start(batch.path_of(executable), traced=False)
    process.expect("\n")
    with counts.counting(machine):
        totals = [counts.idle_after(machine, _SLEEP_NS).instructions for _ in range(4)]
    if (result := process.terminate()).signal != signal.SIGTERM:
        raise WrongResultError(f"a later round went wrong: {result}")
    return statistics.median_low(b - a for a, b in pairwise(totals)), result.stdout


def _run_times(repeats: int, builds: Builds, rounds: int, logs: Path) -> dict[str, list[float]]:
    """A sample is the geometric mean of the programs' times."""
    with tempfile.TemporaryDirectory(prefix="capio-") as scratch, ExitStack() as stack:
        start = commands()[OURS]
        _compile(lines := {Path(scratch, s.stem): [*start, s, _MAIN] for s in programs()})
        sides = [side for side in (Build.OURS, Build.OTHER) if side in builds]
        batches = {s: stack.enter_context(Batch(builds[s], logs / s, lines)) for s in sides}
        samples: dict[str, list[float]] = {side: [] for side in sides}
        outputs: dict[Path, str] = {}
        for _, side in take_turns(sides, min(rounds, _MOST_SAMPLES)):
            machine, seconds = batches[side].machine, []
            for path in lines:
                started = time.perf_counter()
                done = machine.run(batches[side].path_of(path), str(repeats), traced=False).check()
                seconds.append(time.perf_counter() - started)
                if outputs.setdefault(path, done.stdout) != done.stdout:
                    raise WrongResultError(f"{path.name} did not compute the same everywhere")
            samples[side].append(statistics.geometric_mean(seconds))
    return samples


def _compile_times(quick: bool, builds: Builds, rounds: int, logs: Path) -> dict[str, list[float]]:
    sources, starts = programs() + ([] if quick else _lwip()), commands()
    samples: dict[str, list[float]] = {side: [] for side in starts}
    headers = ("-w", f"-I{builds[Build.OURS].base.sdk / 'include'}")
    with tempfile.TemporaryDirectory(prefix="capio-") as scratch:
        output = Path(scratch, "output.o")
        for _, side in take_turns(list(starts), min(rounds, _MOST_SAMPLES)):
            before = _seconds_of_children()
            for source in sources:
                compiler.run([*starts[side], *headers, "-c", source, "-o", output], Path(), output)
            samples[side].append(_seconds_of_children() - before)
    return samples


def _compile(lines: Mapping[Path, Sequence[str | Path]]) -> None:
    if errors := compile_all(lines):
        raise TestbedError(next(iter(errors.values())))


def _lwip() -> list[Path]:
    """Its core: the programs alone are so short that starting the compiler would dominate."""
    session = Session(paths.cache_dir(), ["guest"], None)
    core = network.obtain_lwip(session, Archive(session)).path / "core"
    return sorted([*core.glob("*.c"), *core.glob("ipv4/*.c")])


def _seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
