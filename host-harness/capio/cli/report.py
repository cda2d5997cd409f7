# SPDX-License-Identifier: BSD-2-Clause
"""The command that makes reports of results."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from capio.report import folder as files
from capio.report import markdown, reading
from capio.report.publishing import publish
from capio.report.summary import Summary
from capio.text import PlainConsole


def report(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Results, or a folder with several in it.")
    ] = files.DEFAULT,
    as_markdown: Annotated[
        bool, typer.Option("--markdown", help="Print a summary for a CI job, and write nothing.")
    ] = False,
) -> None:
    """Remake report.html and junit.xml, from all the results in and below a folder.

    The exit status is that of those results together.
    """
    terminal, summary = PlainConsole(), Summary(folder, *reading.find(folder))
    if as_markdown:
        sys.stdout.buffer.write(markdown.render(summary).encode())
        raise typer.Exit(summary.status)
    with files.lock(folder):
        files.refuse_foreign_reports(folder)
        publish(summary)
    terminal.say(f"{summary.headline}. {summary.sentence}", "red" if summary.status else "green")
    for gap in summary.gaps:
        terminal.say(gap)
    terminal.say(f"Report: {folder / files.PAGE_FILE}")
    raise typer.Exit(summary.status)
