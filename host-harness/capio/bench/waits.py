# SPDX-License-Identifier: BSD-2-Clause
"""What a user waits for: a guest, a command, and the tests of a new project."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from capio import manifest, scenarios
from capio.bench.measures import WrongResultError
from capio.bench.model import Benchmark, Build, Builds, Comparison
from capio.machine import Snapshots
from capio.machine.emulator import ENVIRONMENT_VARIABLE
from capio.machine.excerpt import tail
from capio.machine.saved import FRESH_VARIABLE
from capio.rounds import take_turns

_ATTACK = "attack/ctrl-to-ims"
_SAMPLED_ATTACKS = 12
_MOST_ROUNDS = 3
"""Of what takes seconds."""


def benchmarks(quick: bool) -> list[Benchmark]:
    """A quick one runs a few attacks in place of all."""
    attacks = "attack/token-*" if quick else "attack/*"
    commands = {
        "--help": ["--help"],
        "manifest check": ["manifest", "check", manifest.DEFAULT],
        "one attack": ["run", _ATTACK],
    }
    suites = {"run": ["run", attacks], "controls": ["controls", attacks], "pytest": ["pytest"]}
    ways = [Comparison("booted", "rewound"), Comparison("restored", "rewound")]
    return [
        Benchmark("scenario", "the median attack, by its guest", {}, ways, sampler=_scenario),
        Benchmark("commands", "from start to exit", {}, sampler=partial(_commands, commands)),
        Benchmark(
            "suites",
            f"{attacks}, its controls, and the tests of `capio new`",
            {},
            sampler=lambda builds, rounds, logs: _commands(
                suites, builds, min(rounds, _MOST_ROUNDS), logs
            ),
        ),
    ]


def _scenario(builds: Builds, rounds: int, logs: Path) -> dict[str, list[float]]:
    policy = manifest.load(manifest.DEFAULT)
    attacks = [one for one in scenarios.select(["attack/*"]) if one.manifest == policy.name]
    attacks = attacks[:: len(attacks) // _SAMPLED_ATTACKS]

    def median(snapshots: Snapshots | None) -> float:
        seconds = []
        for attack in attacks:
            started = time.perf_counter()
            verdict = scenarios.run(attack, policy, builds[Build.OURS], logs, (), snapshots).verdict
            seconds.append(time.perf_counter() - started)
            if not verdict.outcome.passed:
                raise WrongResultError(f"{attack.name} ended {verdict.outcome}: {verdict.reason}")
        return statistics.median(seconds)

    with Snapshots(warm=0) as saved, Snapshots() as warm:
        ways = {"booted": None, "restored": saved, "rewound": warm}
        samples: dict[str, list[float]] = {name: [] for name in ways}
        for _, name in take_turns(list(ways), min(rounds, _MOST_ROUNDS)):
            samples[name].append(median(ways[name]))
    return samples


def _commands(
    commands: dict[str, list[str]], builds: Builds, rounds: int, logs: Path
) -> dict[str, list[float]]:
    """A first round fills the cache, and does not count."""
    samples: dict[str, list[float]] = {name: [] for name in commands}
    with tempfile.TemporaryDirectory(prefix="capio-") as scratch:
        _time(["new", project := str(Path(scratch, "project"))], scratch)
        for _, name in take_turns(list(commands), 1 + rounds):
            samples[name].append(_time(commands[name], project))
    return {name: seconds[1:] for name, seconds in samples.items()}


def _time(words: Sequence[str], folder: str) -> float:
    settings = os.environ | dict.fromkeys((ENVIRONMENT_VARIABLE, FRESH_VARIABLE), "")
    command, started = [sys.executable, "-m", "capio", *words], time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)
    if done.returncode:
        said = tail("It said", done.stdout + done.stderr)
        raise WrongResultError(f"`capio {' '.join(words)}` exited with {done.returncode}{said}")
    return time.perf_counter() - started
