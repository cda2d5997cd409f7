# SPDX-License-Identifier: BSD-2-Clause
"""Takes a student through lessons: the setting, a prediction, the real run, and the reason."""

import re
import shlex
import sys
from collections.abc import Sequence
from enum import Enum
from pathlib import Path
from string import ascii_lowercase
from typing import TypeVar

from rich.text import Text

from capio import manifest
from capio.errors import InputError
from capio.manifest.loader import from_text
from capio.teaching import exercise, guests
from capio.teaching.exercise import Grade
from capio.teaching.experiment import Bench, Observation
from capio.teaching.lessons import LESSONS, Lesson, Step
from capio.text import PlainConsole, plain
from capio.trace import Blocked

_Choice = TypeVar("_Choice", bound=Enum)
_WIDTH = 80
_SHOWN_CHARACTERS = 1 << 16


class Course:
    """One sitting. Without `ask` it goes straight through."""

    def __init__(self, bench: Bench, own_manifest: Path, *, ask: bool) -> None:
        self._bench = bench
        self._own_manifest = own_manifest
        self._asks = ask
        self._console = PlainConsole()
        self._predictions: list[bool] = []

    def take(self, lesson: Lesson) -> bool:
        """Returns False if the exercise is unsolved, or the guest contradicted the lesson."""
        number = LESSONS.index(lesson) + 1
        self._predictions.clear()
        self._console.say(f"\nLesson {number} of {len(LESSONS)}: {lesson.title}\n", "bold")
        self._prose(lesson.opening)
        if lesson.steps:
            count = len(lesson.steps)
            done = all(self._step(s, f"{n} of {count}") for n, s in enumerate(lesson.steps, 1))
        else:
            done = self._exercise()
        if done:
            self._prose(lesson.closing, "bold")
            if made := self._predictions:
                self._console.say(f"You predicted {sum(made)} of {len(made)}.")
            if number < len(LESSONS):
                self._console.say(f"Next: capio learn {number + 1}")
        return done

    def _step(self, step: Step, position: str) -> bool:
        amended = ", amended" * bool(step.addition)
        self._heading(f"Experiment {position}, under the manifest {step.manifest}{amended}")
        self._prose(step.setting)
        self._block([Text(f"slice> {command}", "cyan") for command in step.commands])
        several = len(step.commands) > 1 and not step.transmits
        question = "What comes of the last command?" if several else "What comes of it?"
        predicted = self._predict(question, step.choices)
        with self._console.working():
            policy = manifest.load(step.manifest)
            if step.addition:
                policy = from_text(f"{policy.text}\n{step.addition}", policy.path)
            seen = self._bench.run(policy, step.commands, transmits=step.transmits)
        self._show(seen)
        self._judge(predicted, seen.outcome)
        if seen.outcome not in step.why:
            self._prose("The lesson cannot explain that: this testbed is not sound.", "red")
            return False
        self._prose(step.why[seen.outcome])
        if self._pause("Press Enter to go on: ") == "q":
            raise KeyboardInterrupt
        return True

    def _exercise(self) -> bool:
        path = self._own_manifest
        new = exercise.provide(path)
        self._console.say(f"{'Here is a first attempt, in' if new else 'Going on with'} {path}.\n")
        while True:
            self._heading(str(path))
            try:
                with path.open(encoding="utf-8-sig", errors="replace") as file:
                    self._block([plain(file.read(_SHOWN_CHARACTERS).expandtabs().rstrip())])
            except OSError as error:
                raise InputError(f"cannot read {path}: {error.strerror}") from error
            predicted = self._predict("What comes of this manifest?", list(Grade))
            with self._console.working():
                marking = exercise.mark(path, self._bench)
            if marking.observation:
                self._show(marking.observation)
            self._judge(predicted, marking.grade)
            self._wrapped(plain(marking.reason))
            if marking.grade is Grade.EXACT:
                return True
            again = shlex.join(["capio", "learn", "6", "--file", str(path)])
            if self._pause(f"Edit {path} and press Enter, or type q to stop: ") in (None, "q"):
                self._console.say(f"Not solved yet. After editing it, run: {again}")
                return False

    def _predict(self, question: str, choices: Sequence[_Choice]) -> _Choice | None:
        if not self._asks:
            return None
        lettered = dict(zip(ascii_lowercase, choices, strict=False))
        self._console.say(question, "bold")
        self._block([Text(f"{letter}) {choice.value}") for letter, choice in lettered.items()])
        while (answer := _read("Your prediction: ")) not in lettered:
            if answer is None:
                raise InputError("the input ended before a prediction; --no-ask needs none")
            if answer == "q":
                raise KeyboardInterrupt
            self._console.say(f"Type one of {', '.join(lettered)}, or q to stop.")
        self._console.line()
        return lettered[answer]

    def _pause(self, prompt: str) -> str | None:
        """The answer of a student at a terminal. A script is not kept waiting."""
        if not self._asks or not sys.stdin.isatty():
            return None
        answer = _read(prompt)
        self._console.line()
        return answer

    def _judge(self, predicted: Enum | None, happened: Enum) -> None:
        if predicted is None:
            self._prose(f"What happened: {happened.value}.", "bold")
            return
        self._predictions.append(predicted is happened)
        if predicted is happened:
            self._prose(f"As you predicted: {happened.value}.", "bold green")
        else:
            text = f"You predicted: {predicted.value}. What happened: {happened.value}."
            self._prose(text, "bold yellow")

    def _show(self, seen: Observation) -> None:
        self._console.say("The process saw:")
        lines = seen.transcript.splitlines()
        self._block([plain(line, "cyan" if line.startswith("slice> ") else "") for line in lines])
        if seen.events:
            self._console.say("The emulator logged:")
            self._block(
                [plain(guests.describe(e), "red" * isinstance(e, Blocked)) for e in seen.events]
            )
        if seen.wire:
            self._prose(seen.wire)

    def _heading(self, title: str) -> None:
        self._console.print(plain(f"-- {title} ".ljust(self._width, "-"), "dim"), soft_wrap=True)
        self._console.line()

    def _block(self, lines: Sequence[Text]) -> None:
        for line in lines:
            for row in line.split():
                self._console.print(Text("    ") + row, soft_wrap=True)
        self._console.line()

    def _prose(self, text: str, style: str = "") -> None:
        for paragraph in re.split(r"\n\s*\n", text):
            words = " ".join(paragraph.split())
            pieces = words.split("`") if self._console.color_system else [words]
            marked = Text.assemble(*((p, "cyan" * (n % 2)) for n, p in enumerate(pieces)))
            marked.stylize(style)
            self._wrapped(marked)

    def _wrapped(self, text: Text) -> None:
        for line in text.wrap(self._console, self._width):
            line.rstrip()
            self._console.print(line, soft_wrap=True)
        self._console.line()

    @property
    def _width(self) -> int:
        return min(_WIDTH, self._console.width)


def _read(prompt: str) -> str | None:
    """A student's answer, or None at the end of the input."""
    try:
        answer = input(prompt)
    except EOFError:
        answer = None
    except UnicodeDecodeError:
        answer = "?"
    if answer is None or not sys.stdin.isatty():
        print()
    return answer and answer.strip().lower().removesuffix(")")
