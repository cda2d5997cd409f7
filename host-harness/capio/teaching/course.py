# SPDX-License-Identifier: BSD-2-Clause
"""Takes a student through lessons: the setting, a prediction, the real run, and the reason."""

import shlex
from pathlib import Path

from rich.text import Text

from capio import manifest
from capio.errors import InputError
from capio.manifest.loader import from_text
from capio.teaching import exercise, guests, lessons
from capio.teaching.dialogue import Dialogue
from capio.teaching.exercise import Grade
from capio.teaching.experiment import Bench, Observation
from capio.teaching.lab import sitting
from capio.teaching.lab.lessons import C_LESSONS, CLesson
from capio.teaching.lab.workshop import Workshop
from capio.teaching.lessons import Lesson, Step
from capio.text import plain
from capio.trace import Blocked

LESSONS = (*lessons.LESSONS, *C_LESSONS)

_SHOWN_CHARACTERS = 1 << 16


class Course:
    """One sitting. Without `ask` it goes straight through."""

    def __init__(
        self, bench: Bench, file: Path | None, *, ask: bool, workshop: Workshop | None = None
    ) -> None:
        """`file` is the student's, if not of the usual name. A lesson in C needs `workshop`."""
        self._bench = bench
        self._file = file
        self._workshop = workshop
        self._dialogue = Dialogue(ask=ask)
        self._console = self._dialogue.console

    def take(self, lesson: Lesson) -> bool:
        """Returns False if the exercise is unsolved, or the guest contradicted the lesson."""
        number, dialogue = LESSONS.index(lesson) + 1, self._dialogue
        dialogue.predictions.clear()
        self._console.say(f"\nLesson {number} of {len(LESSONS)}: {lesson.title}\n", "bold")
        dialogue.prose(lesson.opening)
        if isinstance(lesson, CLesson):
            assert self._workshop
            file = self._file or Path(f"{lesson.name}.c")
            done = sitting.take(lesson, file, self._workshop, dialogue)
        elif lesson.steps:
            count = len(lesson.steps)
            done = all(self._step(s, f"{n} of {count}") for n, s in enumerate(lesson.steps, 1))
        else:
            done = self._exercise(self._file or Path("watchdog.toml"))
        if done:
            dialogue.prose(lesson.closing, "bold")
            if made := dialogue.predictions:
                self._console.say(f"You predicted {sum(made)} of {len(made)}.")
            if number < len(LESSONS):
                self._console.say(f"Next: capio learn {number + 1}")
        return done

    def _step(self, step: Step, position: str) -> bool:
        amended = ", amended" * bool(step.addition)
        self._dialogue.heading(
            f"Experiment {position}, under the manifest {step.manifest}{amended}"
        )
        self._dialogue.prose(step.setting)
        self._dialogue.block([Text(f"slice> {command}", "cyan") for command in step.commands])
        several = len(step.commands) > 1 and not step.transmits
        question = "What comes of the last command?" if several else "What comes of it?"
        predicted = self._dialogue.predict(question, step.choices)
        with self._console.working():
            policy = manifest.load(step.manifest)
            if step.addition:
                policy = from_text(f"{policy.text}\n{step.addition}", policy.path)
            seen = self._bench.run(policy, step.commands, transmits=step.transmits)
        self._show(seen)
        return self._dialogue.explain(predicted, seen.outcome, step.why)

    def _exercise(self, path: Path) -> bool:
        new = exercise.provide(path, exercise.STARTER)
        self._console.say(f"{'Here is a first attempt, in' if new else 'Going on with'} {path}.\n")
        while True:
            self._dialogue.heading(str(path))
            try:
                with path.open(encoding="utf-8-sig", errors="replace") as file:
                    self._dialogue.block(
                        [plain(file.read(_SHOWN_CHARACTERS).expandtabs().rstrip())]
                    )
            except OSError as error:
                raise InputError(f"cannot read {path}: {error.strerror}") from error
            predicted = self._dialogue.predict("What comes of this manifest?", list(Grade))
            with self._console.working():
                marking = exercise.mark(path, self._bench)
            if marking.observation:
                self._show(marking.observation)
            self._dialogue.judge(predicted, marking.grade)
            self._dialogue.wrapped(plain(marking.reason))
            if marking.grade is Grade.EXACT:
                return True
            again = shlex.join(["capio", "learn", "6", "--file", str(path)])
            if self._dialogue.pause(f"Edit {path} and press Enter, or type q to stop: ") in (
                None,
                "q",
            ):
                self._console.say(f"Not solved yet. After editing it, run: {again}")
                return False

    def _show(self, seen: Observation) -> None:
        self._console.say("The process saw:")
        lines = seen.transcript.splitlines()
        self._dialogue.block(
            [plain(line, "cyan" if line.startswith("slice> ") else "") for line in lines]
        )
        if seen.events:
            self._console.say("The emulator logged:")
            self._dialogue.block(
                [plain(guests.describe(e), "red" * isinstance(e, Blocked)) for e in seen.events]
            )
        if seen.wire:
            self._dialogue.prose(seen.wire)
