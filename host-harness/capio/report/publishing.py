# SPDX-License-Identifier: BSD-2-Clause
"""Writes a folder's reports, so that at no moment do they say more than is known."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from capio import outputs
from capio.errors import CapioError, InputError, TestbedError
from capio.report import junit, reading
from capio.report.conclusion import FINDING, Conclusion, conclude
from capio.report.folder import JUNIT_FILE, PAGE_FILE, REPORT_FILES, UNFINISHED_FILE, Folder
from capio.report.recorder import KILLED, Recorder, is_finding
from capio.report.summary import Summary
from capio.report.terminal import Terminal
from capio.results import AttackInfo


class AfterFindingError(CapioError):
    """A command failed or was interrupted after a finding, which decides its exit status."""

    exit_status = FINDING


@dataclass
class Published:
    """What `reporting` concluded, once its block has ended."""

    status: int = TestbedError.exit_status


def publish(
    summary: Summary, conclusion: Conclusion, names: Collection[str] = REPORT_FILES
) -> None:
    """Write junit.xml and report.html, or those among `names`."""
    from capio.report import page  # commands that write no report need no template engine

    for name, render in (JUNIT_FILE, junit.render), (PAGE_FILE, page.render):
        if name in names:
            outputs.write(summary.root / name, render(summary, conclusion))


@contextmanager
def findings_stand(found: Callable[[], bool]) -> Iterator[None]:
    """Once something is `found`, any failure of the block gives the exit status of a finding."""
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        if not found():
            raise
        message = f"the finding stands, though the command did not finish: {describe(error)}"
        raise AfterFindingError(message) from error


@contextmanager
def reporting(
    root: Path, attacks: Sequence[AttackInfo], *recorders: Recorder
) -> Iterator[Published]:
    """Save what the block records, report on it in `root`, and print the verdict.

    Until then the reports say that the run did not finish, which holds even after SIGKILL.
    """

    def found() -> bool:
        return any(recorder.has_finding for recorder in recorders)

    def give_up(why: str) -> None:
        first = recorders[0]
        first.mark(root, why)
        say_unfinished(root, first.source(root), why, first.reports(root), attacks)

    give_up(KILLED)
    published = Published()
    with findings_stand(found):
        try:
            yield published
            published.status = _finish(root, attacks, recorders)
        except (Exception, KeyboardInterrupt) as error:
            with suppress(CapioError, OSError):
                if found():
                    _finish(
                        root,
                        attacks,
                        [one for one in recorders if one.has_finding],
                        describe(error),
                    )
                else:
                    give_up(describe(error))
            raise


@contextmanager
def checking_input(root: Path, *folders: Path) -> Iterator[None]:
    """If the block refuses a run, an earlier pass in `folders`, or else `root`, is marked stale.

    Its results stay, but a report on the folder can no longer take them for this run's.
    """
    try:
        yield
    except InputError as error:
        with suppress(CapioError):
            last = [Recorder(Folder(folder)).last() for folder in folders or [root]]
            if not any(is_finding(entry) for document in last for entry in document.scenarios):
                advice = (
                    f"Any results here are an earlier run's: delete {UNFINISHED_FILE} to use them."
                )
                why = f"it was refused: {error}\n{advice}"
                with outputs.lock(root):
                    outputs.check(*(root / name for name in REPORT_FILES))
                    outputs.write(root / UNFINISHED_FILE, why + "\n")
                    say_unfinished(root, root, why)
        raise


def describe(error: BaseException) -> str:
    """Why a command did not finish."""
    if isinstance(error, KeyboardInterrupt):
        return "it was interrupted"
    return str(error) if isinstance(error, CapioError) else repr(error)


def _finish(
    root: Path, attacks: Sequence[AttackInfo], recorders: Sequence[Recorder], why: str = ""
) -> int:
    first, source = recorders[0], recorders[0].source(root)
    parts = [recorder.part for recorder in recorders]
    summary = Summary(root, parts, {source: why} if why else {}, attacks=attacks)
    conclusion = conclude(summary)
    for recorder in recorders:
        recorder.save(why)
    both, names = reading.with_neighbour(summary, source), first.reports(root)
    publish(both, conclude(both), names)
    first.mark(root, why)
    terminal = Terminal()
    terminal.conclude(summary, conclusion)
    if PAGE_FILE in names:
        terminal.say(f"Report: {root / PAGE_FILE}")
    for name in sorted(set(REPORT_FILES).difference(names)):
        terminal.say(f"{root / name} is not capio's, so it was left as it is", "yellow")
    return conclusion.status


def say_unfinished(
    root: Path,
    source: Path,
    why: str,
    names: Collection[str] = REPORT_FILES,
    attacks: Sequence[AttackInfo] = (),
) -> None:
    """Have the reports say why the command that `source` stands for has no results."""
    summary = Summary(root, unfinished={source: why}, attacks=attacks)
    if why != KILLED:  # which is said at the start, with no time to read a neighbour's traces
        summary = reading.with_neighbour(summary, source)
    publish(summary, conclude(summary), names)
