# SPDX-License-Identifier: BSD-2-Clause
"""The command that gives the lessons."""

import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from capio.cli.lab import open_workshop
from capio.cli.options import artifacts_for
from capio.errors import HazardWarning, InputError
from capio.teaching.course import LESSONS, Course
from capio.teaching.experiment import Bench
from capio.teaching.lab.lessons import CLesson
from capio.teaching.lessons import Lesson
from capio.text import PlainConsole


def learn(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[LESSON]...", help="By number or name. Without any, list them."),
    ] = None,
    ask: Annotated[bool, typer.Option(help="Ask for a prediction before each run.")] = True,
    file: Annotated[
        Path | None,
        typer.Option(
            "--file",
            metavar="FILE",
            help="Your manifest for lesson 6, or your program for a lesson in C. "
            "Default: watchdog.toml, or NAME.c.",
        ),
    ] = None,
) -> None:
    """Short lessons on CHERI, devices and C. You predict, and then a real guest runs.

    A wrong prediction does not change the exit status. It is 1 if your manifest or your program is
    not right yet, or if the guest does what a lesson cannot explain.
    """
    if not names:
        _list()
        return
    chosen = [_find(name) for name in names]
    if file and len({lesson.name for lesson in chosen if not lesson.steps}) > 1:
        raise InputError("--file is for one lesson, and several of these have a file to edit")
    warnings.simplefilter("ignore", HazardWarning)  # the unsafe manifests are the subject
    with ExitStack() as stack:
        needs_compilers = any(isinstance(lesson, CLesson) for lesson in chosen)
        workshop = open_workshop(stack, "hybrid", "purecap") if needs_compilers else None
        course = Course(Bench(artifacts_for(None), stack), file, ask=ask, workshop=workshop)
        done = [course.take(lesson) for lesson in chosen]
    raise typer.Exit(0 if all(done) else 1)


def _list() -> None:
    console = PlainConsole()
    for number, lesson in enumerate(LESSONS, 1):
        console.say(f"{number:<3}{lesson.name:<10}{lesson.title}")
    console.say("\nEach takes a few minutes, and needs C but no CHERI. Start with: capio learn 1")
    console.say("Those from 7 on are in C, and need the compilers. You can start there too.")


def _find(name: str) -> Lesson:
    for number, lesson in enumerate(LESSONS, 1):
        if name.lower() in (str(number), lesson.name):
            return lesson
    known = ", ".join(lesson.name for lesson in LESSONS)
    raise InputError(f"there is no lesson {name}: give 1 to {len(LESSONS)}, or one of {known}")
