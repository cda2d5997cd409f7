# SPDX-License-Identifier: BSD-2-Clause
"""What is measured, on which emulators, and which ratios are asked of it."""

from dataclasses import replace
from functools import partial

from capio.bench import compilers, measures, waits
from capio.bench.measures import Measure
from capio.bench.model import Benchmark, Build, Comparison, Variant, with_slicer
from capio.bench.sharing import buffers, compartments, grants, interrupts
from capio.build import plain
from capio.machine import Config

_QUIET = Config(log_level="none")
_PLAIN = replace(_QUIET, cpu=plain.CPU)
_QUICK_DIVISOR = 20
_SHARING = (grants, buffers, interrupts, compartments)


def catalogue(quick: bool) -> list[Benchmark]:
    """Every benchmark. A quick one does too little to be more than a check that it runs."""

    def scaled(count: int) -> int:
        return count // _QUICK_DIVISOR if quick else count

    def program(name: str, count: int) -> Measure:
        return partial(measures.program, name, scaled(count))

    card = with_slicer()
    sweep = partial(measures.sweep, "pages:bar0" if quick else "dwords:bar0")
    echo = partial(measures.echo, scaled(10_000))
    return [
        replace(_ordinary("boot", "to the shell's prompt", measures.boot, 2), fresh=True),
        _ordinary("integers", "qsort of a million", program("sort", 1_000_000)),
        _ordinary("copies", "memcpy of 16 bytes to 64 KiB", program("copy", 8000)),
        _ordinary("system-calls", "getuid", program("system-calls", 100_000), 3),
        _ordinary("processes", "fork, exec and wait", program("processes", 100)),
        _morello("slices", "descriptors, buffers and a register", card, program("slices", 100_000)),
        _morello("capabilities", "loads and stores", _QUIET, program("capabilities", 5000)),
        _morello("sweep", "blocked accesses, logged", replace(card, log_level="all"), sweep),
        _morello("echo", "raw UDP, 32 in flight", card, echo, 3),
        _logging(card, echo),
        _threads(program("pair", 1_000_000)),
        _memory(256),
        _memory(4096),
        _tags(scaled(4096), scaled(32768)),
        *(benchmark for way in _SHARING for benchmark in way.benchmarks(quick)),
        *compilers.benchmarks(quick),
        *waits.benchmarks(quick),
    ]


def _ordinary(name: str, summary: str, measure: Measure, lead: float = 1.7) -> Benchmark:
    variants = {
        build.value: Variant(
            build, _QUIET if build in (Build.OURS, Build.OTHER) else _PLAIN, measure
        )
        for build in Build
    }
    comparisons = [
        Comparison(Build.OURS, Build.PLAIN, at_most=1.15),
        Comparison(Build.OURS, Build.OURS_AS_PLAIN),
        Comparison(Build.OTHER, Build.OURS, at_least=lead),
    ]
    return Benchmark(name, summary, variants, comparisons)


def _morello(
    name: str, summary: str, config: Config, measure: Measure, lead: float = 2
) -> Benchmark:
    variants = {build.value: Variant(build, config, measure) for build in (Build.OURS, Build.OTHER)}
    return Benchmark(name, summary, variants, [Comparison(Build.OTHER, Build.OURS, at_least=lead)])


def _logging(card: Config, echo: Measure) -> Benchmark:
    """Two guests with no log differ by noise alone, which says what can be measured.

    A log that is discarded tells the emulator's cost from that of the host's file system.
    """
    discard = ("-object", "access-log,id=log,file=/dev/null")
    configs = {
        "no log": card,
        "no log again": card,
        "blocked log": replace(card, log_level="blocked"),
        "full log": replace(card, log_level="all"),
        "full log, discarded": replace(card, qemu_args=discard),
    }
    comparisons = [
        Comparison("no log again", "no log"),
        Comparison("blocked log", "no log"),
        Comparison("full log", "no log", at_most=1.25),
        Comparison("full log, discarded", "no log"),
    ]
    variants = {name: Variant(Build.OURS, config, echo) for name, config in configs.items()}
    return Benchmark("logging", "the same echo, at each level", variants, comparisons)


def _threads(pair: Measure) -> Benchmark:
    variants = {
        name: Variant(Build.OURS, replace(_QUIET, cpus=2, qemu_args=("-accel", accel)), pair)
        for name, accel in (("one thread", "tcg,thread=single"), ("two", "tcg,thread=multi"))
    }
    comparison = Comparison("one thread", "two", at_least=1.8)
    return Benchmark("threads", "two busy processes on two CPUs", variants, [comparison])


def _memory(mib: int) -> Benchmark:
    variants = {
        build.value: Variant(build, replace(config, memory_mib=mib), measures.memory)
        for build, config in ((Build.OURS, Config()), (Build.PLAIN, _PLAIN))
    }
    comparison = Comparison(Build.OURS, Build.PLAIN, at_most=1.2)
    summary = f"the host's, for a booted guest of {mib:,} MiB"
    return Benchmark(f"memory-{mib}", summary, variants, [comparison], "MiB", fresh=True)


def _tags(*counts: int) -> Benchmark:
    variants = {
        f"{pages:,} pages of {mib:,} MiB": Variant(
            Build.OURS, replace(_QUIET, memory_mib=mib), partial(measures.tag_storage, pages)
        )
        for mib in (256, 4096)
        for pages in counts
    }
    return Benchmark(
        "tags", "the host's memory for a tag in each page", variants, [], "MiB", fresh=True
    )
