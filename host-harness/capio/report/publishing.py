# SPDX-License-Identifier: BSD-2-Clause
"""Writes a folder's reports, so that at no moment do they say more than is known."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from capio import outputs
from capio.errors import CapioError, InputError, TestbedError
from capio.report import junit, reading
from capio.report.conclusion import FINDING, Conclusion, conclude
from capio.report.folder import JUNIT_FILE, PAGE_FILE, REPORT_FILES, UNFINISHED_FILE
from capio.report.recorder import KILLED, Recorder, is_finding
from capio.report.summary import Summary
from capio.report.terminal import Terminal


class AfterFindingError(CapioError):
    """A command failed or was interrupted after a finding, which decides its exit status."""

    exit_status = FINDING


@dataclass
class Published:
    """What `reporting` concluded, once its block has ended."""

    status: int = TestbedError.exit_status


def publish(summary: Summary, conclusion: Conclusion) -> None:
    """Write junit.xml and report.html."""
    from capio.report import page  # commands that write no report need no template engine

    outputs.write(summary.root / JUNIT_FILE, junit.render(summary, conclusion))
    outputs.write(summary.root / PAGE_FILE, page.render(summary, conclusion))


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
def reporting(root: Path, *recorders: Recorder) -> Iterator[Published]:
    """Save what the block records, report on it in `root`, and print the verdict.

    Until then the reports say that the run did not finish, which holds even after SIGKILL.
    """

    def found() -> bool:
        return any(recorder.has_finding for recorder in recorders)

    _say_unfinished(root, KILLED)
    published = Published()
    with findings_stand(found):
        try:
            yield published
            published.status = _finish(root, recorders)
        except (Exception, KeyboardInterrupt) as error:
            with suppress(CapioError, OSError):
                if found():
                    _finish(root, [one for one in recorders if one.has_finding], describe(error))
                else:
                    _say_unfinished(root, describe(error))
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
            last = [reading.read(folder).document for folder in folders or [root]]
            if not any(is_finding(entry) for document in last for entry in document.scenarios):
                advice = (
                    f"Any results here are an earlier run's: delete {UNFINISHED_FILE} to use them."
                )
                with outputs.lock(root):
                    _say_unfinished(root, f"it was refused: {error}\n{advice}")
        raise


def describe(error: BaseException) -> str:
    """Why a command did not finish."""
    if isinstance(error, KeyboardInterrupt):
        return "it was interrupted"
    return str(error) if isinstance(error, CapioError) else repr(error)


def _finish(root: Path, recorders: Sequence[Recorder], why: str = "") -> int:
    summary = Summary(root, [recorder.part for recorder in recorders], {root: why} if why else {})
    conclusion = conclude(summary)
    for recorder in recorders:
        recorder.save(why)
    publish(summary, conclusion)
    if why:
        outputs.write(root / UNFINISHED_FILE, why + "\n")
    else:
        outputs.remove(root / UNFINISHED_FILE)
    terminal = Terminal()
    terminal.conclude(summary, conclusion)
    terminal.say(f"Report: {root / PAGE_FILE}")
    return conclusion.status


def _say_unfinished(root: Path, why: str) -> None:
    outputs.check(*(root / name for name in (UNFINISHED_FILE, *REPORT_FILES)))
    outputs.write(root / UNFINISHED_FILE, why + "\n")
    summary = Summary(root, unfinished={root: why})
    publish(summary, conclude(summary))
