# SPDX-License-Identifier: BSD-2-Clause
"""A lesson's side of the terminal: prose, listings, and questions to the student."""

import re
import sys
from collections.abc import Mapping, Sequence
from enum import Enum
from string import ascii_lowercase
from typing import TypeVar

from rich.text import Text

from capio.errors import InputError
from capio.text import PlainConsole, plain

_Choice = TypeVar("_Choice", bound=Enum)
_WIDTH = 80


class Dialogue:
    """Without `ask` it goes straight through."""

    def __init__(self, *, ask: bool) -> None:
        self.console = PlainConsole()
        self.predictions: list[bool] = []
        """Whether each was right."""
        self._asks = ask

    @property
    def is_live(self) -> bool:
        """Whether a student is there to wait for."""
        return self._asks and sys.stdin.isatty()

    def predict(self, question: str, choices: Sequence[_Choice]) -> _Choice | None:
        if not self._asks:
            return None
        lettered = dict(zip(ascii_lowercase, choices, strict=False))
        self.console.say(question, "bold")
        self.block([Text(f"{letter}) {choice.value}") for letter, choice in lettered.items()])
        while (answer := _read("Your prediction: ")) not in lettered:
            if answer is None:
                raise InputError("the input ended before a prediction; --no-ask needs none")
            if answer == "q":
                raise KeyboardInterrupt
            self.console.say(f"Type one of {', '.join(lettered)}, or q to stop.")
        self.console.line()
        return lettered[answer]

    def pause(self, prompt: str) -> str | None:
        """The answer of a student at a terminal. A script is not kept waiting."""
        if not self.is_live:
            return None
        answer = _read(prompt)
        self.console.line()
        return answer

    def judge(self, predicted: Enum | None, happened: Enum) -> None:
        if predicted is None:
            self.prose(f"What happened: {happened.value}.", "bold")
            return
        self.predictions.append(predicted is happened)
        if predicted is happened:
            self.prose(f"As you predicted: {happened.value}.", "bold green")
        else:
            text = f"You predicted: {predicted.value}. What happened: {happened.value}."
            self.prose(text, "bold yellow")

    def explain(self, predicted: _Choice | None, seen: _Choice, why: Mapping[_Choice, str]) -> bool:
        """End an experiment. Returns False if the lesson has no reason for what was seen."""
        self.judge(predicted, seen)
        if seen not in why:
            self.prose("The lesson cannot explain that: this testbed is not sound.", "red")
            return False
        self.prose(why[seen])
        if self.pause("Press Enter to go on: ") == "q":
            raise KeyboardInterrupt
        return True

    def heading(self, title: str) -> None:
        self.console.print(plain(f"-- {title} ".ljust(self._width, "-"), "dim"), soft_wrap=True)
        self.console.line()

    def block(self, lines: Sequence[Text]) -> None:
        for line in lines:
            for row in line.split():
                self.console.print(Text("    ") + row, soft_wrap=True)
        self.console.line()

    def prose(self, text: str, style: str = "") -> None:
        for paragraph in re.split(r"\n\s*\n", text):
            words = " ".join(paragraph.split())
            pieces = words.split("`") if self.console.color_system else [words]
            marked = Text.assemble(*((p, "cyan" * (n % 2)) for n, p in enumerate(pieces)))
            marked.stylize(style)
            self.wrapped(marked)

    def wrapped(self, text: Text) -> None:
        for line in text.wrap(self.console, self._width):
            line.rstrip()
            self.console.print(line, soft_wrap=True)
        self.console.line()

    @property
    def _width(self) -> int:
        return min(_WIDTH, self.console.width)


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
