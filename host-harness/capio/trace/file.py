# SPDX-License-Identifier: BSD-2-Clause
"""Reading and writing traces as JSON Lines, in constant memory.

A verdict may rest on an event being absent, so anything that could hide an event is an error.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec.structs import replace

from capio import documents, outputs
from capio.errors import TestbedError
from capio.trace.events import Event, Hex, Natural, decode_hex, encode_hex

FORMAT = 1
MAX_LINE = 64 * 1024
_NEWLINE = ord("\n")
# An offset is a number until JSON's readers would round it, and a hex string from there on.
_INEXACT = 1 << 53
_HEX_OFFSET = re.compile(rb'"offset": ?"0x([0-9a-f]{14,16})"')
# Python cannot print a number of thousands of digits. Only a long line is searched for one.
_LONG_LINE = 1000
_LONG_NUMBER = re.compile(rb'"(\w+)"\s*:\s*(?:"0x[\w ]{500}|\d{500})')

_encoder = msgspec.json.Encoder(enc_hook=encode_hex)
_decoder: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event, dec_hook=decode_hex)


class TraceError(TestbedError):
    """A trace or an emulator's log is missing, incomplete or unreadable."""


class Header(msgspec.Struct, frozen=True, kw_only=True):
    """The first line of a trace."""

    format: int = FORMAT
    emulator: str
    events: Natural
    unavailable: tuple[str, ...] = ()
    """What this emulator's log cannot give."""


class _Counted(msgspec.Struct):
    events: object = None


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """Open a trace or log for reading, with I/O failures as `TraceError`."""
    try:
        with path.open("rb") as stream:
            yield stream
    except OSError as error:
        raise TraceError(f"cannot read {path}: {error.strerror}") from error


def _check_line(line: bytes, path: Path, what: str) -> None:
    if b"\0" in line:  # a writer carries on at its old offset, and leaves a hole
        raise TraceError(f"{path} was cut while it was being written: {what} is missing")
    if line.endswith(b"\n"):
        return
    if len(line) == MAX_LINE:
        raise TraceError(f"{path}: {what} is longer than {MAX_LINE} bytes")
    raise TraceError(f"{path} is cut short: {what} is {'incomplete' if line else 'missing'}")


def counts_events(line: bytes, path: Path) -> bool:
    """Whether a first line is a trace's, and not a log's. It must name the format that we know."""
    try:
        return documents.parse(line, _Counted, FORMAT, "a trace").events is not None
    except documents.DocumentError as error:
        raise TraceError(f"{path} does not start with a trace header: it {error}") from error


def read_format_line(stream: BinaryIO, path: Path) -> bytes:
    """Read the first line, and check that it names the format that we know."""
    line = stream.readline(MAX_LINE)
    _check_line(line, path, "the header")
    counts_events(line, path)
    return line


def decode(line: bytes, path: Path, seq: int, last: int | None = None) -> Event:
    """The event on a line, which must be whole and have the number `seq`."""
    if len(line) > _LONG_LINE and (long := _LONG_NUMBER.search(line)):
        key = long[1][:32].decode()
        raise TraceError(f"{path}: event {seq} is unreadable: its {key} has too many digits")
    try:
        event = _decoder.decode(line)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        numeric = _HEX_OFFSET.sub(lambda found: b'"offset":%d' % int(found[1], 16), line)
        if numeric != line:
            return decode(numeric, path, seq, last)
        _check_line(line, path, f"event {seq} of {last or 'the log'}")
        why = error if line.strip() else "its line is empty"
        raise TraceError(f"{path}: event {seq} is unreadable: {why}") from error
    if line[-1] != _NEWLINE:
        _check_line(line, path, f"event {seq} of {last or 'the log'}")
    if event.seq != seq:
        raise TraceError(f"{path} has a gap: expected event {seq}, found event {event.seq}")
    return event


def read_events(stream: BinaryIO, path: Path, after: int, last: int) -> Iterator[Event]:
    """Read exactly the events numbered `after` + 1 to `last`."""
    for seq in range(after + 1, last + 1):
        yield decode(stream.readline(MAX_LINE), path, seq, last)


def decode_header(line: bytes, path: Path) -> Header:
    """The header on a first line."""
    try:
        return documents.parse(line, Header, FORMAT, "a trace")
    except documents.DocumentError as error:
        raise TraceError(f"{path} has a bad header: it {error}") from error


def read_header(path: Path) -> Header:
    """The header of the trace at `path`."""
    with opened(path) as stream:
        return decode_header(read_format_line(documents.as_utf8(stream), path), path)


def _lacks_only_newline(line: bytes) -> bool:
    try:
        return line.endswith(b"}") and bool(msgspec.json.decode(line, type=msgspec.Raw))
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return False


def read_counted(stream: BinaryIO, path: Path, count: int) -> Iterator[Event]:
    """Read all that follows a header, which must be `count` events."""
    for seq in range(1, count + 1):
        line = stream.readline(MAX_LINE)
        if seq == count and _lacks_only_newline(line):  # an editor may drop the last
            line += b"\n"
        yield decode(line, path, seq, count)
    if any(map(bytes.strip, iter(lambda: stream.read(MAX_LINE), b""))):
        raise TraceError(f"{path} goes on after the {count} events that its header counts")


def read(path: Path) -> Iterator[Event]:
    """Yield the events of a trace. It is known to be whole only once the iterator ends."""
    with opened(path) as saved:
        stream = documents.as_utf8(saved)
        header = decode_header(read_format_line(stream, path), path)
        yield from read_counted(stream, path, header.events)


def encode(event: Event) -> bytes:
    """An event as one line of a trace."""
    if event.offset is not None and event.offset >= _INEXACT:
        event = replace(event, offset=Hex(event.offset))
    return _encoder.encode(event) + b"\n"


@contextmanager
def creating(path: Path, header: Header) -> Iterator[BinaryIO]:
    """Open a trace for its events. It appears at `path` whole, or not at all."""
    try:
        with outputs.drafting(path) as stream:
            stream.write(_encoder.encode(header) + b"\n")
            yield stream
    except OSError as error:
        raise TraceError(f"cannot write {path}: {error.strerror}") from error


def write(path: Path, header: Header, events: Iterable[Event]) -> None:
    """Write a trace. It appears at `path` whole, or not at all."""
    with creating(path, header) as stream:
        count = 0
        for count, event in enumerate(events, 1):
            if event.seq != count:
                raise TraceError(f"cannot write {path}: event {count} is numbered {event.seq}")
            stream.write(encode(event))
        if count != header.events:
            raise TraceError(f"cannot write {path}: {count} events, not {header.events}")
