# SPDX-License-Identifier: BSD-2-Clause
"""The benchmarks' arithmetic and their guards. No test here looks at how long anything takes."""

import json
from itertools import count

import pytest
from typer.testing import CliRunner

from capio import paths
from capio.bench import benchmarks, result, run, waits
from capio.bench.measures import Sample, WrongResultError
from capio.bench.model import Benchmark, Build, Comparison, Variant
from capio.build import plain
from capio.cli import app
from capio.errors import InputError
from capio.machine import Config


def bench(*arguments):
    return CliRunner().invoke(app, ["bench", *map(str, arguments)], catch_exceptions=False)


def test_a_ratio_pairs_the_figures_of_each_round():
    comparisons = [
        Comparison("a", "b", at_most=2),
        Comparison("a", "b", at_least=2.1),
        Comparison("a", "absent", at_most=1),
    ]
    figures = result.summarise(
        Benchmark("w", "", {}, comparisons), {"a": [1, 20, 9], "b": [1, 10, 3]}
    )
    assert result.rows(figures) == [
        ("a, s", "9.00 (1.00 to 20.00)", ""),
        ("b, s", "3.00 (1.00 to 10.00)", ""),
        ("a / b", "2.00 (1.00 to 3.00)", "at most 2: met"),
        ("a / b", "2.00 (1.00 to 3.00)", "at least 2.1: missed"),
    ]


def test_every_comparison_names_sides_of_its_work():
    for benchmark in benchmarks.catalogue(quick=False):
        assert (
            benchmark.sampler
            or {name for c in benchmark.comparisons for name in (c.variant, c.to)}
            <= benchmark.variants.keys()
        )


def test_the_sides_take_turns_and_must_agree(artifacts, tmp_path):
    order, numbers = [], count()

    def variant(name, build=Build.OURS):
        def measure(machine):
            order.append(name)
            return Sample(1, next(numbers) == 3)

        return Variant(build, Config(), measure)

    benchmark = Benchmark(
        "w", "", {"a": variant("a"), "b": variant("b"), "c": variant("c", Build.OTHER)}
    )
    with pytest.raises(WrongResultError, match=r"a gave \[False, True\]; b gave \[False\]"):
        run.sample(benchmark, {Build.OURS: artifacts}, 2, tmp_path)
    assert order == ["a", "b", "b", "a"]


def test_each_program_runs_and_gives_the_same_result_twice(artifacts, boot):
    names = {"integers", "copies", "system-calls", "processes", "slices", "capabilities"}
    guest = boot(files={"/bin/bench": artifacts.extra("/bin/bench")}, log_level="none")
    for benchmark in benchmarks.catalogue(quick=True):
        if benchmark.name in names:
            first, second = (benchmark.variants[Build.OURS].measure(guest) for _ in range(2))
            assert first.result == second.result != 0, benchmark.name


def test_the_command_writes_every_sample(artifacts, tmp_path):
    done = bench("echo", "--quick", "--no-plain", "--rounds=2", "--out", tmp_path)
    [echo] = json.loads((tmp_path / "bench.json").read_text())["works"]
    assert (done.exit_code, echo["name"], len(echo["samples"]["ours"])) == (0, "echo", 2)
    assert "ours, s" in done.output
    assert "Targets: 0 met, 0 missed, 1 not measured" in done.output


@pytest.mark.access_log
def test_the_waits_are_measured(artifacts, tmp_path):
    done = bench("commands", "--rounds=1", "--out", tmp_path)
    [found] = json.loads((tmp_path / "bench.json").read_text())["works"]
    counts = {name: len(seconds) for name, seconds in found["samples"].items()}
    assert (done.exit_code, counts) == (0, {"--help": 1, "manifest check": 1, "one attack": 1})


def test_a_command_that_fails_is_not_timed(tmp_path):
    with pytest.raises(WrongResultError, match="`capio run attack/none` exited with 2"):
        waits._commands({"bad": ["run", "attack/none"]}, {}, 1, tmp_path)


def test_a_comparison_that_no_work_would_make_is_refused(artifacts, tmp_path):
    with pytest.raises(InputError, match="--against would compare nothing"):
        bench("logging", "--against", artifacts.qemu, "--out", tmp_path)


def test_an_unknown_work_is_named_before_anything_is_built(tmp_path):
    with pytest.raises(InputError, match="no benchmark 'bot': choose from boot, "):
        bench("bot", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_baseline_has_nothing_of_ours_but_the_choice_of_devices_and_options():
    emulator, kernel = plain.PlainEmulator(paths.QEMU_PATCHES), plain.PlainKernel(paths.GUEST)
    [(name, devices)] = emulator._changes.overlay.items()
    assert name == "configs/devices/aarch64-softmmu/default.mak"
    assert emulator._changes.patches == kernel._changes.patches == []
    assert kernel._changes.overlay == {}
    assert b"CONFIG_ARM_VIRT=y" in devices.data
    assert b"CONFIG_SMP=y" in kernel._fragment.data
    for options in (devices, kernel._fragment):
        assert b"CONFIG_MORELLO" not in options.data
        assert b"ARM64_MORELLO" not in options.data
