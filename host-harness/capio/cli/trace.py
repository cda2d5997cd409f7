# SPDX-License-Identifier: BSD-2-Clause
"""The command that lists, follows and summarises a trace."""

import itertools
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from capio.errors import InputError, TestbedError
from capio.text import PlainConsole, plain
from capio.trace import Blocked, Event, TraceError, listing, selection
from capio.trace.file import encode
from capio.trace.filters import CHOICES, Filters
from capio.trace.maps import Maps
from capio.trace.source import Source, find
from capio.trace.summary import Summary

_NUMBER_COLUMNS = range(4, 7)
_BATCH = 1000


def _choice(flag: str, field: str, text: str) -> Any:
    return typer.Option(flag, metavar="WORD", help=f"{text}: {', '.join(CHOICES[field])}.")


def trace(
    path: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A trace, an emulator's log, or a guest's folder."),
    ],
    register: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="Accesses that touch IMS, 'TXD_*' or 'TXD_STATUS[3]'."),
    ] = None,
    event: Annotated[list[str] | None, _choice("--event", "event", "The kind")] = None,
    access: Annotated[list[str] | None, _choice("--access", "access", "The direction")] = None,
    fault: Annotated[list[str] | None, _choice("--fault", "fault", "What blocked it")] = None,
    by: Annotated[list[str] | None, _choice("--by", "actor", "Who made the access")] = None,
    device: Annotated[list[str] | None, typer.Option(metavar="NAME", help="As in its map.")] = None,
    region: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Such as bar0.")] = None,
    first: Annotated[
        int, typer.Option("--from", min=1, metavar="SEQ", help="Start at this event.")
    ] = 1,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Stop reading after N matches.")
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Wait for a guest, and keep up until it ends.")
    ] = False,
    summary: Annotated[bool, typer.Option("--summary", help="Count by register.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
) -> None:
    """List, follow or summarise a trace.

    An event must pass every filter. Repeat one, or use commas, to allow several values.
    """
    if summary and as_json:
        raise InputError("--json prints events, so it does not go with --summary")
    given = {"event": event, "access": access, "fault": fault, "actor": by}
    given |= {"device": device, "region": region, "register": register}
    words = {key: _split(values) for key, values in given.items() if values}
    filters = Filters(words, Maps(path), first)

    notes, output = PlainConsole(stderr=True), _Output()
    for doubt in filters.doubts.values():
        notes.say(f"capio: warning: {doubt}", "yellow")
    waiting = (lambda: notes.say(f"capio: waiting for {path}")) if follow else None
    source = Source(find(path, waiting), output.flush if follow else None)
    events = itertools.islice(filters.select(source), limit and min(limit, sys.maxsize))
    try:
        if summary:
            _summarise(
                events, output, Summary(source.maps, lambda one: selection.actor(one, source.stock))
            )
        elif not _list(events, output, as_json, source):
            notes.say("capio: no event matches" if filters else "capio: there is no event")
    except _ReaderGoneError:
        return
    for caveat in source.caveats:
        notes.say(f"capio: note: {caveat}", "yellow")


def _split(values: Sequence[str]) -> list[str]:
    return [word.strip() for value in values for word in value.split(",")]


class _ReaderGoneError(Exception):
    """As with `| head`, which is no failure."""


class _Output:
    """Standard output, a batch at a time: rich is too slow for millions of lines."""

    def __init__(self) -> None:
        console = PlainConsole()
        self._coloured = console.color_system is not None and not console.no_color
        self._lines: list[bytes] = []

    def say(self, text: str, alarming: bool = False) -> None:
        if not text.isprintable():
            text = plain(text).plain.replace("\n", "\\n")
        if alarming and self._coloured:
            text = f"\x1b[31m{text}\x1b[0m"
        self.put(f"{text}\n".encode())

    def put(self, line: bytes) -> None:
        self._lines.append(line)
        if len(self._lines) >= _BATCH:
            self.flush()

    def flush(self) -> None:
        data, self._lines = memoryview(b"".join(self._lines)), []
        try:
            while data:
                data = data[os.write(sys.stdout.fileno(), data) :]
        except BrokenPipeError:
            raise _ReaderGoneError from None
        except OSError as error:
            raise TestbedError(f"cannot write the output: {error.strerror}") from error


def _list(events: Iterable[Event], output: _Output, as_json: bool, source: Source) -> bool:
    """Returns whether there was any."""
    found = False
    try:
        for event in events:
            if as_json:
                output.put(encode(event))
            else:
                if not found:
                    output.say(listing.HEADING)
                output.say(
                    listing.line(event, source.maps, source.stock), isinstance(event, Blocked)
                )
            found = True
    finally:
        output.flush()
    return found


def _summarise(events: Iterable[Event], output: _Output, counts: Summary) -> None:
    try:
        counts.take(events)
    except (TraceError, KeyboardInterrupt):
        _show(counts, output, "Only a part was read. ")
        raise
    _show(counts, output)


def _show(counts: Summary, output: _Output, warning: str = "") -> None:
    rows = list(counts.lines())
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for number, row in enumerate(rows):
        cells = [
            cell.rjust(width) if column in _NUMBER_COLUMNS else cell.ljust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        output.say("  ".join(cells).rstrip(), number > 0 and row[_NUMBER_COLUMNS[-1]] != "-")
    output.say(warning + counts.totals())
    output.flush()
