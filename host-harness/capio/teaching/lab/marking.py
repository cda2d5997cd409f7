# SPDX-License-Identifier: BSD-2-Clause
"""Marks programs by what they do in a guest, as pure-capability code."""

import shlex
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from random import Random

from capio import manifest
from capio.build.job import CPUS
from capio.errors import TestbedError
from capio.machine.limits import MIB
from capio.teaching.lab import sources
from capio.teaching.lab.compiling import Program
from capio.teaching.lab.exercises import DEVICE, EXERCISES, Case
from capio.teaching.lab.running import Run, RunawayError, Runner
from capio.teaching.lab.workshop import Workshop
from capio.text import counted, plain
from capio.trace.listing import is_fetch

# Room for a few more of malloc's slabs, but not for the output of the longest input.
_SPARE_MEMORY = MIB
_SHOWN = 60
_LONGEST_FEEDBACK = 400


@dataclass(frozen=True)
class Answer:
    """A student's source for an exercise."""

    exercise: str
    source: bytes


def mark(workshop: Workshop, answers: Sequence[Answer], seed: int) -> Iterator[str | None]:
    """For each answer in turn, what is wrong with it, in one line. One boot serves them all."""
    if not answers:
        return
    names = dict.fromkeys(answer.exercise for answer in answers)
    solutions = {name: Answer(name, sources.solution(name).encode()) for name in names}
    distinct = list(dict.fromkeys([*solutions.values(), *answers]))
    with ThreadPoolExecutor(CPUS) as pool:
        compiled = pool.map(lambda one: workshop.compile(one.exercise, one.source), distinct)
        programs = dict(zip(distinct, compiled, strict=True))
    cases = {name: list(EXERCISES[name](Random(f"{name} {seed}"))) for name in names}
    inputs = [case.arguments for some in cases.values() for case in some]
    with workshop.runner(manifest.load(DEVICE), programs.values(), inputs) as runner:
        markers = {name: _Marker(runner, cases[name], programs[solutions[name]]) for name in names}
        for answer in answers:
            yield markers[answer.exercise].feedback(programs[answer])


class _Marker:
    """For one exercise. Nobody fails it unless its solution passes in the same testbed."""

    def __init__(self, runner: Runner, cases: Sequence[Case], solution: Program) -> None:
        self._runner, self._cases, self._solution = runner, cases, solution
        self._known: dict[Program, str | None] = {}
        self._needed: dict[Case, int] = {}
        if solution.problem:
            raise self._unsound(solution.problem)

    def feedback(self, program: Program) -> str | None:
        if program not in self._known:
            found = program.problem or self._first_failure(program)
            self._known[program] = found and _one_line(found)
        if (found := self._known[program]) and program is self._solution:
            raise self._unsound(found)
        if found:
            self.feedback(self._solution)
        return found

    def _unsound(self, why: str) -> TestbedError:
        return TestbedError(f"nothing can be marked: capio's own {self._solution.file.name}: {why}")

    def _first_failure(self, program: Program) -> str | None:
        for case in self._cases:
            if complaint := self._complaint(program, case):
                words = shlex.join([program.executable.name, *case.arguments])
                command = words[:_SHOWN] + "..." * (len(words) > _SHOWN)
                return f"given {case.input} ({command}), it {complaint}"
        return None

    def _complaint(self, program: Program, case: Case) -> str | None:
        try:
            run = self._runner.run(program, case.arguments, measured=case.is_frugal)
        except RunawayError as error:
            return str(error)
        complaint = _crash(run) or case.check(run) or self._waste(run, case)
        # A large number keeps the device busy for seconds, after the program has gone.
        if any(e.access == "write" and case.arguments != (f"{e.value:d}",) for e in run.accesses):
            self._runner.discard()
        return complaint

    def _waste(self, run: Run, case: Case) -> str | None:
        if not case.is_frugal:
            return None
        if run.memory is None:
            return "ends in a way that hides how much memory it took"
        if run.program is self._solution:
            self._needed[case] = run.memory
        elif case not in self._needed:
            self.feedback(self._solution)
        if (more := run.memory - self._needed[case]) > _SPARE_MEMORY:
            return f"takes {more / MIB:,.1f} MiB more than it needs: size the block by the input"
        return None


def _crash(run: Run) -> str | None:
    if not run.faults:
        killed = run.result.ending.removeprefix("was ").partition(" (")[0]
        return None if run.result.signal is None else f"is {killed}{_place(run)}"
    fault, pointer = run.faults[0], run.faults[0].capability
    is_call = is_fetch(fault)
    text = f"has a {fault.fault} fault on a {'call' if is_call else fault.access}"
    if pointer and fault.fault == "bounds":
        text += f" outside {counted(pointer.length, 'byte')}"
    caught = " Catching the signal is no mend." * (fault.pc != run.result.pc)
    # A call through a bad pointer faults at its target, and the mistake is the caller's.
    return text + _place(run, is_callers=is_call) + caught


def _place(run: Run, *, is_callers: bool = False) -> str:
    own = [line for _, line in run.stack() if line]
    line = next(iter((own[1:] if is_callers else []) or own), None)
    return f" at line {line}: {run.program.line(line)}" if line else "."


def _one_line(text: str) -> str:
    text = plain(" ".join(text.split())).plain
    return text[:_LONGEST_FEEDBACK] + "..." * (len(text) > _LONGEST_FEEDBACK)
