# SPDX-License-Identifier: BSD-2-Clause
"""Takes a student through a lesson in C: its experiments, and then their own mend."""

import os
import secrets
import shlex
from pathlib import Path

from capio.errors import TestbedError
from capio.teaching import exercise
from capio.teaching.dialogue import Dialogue
from capio.teaching.lab import marksheet, sources, submissions
from capio.teaching.lab.lessons import Behaviour, CLesson, Experiment
from capio.teaching.lab.running import Run, RunawayError
from capio.teaching.lab.trials import Trial, Trials, log_of
from capio.teaching.lab.workshop import Workshop
from capio.text import plain

BUILDS = {"hybrid": "built hybrid", "purecap": "built pure-capability"}

_CHOICES = [choice for choice in Behaviour if choice is not Behaviour.CRASH]
_SHOWN_CHARACTERS = 2000


def take(lesson: CLesson, file: Path, workshop: Workshop, dialogue: Dialogue) -> bool:
    """Returns False if the file is not mended, or the guest contradicted the lesson."""
    is_new = exercise.provide(file, sources.starter(lesson.name))
    _list(lesson.name, dialogue)
    planned = [(one, _trial(one.program or lesson.name, one)) for one in lesson.experiments]
    with dialogue.console.working():
        trials = Trials(workshop, [trial for _, trial in planned])
    with trials:
        for number, (experiment, trial) in enumerate(planned, 1):
            dialogue.heading(f"Experiment {number} of {len(planned)}, {BUILDS[trial.abi]}")
            if not _experiment(experiment, trial, trials, dialogue):
                return False
    dialogue.heading("Your turn")
    dialogue.prose(lesson.task)
    dialogue.console.say(f"{'The program is now in' if is_new else 'Your copy is'} {file}.\n")
    return _mend(lesson.name, file, workshop, dialogue)


def show(run: Run, dialogue: Dialogue) -> None:
    """What a program printed, how it ended, and what the emulator logged."""
    output = (run.result.stdout + run.result.stderr).rstrip()
    ending = run.result.ending.partition(" (")[0]
    dialogue.console.say(f"It {ending}, and printed{':' if output else ' nothing.'}")
    cut = output[:_SHOWN_CHARACTERS] + "..." * (len(output) > _SHOWN_CHARACTERS)
    dialogue.block([plain(cut.expandtabs())] if output else [])
    if lines := list(log_of(run)):
        dialogue.console.say("The emulator logged:")
        dialogue.block([plain(line.expandtabs(), "red" * bool(run.faults)) for line in lines])


def show_messages(messages: str, dialogue: Dialogue) -> None:
    """The compiler's, if it had any."""
    if messages:
        dialogue.console.say("The compiler said:")
        dialogue.block([plain(messages.rstrip().expandtabs(), "yellow")])


def behaviour(run: Run, harm: str) -> Behaviour:
    """A fault counts only if the guest's kernel and the emulator's log agree on it."""
    if run.result.signal is None and not run.faults:
        return Behaviour.HARM if harm in run.result.stdout else Behaviour.RIGHT
    if [fault.pc for fault in run.faults] != [run.result.pc]:
        return Behaviour.CRASH
    return Behaviour.__members__.get(run.faults[0].fault.upper(), Behaviour.CRASH)


def _trial(name: str, experiment: Experiment) -> Trial:
    source = sources.starter(name).encode()
    return Trial(name, source, experiment.abi, experiment.arguments, experiment.mapping)


def _list(name: str, dialogue: Dialogue) -> None:
    lines = enumerate(sources.starter(name).expandtabs(4).splitlines(), 1)
    dialogue.block([plain(f"{number:2}  {line}".rstrip()) for number, line in lines])


def _experiment(experiment: Experiment, trial: Trial, trials: Trials, dialogue: Dialogue) -> bool:
    program = trials.programs[trial]
    if program.problem:
        raise TestbedError(f"the lesson's {program.file.name} is unusable:\n{program.messages}")
    dialogue.prose(experiment.setting)
    if experiment.program:
        _list(experiment.program, dialogue)
    dialogue.block([plain(f"$ {trials.command(trial)}", "cyan")])
    predicted = dialogue.predict("What comes of it?", _CHOICES)
    try:
        with dialogue.console.working():
            run = trials.run(trial)
    except RunawayError as error:
        raise TestbedError(f"the lesson's {program.file.name} {error}") from None
    show_messages(program.messages, dialogue)
    show(run, dialogue)
    return dialogue.explain(predicted, behaviour(run, experiment.harm), experiment.why)


def _mend(name: str, file: Path, workshop: Workshop, dialogue: Dialogue) -> bool:
    while dialogue.pause(f"Edit {file} and press Enter to have it marked, or type q: ") != "q":
        work = submissions.Submission(name, {name: submissions.read(Path(os.path.realpath(file)))})
        with dialogue.console.working():
            [marks] = marksheet.mark_all(workshop, [work], secrets.randbits(32))
        if marks.is_full:
            dialogue.console.say(f"{file} passes.\n", "bold green")
            return True
        dialogue.wrapped(plain(f"{file}: {marks.feedback[name]}", "yellow"))
        if not dialogue.is_live:
            break
    again = ["capio", "lab", "mark", str(file)]
    if file.name != f"{name}.c":
        again = ["capio", "learn", name, "--no-ask", "--file", str(file)]
    dialogue.console.say(f"Not solved yet. After editing it, run: {shlex.join(again)}")
    return False
