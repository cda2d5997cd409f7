# SPDX-License-Identifier: BSD-2-Clause
"""The command that gives the lessons."""

import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from capio.cli.options import artifacts_for
from capio.errors import HazardWarning, InputError
from capio.teaching.course import Course
from capio.teaching.experiment import Bench
from capio.teaching.lessons import LESSONS, Lesson
from capio.text import PlainConsole


def learn(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[LESSON]...", help="By number or name. Without any, list them."),
    ] = None,
    ask: Annotated[bool, typer.Option(help="Ask for a prediction before each run.")] = True,
    file: Annotated[
        Path, typer.Option("--file", metavar="FILE", help="Your manifest, for the last lesson.")
    ] = Path("watchdog.toml"),
) -> None:
    """Six short lessons on CHERI and devices. You predict, and then a real guest runs.

    A wrong prediction does not change the exit status. It is 1 if the last lesson's manifest is
    not right yet, or if the guest does what a lesson cannot explain.
    """
    if not names:
        _list()
        return
    chosen = [_find(name) for name in names]
    warnings.simplefilter("ignore", HazardWarning)  # the unsafe manifests are the subject
    with ExitStack() as stack:
        course = Course(Bench(artifacts_for(None), stack), file, ask=ask)
        done = [course.take(lesson) for lesson in chosen]
    raise typer.Exit(0 if all(done) else 1)


def _list() -> None:
    console = PlainConsole()
    for number, lesson in enumerate(LESSONS, 1):
        console.say(f"{number}  {lesson.name:<10}{lesson.title}")
    console.say("\nEach takes a few minutes, and needs C but no CHERI. Start with: capio learn 1")


def _find(name: str) -> Lesson:
    for number, lesson in enumerate(LESSONS, 1):
        if name.lower() in (str(number), lesson.name):
            return lesson
    known = ", ".join(lesson.name for lesson in LESSONS)
    raise InputError(f"there is no lesson {name}: give 1 to {len(LESSONS)}, or one of {known}")
