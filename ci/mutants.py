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
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from capio import build, paths
from capio.build import morello_cc, toolchain
from capio.build.session import Session
from capio.errors import TestbedError
from capio.report import Terminal

_SOURCES = ("host-harness/capio", "devices", "guest", "manifests", "qemu-patches", "toolchain")
_COMPILER = "toolchain/compiler"
_TESTS = "host-harness/tests"
_PREFIX = "prefix"


@dataclass(frozen=True)
class Mutant:
    name: str
    file: str
    old: str
    new: str
    caught_by: tuple[str, ...] = ()
    """Scenarios and tests, each of which must fail."""
    breaches: tuple[str, ...] = ()
    """Attacks, each of which must succeed by its own code."""
    also: tuple[str, ...] = ()
    """A second file, old and new, for a defence that is both in a helper and inline."""

    @property
    def witnesses(self) -> tuple[str, ...]:
        return self.caught_by + self.breaches

    @property
    def is_of_the_compiler(self) -> bool:
        return self.file.startswith(_COMPILER)

    def sources(self) -> dict[str, str]:
        """The broken files."""
        return dict(self._changed(*e) for e in [(self.file, self.old, self.new), self.also] if e)

    def _changed(self, file: str, old: str, new: str) -> tuple[str, str]:
        text = (paths.ROOT / file).read_text()
        if text.count(old) != 1:
            sys.exit(f"{self.name}: {file} has {old!r} {text.count(old)} times")
        return file, text.replace(old, new)


class Seen(NamedTuple):
    """What one witness made of a copy of the checkout."""

    outcome: str
    """`passed`, or as in results.json. An attack is `breached` only by its own code."""
    reason: str = ""


def _lists(table: dict[str, list[str]]) -> dict[str, tuple[str, ...]]:
    return {key.replace("-", "_"): tuple(names) for key, names in table.items()}


def load() -> dict[str, Mutant]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    return {
        name: Mutant(name, table.pop("file"), table.pop("old"), table.pop("new"), **_lists(table))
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
        if any(name.startswith(_COMPILER) for name in changes):
            _build_compiler(copy)
        yield copy


def _build_compiler(copy: Path) -> None:
    """Beside the sound C library, which is slow to rebuild, and might fail before any test."""
    session = Session(paths.cache_dir(), toolchain.PARTS, None)
    built = morello_cc.Compiler(copy / _COMPILER).obtain(session)
    shutil.copytree(built.path, copy / _PREFIX)
    sound = toolchain.ensure().prefix
    for name in "include", "lib":
        (copy / _PREFIX / name).symlink_to(sound / name)


def _python(copy: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"PYTHONPATH": str(copy / "host-harness")}
    environment.pop("CAPIO_QEMU", None)
    environment.setdefault("CAPIO_CACHE_LIMIT", "8")  # room to rebuild each part incrementally
    if (copy / _PREFIX).exists():
        environment["CAPIO_TOOLCHAIN"] = str(copy / _PREFIX)
    command = [sys.executable, "-P", "-m", *arguments]
    return subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True)


def _run_test(copy: Path, test: str) -> Seen:
    """An error, such as a failed build, is not a failed test."""
    done = _python(copy, "pytest", "--import-mode=importlib", "-rfE", f"{_TESTS}/{test}")
    if done.returncode == 1 and "\nERROR " not in done.stdout:
        reasons = re.findall(r"^(?:E +|\S+\.c: )(.*)", done.stdout, re.MULTILINE)
        # A program that does not compile has not noticed anything.
        return Seen("failed", reasons[0]) if reasons else Seen("error", done.stdout)
    return Seen("error", done.stdout) if done.returncode else Seen("passed")


def _run_scenarios(copy: Path, names: list[str]) -> dict[str, Seen]:
    done = _python(copy, "capio", "run", *names, "--out", "results")
    results = copy / "results/results.json"
    seen = dict.fromkeys(names, Seen("error", done.stderr))
    for entry in json.loads(results.read_text())["scenarios"] if results.exists() else ():
        if entry.get("plain_store"):
            seen[entry["name"]] = Seen("error", "its own code did not run")
        elif entry["passed"] and entry["outcome"] != "skipped":
            seen[entry["name"]] = Seen("passed")
        else:
            seen[entry["name"]] = Seen(entry["outcome"], entry["reason"])
    return seen


def _run(witnesses: Iterable[str], changes: dict[str, str]) -> dict[str, Seen]:
    names = sorted(set(witnesses))
    with _changed_copy(changes) as copy:
        seen = {name: _run_test(copy, name) for name in names if is_test(name)}
        scenarios = [name for name in names if name not in seen]
        return seen | (_run_scenarios(copy, scenarios) if scenarios else {})


def is_test(witness: str) -> bool:
    """Whether it is a file of tests or one test, rather than a scenario."""
    return witness.partition("::")[0].endswith(".py")


def judge(mutant: Mutant, seen: dict[str, Seen]) -> str:
    if any(one.outcome not in ("passed", "failed", "breached") for one in seen.values()):
        return "BROKEN"  # one that does not build or boot has tested nothing
    noticed = all(seen[name].outcome != "passed" for name in mutant.caught_by)
    breached = all(seen[name].outcome == "breached" for name in mutant.breaches)
    return "caught" if noticed and breached else "SURVIVED"


def _describe(seen: dict[str, Seen]) -> str:
    return "; ".join(f"{name} {': '.join(filter(None, one))}" for name, one in seen.items())


def main(names: list[str]) -> int:
    known, terminal = load(), Terminal()
    if unknown := [name for name in names if name not in known]:
        terminal.say(f"no mutant is called {unknown[0]}; there are {', '.join(known)}", "red")
        return 2
    chosen = {known[name]: known[name].sources() for name in names or known}
    with build.display() as progress:
        build.ensure(progress=progress)  # and so keep the sound products from being pruned
        if any(mutant.is_of_the_compiler for mutant in chosen):
            toolchain.ensure(progress)

    sound = _run((name for mutant in chosen for name in mutant.witnesses), {})
    if wrong := {name: one for name, one in sound.items() if one.outcome != "passed"}:
        terminal.say(f"These do not pass even without a mutant: {_describe(wrong)}", "red")
        return 3

    caught = 0
    for mutant, sources in chosen.items():
        try:
            seen = _run(mutant.witnesses, sources)
        except TestbedError as error:
            seen = dict.fromkeys(mutant.witnesses, Seen("error", str(error)))
        word = judge(mutant, seen)
        caught += word == "caught"
        terminal.say(f"{word:9} {mutant.name}: {_describe(seen)}", "red" * (word != "caught"))
    terminal.say(f"{caught} of {len(chosen)} mutants caught")
    return 0 if caught == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
