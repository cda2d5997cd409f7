# SPDX-License-Identifier: BSD-2-Clause
"""Follows the log that our emulator's `access-log` object writes."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from capio.trace import live
from capio.trace.events import Event
from capio.trace.file import TraceError, decode, opened, read_events, read_format_line

_SEQ = re.compile(rb'\{"seq": (\d+)')


class AccessLog:
    """Hands out each event of a growing log once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._records = 0
        self._bytes = 0
        self._checked = 0

    def check(self, length: int) -> None:
        """Notice a cut without reading the events, given the `bytes` of each `access-log-sync`."""
        with opened(self._path) as stream:
            for end in filter(None, (self._checked, length)):
                if os.pread(stream.fileno(), 1, end - 1) != b"\n":
                    raise TraceError(
                        f"{self._path} was cut while it was being written: "
                        f"it has lost some of its first {end:,} bytes"
                    )
        self._checked = length

    def unread(self) -> int:
        """The bytes that `read_to` has yet to decode."""
        return live.bytes_after(self._path, self._bytes)

    def last_events(self) -> list[Event]:
        """The events near the end, whether or not they have been handed out."""
        numbered = filter(None, map(_SEQ.match, live.last_lines(self._path)))
        return [decode(found.string, self._path, int(found[1])) for found in numbered]

    def read_to(self, records: int, length: int) -> Iterator[Event]:
        """Yield the new events, up to the point that `access-log-sync` reported."""
        with opened(self._path) as stream:
            if self._bytes:
                stream.seek(self._bytes)
            else:
                read_format_line(stream, self._path)
            yield from read_events(stream, self._path, self._records, records)
            if stream.tell() != length:
                raise TraceError(
                    f"{self._path}: event {records} ends at byte {stream.tell()}, "
                    f"but the emulator wrote {length} bytes"
                )
        self._records, self._bytes = records, length
