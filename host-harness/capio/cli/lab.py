# SPDX-License-Identifier: BSD-2-Clause
"""The commands that hand out a lab, try its programs, and mark them."""

import os
import secrets
import shlex
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from capio import build, outputs
from capio.build import compiler
from capio.build.executable import Abi
from capio.cli.options import artifacts_for
from capio.errors import HazardWarning, InputError, TestbedError
from capio.manifest import Mapping
from capio.teaching.dialogue import Dialogue
from capio.teaching.lab import confinement, marksheet, sitting, sources, submissions
from capio.teaching.lab.marksheet import Marks
from capio.teaching.lab.running import RunawayError
from capio.teaching.lab.submissions import FILES, Submission
from capio.teaching.lab.trials import Trial, Trials
from capio.teaching.lab.workshop import Workshop
from capio.text import PlainConsole, counted, plain

app = typer.Typer(
    help="Hand out and mark a 90-minute lab in C.", no_args_is_help=True, rich_markup_mode=None
)


@app.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    teacher: Annotated[
        bool, typer.Option("--teacher", help="Write the teacher's notes and the solutions instead.")
    ] = False,
) -> None:
    """Write the handout and the starter files. Nothing is ever replaced."""
    page, program = ("notes.md", sources.solution) if teacher else ("handout.md", sources.starter)
    files = {page: sources.text(page)} | {file: program(name) for file, name in FILES.items()}
    try:
        if taken := [name for name in files if os.path.lexists(folder / name)]:
            raise InputError(f"{folder} has {', '.join(taken)} already, so nothing was written")
        folder.mkdir(parents=True, exist_ok=True)
        outputs.create({folder / name: text for name, text in files.items()})
    except OSError as error:
        raise InputError(f"cannot write the lab in {folder}: {error.strerror}") from error
    PlainConsole().say(f"Wrote {', '.join(files)} in {folder}")


@app.command(context_settings={"allow_interspersed_args": False})
def run(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A C file.")],
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ARGUMENT]...", help="@NAME is the address of a function."),
    ] = None,
) -> None:
    """Build a program hybrid and pure-capability, and show what each does with these arguments.

    The exit status is 1 unless both compile, and end by themselves with no fault.
    """
    if isinstance(source := submissions.read(Path(os.path.realpath(file))), str):
        raise InputError(f"{file}: {source}")
    name, words = file.stem.lstrip("-.@") or "program", tuple(arguments or ())
    # A hybrid pointer reaches no slice.
    both = (
        Trial(name, source, "hybrid", words, Mapping.PAGES),
        Trial(name, source, "purecap", words),
    )
    warnings.simplefilter("ignore", HazardWarning)
    with ExitStack() as stack:
        trials = stack.enter_context(Trials(open_workshop(stack, "hybrid", "purecap"), both))
        clean = [_try(trial, trials, Dialogue(ask=False)) for trial in both]
    raise typer.Exit(0 if all(clean) else 1)


@app.command()
def mark(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DIR|FILE]...", help="A student's folder or file. Default: here."),
    ] = None,
    whole_class: Annotated[
        bool, typer.Option("--class", help="Each folder in DIR is a student's.")
    ] = False,
    csv: Annotated[
        Path | None, typer.Option("--csv", metavar="FILE", help="Write the marks here too.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Repeat the inputs of an earlier marking.")
    ] = None,
    unconfined: Annotated[
        bool, typer.Option("--unconfined", help="Let a program #include any file of yours.")
    ] = False,
) -> None:
    """Mark programs by what they do on new inputs. Exit status: 0 all pass, 1 not all."""
    work = [one for path in paths or [Path()] for one in _submissions(path, whole_class)]
    if csv:
        outputs.check(csv)
    if not (unconfined or confinement.is_available()):
        raise TestbedError(
            "this kernel has no Landlock, so a program could #include any file of yours. "
            "To mark your own work, or in a container with nothing else in it, add --unconfined"
        )
    seed = secrets.randbelow(10**6) if seed is None else seed
    console, everyone = PlainConsole(), []
    with ExitStack() as stack:
        workshop = open_workshop(stack, "purecap", confined=not unconfined)
        for marks in marksheet.mark_all(workshop, work, seed):
            _report(marks, console, with_passes=len(work) == 1)
            everyone.append(marks)
    if len(everyone) > 1:
        full = sum(marks.is_full for marks in everyone)
        console.say(f"Full marks: {full} of {len(everyone)}. The inputs were of --seed {seed}.")
    if csv:
        outputs.write(csv, marksheet.to_csv(everyone))
        console.say(f"Wrote {counted(len(everyone), 'row')} to {csv}")
    raise typer.Exit(0 if all(marks.is_full for marks in everyone) else 1)


def open_workshop(stack: ExitStack, *abis: Abi, confined: bool = True) -> Workshop:
    """Build what the cache lacks, showing progress. The lessons always use our emulator."""
    if "hybrid" in abis:
        compiler.find()  # before a build, which may be long
    artifacts = artifacts_for(None)
    with build.display() as progress:
        sdks = {abi: artifacts.sdk(abi=abi, progress=progress) for abi in abis}
    return Workshop(artifacts, sdks, stack, confined=confined and confinement.is_available())


def _try(trial: Trial, trials: Trials, dialogue: Dialogue) -> bool:
    program = trials.programs[trial]
    dialogue.heading(sitting.BUILDS[trial.abi].capitalize())
    sitting.show_messages(program.messages, dialogue)
    if program.problem:
        dialogue.wrapped(plain(f"Not run, since {program.problem}", "red"))
        return False
    dialogue.block([plain(f"$ {trials.command(trial)}", "cyan")])
    try:
        done = trials.run(trial)
    except RunawayError as error:
        dialogue.wrapped(plain(f"It {error}.", "red"))
        return False
    sitting.show(done, dialogue)
    return done.result.signal is None and not done.faults


def _submissions(path: Path, whole_class: bool) -> list[Submission]:
    if not whole_class:
        return [submissions.of_student(path)]
    found, others = submissions.of_class(path)
    if others:
        warning = f"capio: warning: not marked, since they are no folders: {shlex.join(others)}"
        PlainConsole(stderr=True).say(warning, "yellow")
    return found


def _report(marks: Marks, console: PlainConsole, *, with_passes: bool) -> None:
    console.say(f"{marks.student}: {marks.total} of {len(marks.feedback)}", "bold")
    for name, why in marks.feedback.items():
        if why or with_passes:
            console.say(f"  {name + '.c':<11} {why or 'passes'}", "yellow" if why else "green")
