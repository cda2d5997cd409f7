# SPDX-License-Identifier: BSD-2-Clause
"""Reading and writing traces as JSON Lines, in constant memory.

A verdict may rest on an event being absent, so anything that could hide an event is an error.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import msgspec

from capio.errors import TestbedError
from capio.trace.events import Event, Natural, decode_hex, encode_hex

FORMAT = 1
_MAX_LINE = 64 * 1024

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


class _Versioned(msgspec.Struct):
    format: int


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """Open a trace or log for reading, with I/O failures as `TraceError`."""
    try:
        with path.open("rb") as stream:
            yield stream
    except OSError as error:
        raise TraceError(f"cannot read {path}: {error.strerror}") from error


def _line(stream: BinaryIO, path: Path, what: str) -> bytes:
    line = stream.readline(_MAX_LINE)
    if line.endswith(b"\n"):
        return line
    if len(line) == _MAX_LINE:
        raise TraceError(f"{path}: {what} is longer than {_MAX_LINE} bytes")
    raise TraceError(f"{path} is cut short: {what} is {'incomplete' if line else 'missing'}")


def read_format_line(stream: BinaryIO, path: Path) -> bytes:
    """Read the first line, and check that it names the format that we know."""
    line = _line(stream, path, "the header")
    try:
        version = msgspec.json.decode(line, type=_Versioned).format
    except (msgspec.DecodeError, UnicodeError) as error:
        raise TraceError(f"{path} does not start with a trace header: {error}") from error
    if version != FORMAT:
        raise TraceError(f"{path} has format {version}; this capio reads format {FORMAT}")
    return line


def read_events(stream: BinaryIO, path: Path, after: int, last: int) -> Iterator[Event]:
    """Read exactly the events numbered `after` + 1 to `last`."""
    for seq in range(after + 1, last + 1):
        try:
            event = _decoder.decode(_line(stream, path, f"event {seq} of {last}"))
        except (msgspec.DecodeError, UnicodeError) as error:
            raise TraceError(f"{path}: event {seq} is unreadable: {error}") from error
        if event.seq != seq:
            raise TraceError(f"{path} has a gap: expected event {seq}, found event {event.seq}")
        yield event


def _header(stream: BinaryIO, path: Path) -> Header:
    try:
        return msgspec.json.decode(read_format_line(stream, path), type=Header)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise TraceError(f"{path} has a bad header: {error}") from error


def read_header(path: Path) -> Header:
    """The header of the trace at `path`."""
    with opened(path) as stream:
        return _header(stream, path)


def read(path: Path) -> Iterator[Event]:
    """Yield the events of a trace. It is known to be whole only once the iterator ends."""
    with opened(path) as stream:
        count = _header(stream, path).events
        yield from read_events(stream, path, 0, count)
        if stream.read(1):
            raise TraceError(f"{path} goes on after the {count} events that its header counts")


def encode(event: Event) -> bytes:
    """An event as one line of a trace."""
    return _encoder.encode(event) + b"\n"


@contextmanager
def creating(path: Path, header: Header) -> Iterator[BinaryIO]:
    """Open a trace for its events. It appears at `path` whole, or not at all."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("wb") as stream:
            stream.write(_encoder.encode(header) + b"\n")
            yield stream
        partial.replace(path)
    except OSError as error:
        raise TraceError(f"cannot write {path}: {error.strerror}") from error
    finally:
        partial.unlink(missing_ok=True)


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
