# SPDX-License-Identifier: BSD-2-Clause
"""Breaks one defence at a time, in a copy of the checkout, and checks that a scenario notices.

Usage: mutants.py [NAME...]. The mutants are in mutants.toml.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from capio import build, paths
from capio.report import Terminal

_SOURCES = ("host-harness/capio", "devices", "guest", "manifests", "qemu-patches")
_TESTS = "host-harness/tests"


@dataclass(frozen=True)
class Mutant:
    name: str
    file: str
    old: str
    new: str
    caught_by: str

    def source(self) -> str:
        """The broken file."""
        text = (paths.ROOT / self.file).read_text()
        if text.count(self.old) != 1:
            sys.exit(f"{self.name}: {self.file} has {self.old!r} {text.count(self.old)} times")
        return text.replace(self.old, self.new)


def load() -> dict[str, Mutant]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    return {
        name: Mutant(name, table["file"], table["old"], table["new"], table["caught-by"])
        for name, table in tables.items()
    }


@contextmanager
def _changed_copy(changes: dict[str, str]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="capio-mutant-") as folder:
        copy = Path(folder)
        for name in (*_SOURCES, _TESTS):
            shutil.copytree(paths.ROOT / name, copy / name)
        for name, text in changes.items():
            (copy / name).write_text(text)
        yield copy


def _python(copy: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"PYTHONPATH": str(copy / "host-harness")}
    environment.pop("CAPIO_QEMU", None)
    command = [sys.executable, "-P", "-m", *arguments]
    return subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True)


def _run_test(file: str, changes: dict[str, str]) -> tuple[int, str]:
    """Like `_run_scenarios`. An error, such as a failed build, is not a failed test."""
    with _changed_copy(changes) as copy:
        done = _python(copy, "pytest", "--import-mode=importlib", "-rfE", f"{_TESTS}/{file}")
    if done.returncode == 1 and "\nERROR " not in done.stdout:
        return 1, f"{file} failed: " + re.findall(r"^E +(.*)", done.stdout, re.MULTILINE)[0]
    return (3, done.stdout) if done.returncode else (0, "")


def _run(witnesses: list[str], changes: dict[str, str]) -> tuple[int, str]:
    files = [name for name in witnesses if name.endswith(".py")]
    outcomes = [_run_test(file, changes) for file in files]
    if scenarios := [name for name in witnesses if name not in files]:
        outcomes.append(_run_scenarios(scenarios, changes))
    return max(outcomes)


def _run_scenarios(scenarios: list[str], changes: dict[str, str]) -> tuple[int, str]:
    """The exit status of `capio run` in a changed copy, and what came of it in words."""
    with _changed_copy(changes) as copy:
        done = _python(copy, "capio", "run", *scenarios, "--out", "results")
        results = copy / "results/results.json"
        if not results.exists():
            return done.returncode or 3, done.stderr
        entries = json.loads(results.read_text())["scenarios"]
    wrong = [f"{e['name']} {e['outcome']}: {e['reason']}" for e in entries if not e["passed"]]
    return done.returncode, "\n".join(wrong)


def main(names: list[str]) -> int:
    known, terminal = load(), Terminal()
    if unknown := [name for name in names if name not in known]:
        terminal.say(f"no mutant is called {unknown[0]}; there are {', '.join(known)}", "red")
        return 2
    chosen = {known[name]: known[name].source() for name in names or known}
    with build.display() as progress:
        build.ensure(progress=progress)  # and so keep the sound products from being pruned

    status, wrong = _run(sorted({mutant.caught_by for mutant in chosen}), {})
    if status or wrong:
        terminal.say(f"The scenarios do not pass even without a mutant:\n{wrong}", "red")
        return 3

    caught = 0
    for mutant, source in chosen.items():
        status, wrong = _run([mutant.caught_by], {mutant.file: source})
        # A mutant that does not build or boot has tested nothing.
        found = status == 1 and wrong.startswith(mutant.caught_by)
        caught += found
        word = "caught" if found else "BROKEN" if status else "SURVIVED"
        terminal.say(f"{word:9} {mutant.name}: {wrong}", "" if found else "red")
    terminal.say(f"{caught} of {len(chosen)} mutants caught")
    return 0 if caught == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
