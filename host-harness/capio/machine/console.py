# SPDX-License-Identifier: BSD-2-Clause
"""The guest's serial console, where panics appear and a person can type."""

import re
import shlex
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import pexpect
from pexpect.fdpexpect import fdspawn

from capio.errors import TestbedError
from capio.machine.errors import EndedError
from capio.machine.reactor import Reactor

# BusyBox's line editor drops what is typed past 1,022 characters.
MAX_LINE = 1000
_CHUNK = 4096
_ANY_BYTES = "latin-1"
_CURSOR_QUERY = "\x1b[6n"
# The prompts are set in guest/init/init.c. The second asks for the rest of an open quote.
# Only the last of several matters.
_PROMPT = re.compile(r"\A.*capio[#>] ", re.DOTALL)
_PANIC = re.compile(r"\n(?:\[[ \d.]+\] )?Kernel panic - not syncing: ([^\r\n]*)[\r\n]")
# pexpect keeps all since its last match, and copies it on each read. No line of Linux's is so long.
_STALE = re.compile(r"(?<=.{1024})(?=.{1024}\Z).", re.DOTALL)
_UNTYPABLE = re.compile(r"[^ -~]|capio[#>]")


def _quote(word: str) -> str:
    if not _UNTYPABLE.search(word):
        return shlex.quote(word)
    escaped = re.sub(
        rb"[^ -~]|['\\#>]",
        lambda match: b"\\%03o" % match[0][0],
        word.encode(errors="surrogateescape"),
    )
    return f"$'{escaped.decode()}'"


class _Log:
    """Leaves out the shell's requests for the cursor's position, which a terminal would answer."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("w", encoding=_ANY_BYTES, newline="")
        self._held = ""
        self.reader: Callable[[bytes], None] | None = None

    def write(self, text: str) -> None:
        if self.reader:
            self.reader(text.encode(_ANY_BYTES))
        text = (self._held + text).replace(_CURSOR_QUERY, "").replace("\r", "")
        start = text.rfind(_CURSOR_QUERY[0])
        self._held = text[start:] if _CURSOR_QUERY.startswith(text[start:]) else ""
        self._file.write(text.removesuffix(self._held))

    def add(self, line: str) -> None:
        print(line, end="", file=self._file, flush=True)

    @property
    def held(self) -> str:
        return self._held

    @property
    def size(self) -> int:
        return self._file.tell()

    def cut(self, size: int) -> None:
        self._file.seek(size)
        self._file.truncate()

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        with suppress(OSError):  # a write that failed has been reported
            self._file.close()


class Console:
    """Keeps the console's log, and tracks whether the shell is at its prompt."""

    def __init__(self, connection: socket.socket, reactor: Reactor, log: Path) -> None:
        self._connection = connection
        self._reactor = reactor
        self._path = log
        self._log = _Log(log)
        self._spawn = fdspawn(
            connection.fileno(),
            encoding=_ANY_BYTES,
            maxread=_CHUNK,
            searchwindowsize=2 * _CHUNK,
            use_poll=True,
        )
        self._spawn.delayafterread = None
        self._spawn.logfile_read = self._log
        self.at_prompt = False
        self.panic: str | None = None
        self.ended = self._is_closed = False
        self._nudged_at: int | None = None
        reactor.on_readable(connection, self._read)

    @property
    def text(self) -> str:
        """All that the console has shown."""
        return self._path.read_bytes().decode(errors="replace")

    @property
    def size(self) -> int:
        """The bytes in its log."""
        return self._log.size

    def type(self, line: str) -> None:
        """Type a line at the prompt."""
        self._require_open()
        self.at_prompt = False
        with suppress(ConnectionError):  # the next read finds the emulator gone
            self._spawn.sendline(line)

    def note(self, what: str, argv: Sequence[str]) -> None:
        """Add a line to the log, as a comment in printable ASCII. The guest does not see it."""
        self._require_open()
        try:
            self._log.add(f"# {what}: {' '.join(map(_quote, argv))}\n")
        except OSError as error:
            raise TestbedError(f"cannot write {self._path}: {error.strerror}") from error

    def hand_over(self, reader: Callable[[bytes], None]) -> None:
        """Give the console to a person. `reader` gets all that it shows, and `press` types."""
        self._log.reader = reader

    def press(self, keys: bytes) -> None:
        """Type anything, at any time."""
        self._require_open()
        with suppress(ConnectionError):
            self._connection.sendall(keys)

    def nudge(self) -> None:
        """Type an empty line. If all that comes of it is a new prompt, the log leaves that out."""
        if self._log.reader:
            return  # it would enter what a person has half typed
        self._nudged_at = self._log.size
        self.type("")

    def save(self) -> str:
        """The text, with the start of a request that the guest has yet to finish."""
        return self.text + self._log.held

    def resume(self, text: str) -> None:
        """Go on from the end of what an earlier console saved."""
        self._log.write(text.encode().decode(_ANY_BYTES))
        self._log.flush()
        self.at_prompt = bool(_PROMPT.match(text))

    def close(self) -> None:
        """Close the log. The connection may go on to serve another machine."""
        self._is_closed = True
        self._log.close()

    def _require_open(self) -> None:
        if self._is_closed:
            raise EndedError

    def _forget_nudge(self) -> None:
        before, self._nudged_at = self._nudged_at, None
        if before is not None and self._log.size - before == len("\ncapio# "):
            self._log.cut(before)

    def _read(self) -> None:
        try:
            while True:
                stale = [_STALE] * (len(self._spawn.before or "") > _CHUNK)
                found = self._spawn.expect_list([_PROMPT, _PANIC, *stale], timeout=0)
                if found == 0:
                    self.at_prompt = True
                    self._forget_nudge()
                elif found == 1 and isinstance(self._spawn.match, re.Match):
                    self.panic = self._spawn.match[1]
        except pexpect.TIMEOUT:
            pass
        except (pexpect.EOF, ConnectionError):
            self.ended = True
            self._reactor.on_readable(self._connection, None)
        except OSError as error:
            raise TestbedError(f"cannot write {self._path}: {error.strerror}") from error
