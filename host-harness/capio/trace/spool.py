# SPDX-License-Identifier: BSD-2-Clause
"""A trace that is still growing, kept on disk so that its length does not matter."""

import bisect
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from capio.trace.events import Event
from capio.trace.file import Header, TraceError, creating, encode, read_events

_REMEMBERED = 100_000
"""So many of the first events also stay in memory, and need not be decoded again."""


class Spool:
    """Numbers the events that it is given from 1, and reads them back."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._file = tempfile.TemporaryFile(dir=directory)  # noqa: SIM115
        self._offsets = [(0, 0)]
        """A number of events and where they end, for each call of `extend` that added some."""
        self._first: list[Event] = []
        self.count = 0

    def extend(self, events: Iterable[Event]) -> None:
        """Append events."""
        try:
            self._file.seek(0, 2)
            for event in events:
                self.count += 1
                self._file.write(encode(numbered := replace(event, seq=self.count)))
                if self.count <= _REMEMBERED:
                    self._first.append(numbered)
            self._file.flush()
        except OSError as error:
            raise TraceError(f"cannot write in {self._directory}: {error.strerror}") from error
        if self.count > self._offsets[-1][0]:
            self._offsets.append((self.count, self._file.tell()))

    def events(self, after: int = 0) -> Iterator[Event]:
        """Yield the events whose number is above `after`."""
        yield from (remembered := self._first[after:])
        if (after := after + len(remembered)) == self.count:
            return
        start, offset = self._offsets[bisect.bisect(self._offsets, (after + 1, 0)) - 1]
        self._file.seek(offset)
        for event in read_events(self._file, self._directory, start, self.count):
            if event.seq > after:
                yield event

    def save(self, path: Path, header: Header) -> None:
        """Write the events as a trace. They are in its format already, so none is decoded."""
        with creating(path, header) as stream:
            self._file.seek(0)
            shutil.copyfileobj(self._file, stream)

    def close(self) -> None:
        """Discard the events."""
        with suppress(OSError):  # a write that failed has been reported
            self._file.close()
