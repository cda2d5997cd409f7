# SPDX-License-Identifier: BSD-2-Clause
"""Writes a folder's reports, so that at no moment do they say more than is known."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from capio.errors import CapioError, TestbedError
from capio.report import junit, reading
from capio.report.folder import (
    JUNIT_FILE,
    PAGE_FILE,
    UNFINISHED_FILE,
    refuse_foreign_reports,
    write,
)
from capio.report.summary import Summary


def publish(summary: Summary) -> None:
    """Write report.html and junit.xml."""
    from capio.report import page  # commands that write no report need no template engine

    write(summary.root / JUNIT_FILE, junit.render(summary))
    write(summary.root / PAGE_FILE, page.render(summary))


@contextmanager
def reporting(root: Path, *folders: Path) -> Iterator[None]:
    """Report in `root` on the results that the block leaves in `folders`, or else in `root`.

    Until then the reports say that the run did not finish, which holds even after SIGKILL.
    """
    refuse_foreign_reports(root)
    _unfinished(root, "it was killed, or is still going")
    try:
        yield
        summary = Summary(root, [reading.read(folder) for folder in folders or [root]], {})
        try:
            publish(summary)
        except TestbedError as error:
            if summary.status != 1:
                raise
            warnings.warn(str(error), stacklevel=1)  # the finding must decide the exit status
        (root / UNFINISHED_FILE).unlink(missing_ok=True)
    except BaseException as error:
        with suppress(CapioError):
            interrupted = isinstance(error, KeyboardInterrupt)
            _unfinished(root, "it was interrupted" if interrupted else str(error) or repr(error))
        raise


def _unfinished(root: Path, why: str) -> None:
    write(root / UNFINISHED_FILE, why + "\n")
    publish(Summary(root, [], {root: why}))
