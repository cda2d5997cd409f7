# SPDX-License-Identifier: BSD-2-Clause
"""Runs one block in bash, with or without a terminal."""

import contextlib
import os
import re
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pexpect
from pexpect.popen_spawn import PopenSpawn

from .blocks import Block

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\r\x01\x02]")
_PROMPT = re.compile(r"[#$>:?)\]] \Z")
_INTERRUPTED = (0, 128 + signal.SIGINT)
_TICK = 0.05
_TAIL_LINES = 30


class BlockError(Exception):
    """A block did not do what its page says."""


@dataclass
class Limit:
    """When to give up on a block."""

    seconds: float
    abandoned: threading.Event = field(default_factory=threading.Event)


def split_last(script: str) -> tuple[str, str]:
    """Cut a script before its last command."""
    lines = script.splitlines(keepends=True)
    starts = [n for n, line in enumerate(lines) if line.strip() and line.lstrip()[0] != "#"]
    for start in reversed(starts):
        head = "".join(lines[:start])
        parsed = subprocess.run(["bash", "-n"], input=head, text=True, capture_output=True)
        if not (parsed.returncode or parsed.stderr or head.endswith("\\\n")):
            return head, "".join(lines[start:])
    return "", script


class Shell:
    """One block's bash, in a process group of its own."""

    def __init__(self, block: Block, cwd: Path, env: dict[str, str], state: Path, limit: Limit):
        self._block, self._state, self._limit = block, state, limit
        self._deadline = time.monotonic() + limit.seconds
        self._output = ""
        self._closed = False
        head, last = split_last(block.text)
        # The first trap hands the folder and the exported variables on to the next block.
        script = (
            "readonly _manual_state=$1; shift\n"
            "trap 'env -0 >\"$_manual_state/env\"' EXIT\n"
            "trap 'exit' INT\n"
            f'{head}: >"$_manual_state/last"\n{last}'
        )
        # A job in the background, as CI's may be, inherits SIGINT as ignored.
        arguments = ["--default-signal=INT", "bash", "-eo", "pipefail", "-c", script]
        arguments += ["bash", str(state)]
        self._child: pexpect.spawn[str] | PopenSpawn[str]
        if "type" in block.texts:
            self._child = pexpect.spawn(
                "env",
                arguments,
                cwd=cwd,
                env=env | {"TERM": "xterm"},
                encoding="utf-8",
                codec_errors="replace",
                dimensions=(200, 100),
            )
        else:
            self._child = PopenSpawn(
                ["setsid", "env", *arguments],
                cwd=cwd,
                env=env,
                encoding="utf-8",
                codec_errors="replace",
            )
            self._child.sendeof()

    def type(self, lines: Sequence[str]) -> None:
        """Type each line at a prompt of its own. `^D` is that key."""
        for line in lines:
            start = len(self._output)
            while self._read() or not _PROMPT.search(_ESCAPES.sub("", self._output[start:])):
                if self._status() is not None:
                    raise self._error(f"it ended before {line!r} could be typed")
            if re.fullmatch(r"\^[A-Z]", line):
                self._child.send(chr(ord(line[1]) - ord("@")))
            else:
                self._child.send(line + "\r")

    def wait_for(self, text: str) -> None:
        while text not in _ESCAPES.sub("", self._output):
            ended = self._status() is not None
            if not self._read() and ended:
                raise self._error(f"it ended without printing {text!r}")

    def interrupt(self) -> None:
        """End it as Ctrl-C would."""
        self._deadline = time.monotonic() + self._limit.seconds
        if self._status() is None:
            self._signal(signal.SIGINT)
            self.finish(_INTERRUPTED)
        else:
            self.finish([self._block.status])

    def finish(self, expected: Sequence[int]) -> None:
        while (status := self._status()) is None:
            self._read()
        while self._read():
            pass
        if not (self._state / "last").exists():
            raise self._error(f"it ended with status {status} before its last command")
        if status not in expected:
            raise self._error(f"its status is {status}, not {expected[0]}")

    def environment(self) -> dict[str, str] | None:
        """What it had exported by its end, unless it replaced our trap."""
        if not (path := self._state / "env").exists():
            return None
        entries = os.fsdecode(path.read_bytes()).split("\0")
        return dict(entry.split("=", 1) for entry in entries if entry)

    def close(self) -> None:
        """End whatever it has left running."""
        # Only once, since an empty group's number may pass to another.
        while not self._closed:
            self._closed = self._status() is not None
            self._signal(signal.SIGKILL)
            time.sleep(_TICK)

    def _signal(self, number: int) -> None:
        assert self._child.pid
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._child.pid, number)

    def _status(self) -> int | None:
        if isinstance(self._child, PopenSpawn):
            status = self._child.proc.poll()
            return status if status is None or status >= 0 else 128 - status
        if self._child.isalive():
            return None
        killer = self._child.signalstatus
        return 128 + killer if killer else self._child.exitstatus

    def _read(self) -> bool:
        """Whether more output came within a tick."""
        if self._limit.abandoned.is_set():
            raise self._error("the run was interrupted")
        if time.monotonic() > self._deadline:
            raise self._error(f"it had not got there after {self._limit.seconds:g} s")
        time.sleep(_TICK)
        before = len(self._output)
        with contextlib.suppress(pexpect.TIMEOUT, pexpect.EOF):
            self._output += self._child.read_nonblocking(1 << 20, _TICK)
        return len(self._output) > before

    def _error(self, what: str) -> BlockError:
        tail = _ESCAPES.sub("", self._output).splitlines()[-_TAIL_LINES:]
        script = [f"$ {line}" for line in self._block.text.splitlines()]
        return BlockError("\n    ".join([f"{self._block.where}: {what}", *script, *tail]))
