# SPDX-License-Identifier: BSD-2-Clause
"""The command that makes reports of results."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from capio import manifest, outputs
from capio.cli.options import PackOption
from capio.errors import InputError
from capio.report import folder as files
from capio.report import markdown, reading
from capio.report.conclusion import FINDING, Conclusion, conclude
from capio.report.publishing import findings_stand, publish
from capio.report.summary import Summary
from capio.report.terminal import Terminal
from capio.scenarios import describe_attacks


def report(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Results, or a folder with several in it.")
    ] = files.DEFAULT,
    as_markdown: Annotated[
        bool, typer.Option("--markdown", help="Print a summary for a CI job, and write nothing.")
    ] = False,
    policy: PackOption = None,
) -> None:
    """Remake report.html and junit.xml, from all results and audits in and below a folder.

    The exit status is that of those results together.
    """
    given = [] if policy is None else [manifest.load(policy)]
    summary = replace(reading.find(folder), attacks=describe_attacks(*given))
    conclusion = conclude(summary)
    refused = bool(conclusion.refusals) and conclusion.status != FINDING
    with findings_stand(lambda: conclusion.status == FINDING):
        if as_markdown:
            sys.stdout.buffer.write(markdown.render(summary, conclusion).encode())
            sys.stdout.buffer.flush()
        elif not refused:
            terminal = Terminal()
            terminal.conclude(summary, conclusion)
            _publish(summary, conclusion)
            terminal.say(f"Report: {folder / files.PAGE_FILE}")
        elif any((folder / name).exists() for name in files.REPORT_FILES):
            _publish(summary, conclusion)  # or an earlier report would stay green
    if refused:
        raise InputError("\n".join(conclusion.refusals))
    raise typer.Exit(conclusion.status)


def _publish(summary: Summary, conclusion: Conclusion) -> None:
    with outputs.lock(summary.root):
        files.refuse_foreign_reports(summary.root)
        publish(summary, conclusion)
