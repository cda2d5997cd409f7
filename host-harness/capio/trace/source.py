# SPDX-License-Identifier: BSD-2-Clause
"""The events in whatever a user points at: a trace, an emulator's log, or a guest's folder."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from capio import documents
from capio.errors import InputError
from capio.trace import file, live
from capio.trace.events import Event, owner
from capio.trace.file import TraceError
from capio.trace.layout import named
from capio.trace.maps import Maps

_POLL_SECONDS = 0.1
_SUGGESTED = 3


def find(path: Path, wait: Callable[[], None] | None = None) -> Path:
    """The file that `path` stands for. With `wait`, which is called once, it may be yet to come."""
    in_folder = path.name in (live.TRACE_FILE, live.RAW_LOG)
    choices = [path, path / live.TRACE_FILE, path / live.RAW_LOG]
    if wait and in_folder:
        choices += [path.with_name(live.TRACE_FILE), path.with_name(live.RAW_LOG)]
    told = False
    while True:
        try:
            if found := next((one for one in choices if one.exists() and not one.is_dir()), None):
                return found
            if wait is None:
                raise InputError(_absence(path))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        if not told:
            wait()
            told = True
        time.sleep(_POLL_SECONDS)


def _absence(path: Path) -> str:
    if path.name == live.TRACE_FILE and path.with_name(live.RAW_LOG).exists():
        return f"there is no {path}: its guest failed or still runs. Try {live.RAW_LOG} beside it"
    if not path.is_dir():
        return f"cannot read {path}: no such file or folder"
    below = sorted(str(one.parent) for one in path.glob(f"**/{live.TRACE_FILE}"))
    more = f" and {len(below) - _SUGGESTED} more" * (len(below) > _SUGGESTED)
    hint = f"; there is one in {', '.join(below[:_SUGGESTED])}{more}" if below else ""
    return f"{path} has no {live.TRACE_FILE}{hint}"


class Source:
    """Reads one file once, in constant memory. Damage raises `TraceError` where it is met."""

    def __init__(self, path: Path, idle: Callable[[], None] | None = None) -> None:
        """With `idle`, a log is followed as it grows, and that is called before each pause."""
        self.path = path
        self.maps = Maps(path)
        self.caveats: list[str] = []
        """Why an event that is absent may still have happened."""
        self.stock = False
        """Whether it is from QEMU-CHERI's logs. That is known before the first event is given."""
        self._idle = idle

    def __iter__(self) -> Iterator[Event]:
        try:
            stream = self.path.open("rb")
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from error
        try:
            with stream:
                yield from self._events(documents.as_utf8(stream))
        except OSError as error:
            raise TraceError(f"cannot read {self.path}: {error.strerror}") from error

    def _events(self, stream: BinaryIO) -> Iterator[Event]:
        lines = self._lines(stream)
        first = next(lines, b"")
        if not first:
            raise TraceError(f"{self.path} is cut short: the header is missing")
        try:
            is_trace = file.counts_events(first, self.path)
        except TraceError as error:
            stock = ". A log of QEMU-CHERI's is plain text" * (self.path.name == live.RAW_LOG)
            raise InputError(f"{error}{stock}") from error
        if not is_trace:
            return self._logged(lines)
        header = file.decode_header(first, self.path)
        if header.unavailable:
            self.stock = True
            self.caveats.append(f"this emulator's log lacks: {'; '.join(header.unavailable)}")
        return file.read_counted(stream, self.path, header.events)

    def _logged(self, lines: Iterator[bytes]) -> Iterator[Event]:
        if self._idle is None:
            self.caveats.append("a log does not count its events, so its last ones may be missing")
        layout = live.read_layout(self.path)
        for seq, line in enumerate(lines, 1):
            event = file.decode(line, self.path, seq)
            if self._idle and not layout.regions:
                layout = live.read_layout(self.path)
            devices = map(
                self.maps.get, {owner(event), *(region.device for region in layout.regions)}
            )
            yield named(event, layout, *filter(None, devices))

    def _lines(self, stream: BinaryIO) -> Iterator[bytes]:
        line, state = b"", live.State.GROWING
        while True:
            line += stream.readline(file.MAX_LINE - len(line))
            if line.endswith(b"\n") or len(line) == file.MAX_LINE:
                yield line
                line = b""
            elif state is live.State.GROWING and self._idle:
                # After its end is seen, the file is read once more.
                state = live.state(stream, self.path)
                self._idle()
                time.sleep(_POLL_SECONDS)
            elif state is live.State.ABANDONED:
                raise TraceError(f"{self.path} ends here: its guest stopped without a trace")
            elif line and state is not live.State.FINISHED and not live.is_held(stream):
                if not line.startswith(b"{"):
                    yield line  # for the reader to say what it is not
                raise TraceError(f"{self.path} is cut short: its last line is incomplete")
            else:
                return
