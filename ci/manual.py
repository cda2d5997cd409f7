# SPDX-License-Identifier: BSD-2-Clause
"""Runs every `sh` block of the manual, as a reader would. docs/building.md has the markers."""

import argparse
import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pexpect
from markdown_it import MarkdownIt
from pexpect.popen_spawn import PopenSpawn

from capio.errors import InputError
from capio.text import PlainConsole

ROOT = Path(__file__).resolve().parent.parent

_PAGES = ("README.md", "docs/*.md", "cheribuild-config/*.md")
_MARKER = re.compile(
    r"exit (?P<exit>\d+)|(?P<checkout>in checkout)|needs (?P<needs>\w+)"
    r"|(?P<key>file|type|until|background|step): (?P<text>.+)"
)
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\r\x01\x02]")
_PROMPT = re.compile(r"[#$>:?)\]] \Z")
_CI_TARGET = re.compile(r"^[^#\n]*(\bmake\b[^#\n]*\s(test|manual)\b|\.ci/run\b)", re.MULTILINE)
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


@dataclass
class Block:
    """A fenced block, and what the comments above it ask for."""

    where: str
    text: str
    status: int = 0
    in_checkout: bool = False
    needs: list[str] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)
    """Of the markers that have a colon."""

    def mark(self, comment: str) -> None:
        marker = _MARKER.fullmatch(comment)
        if marker is None:
            raise InputError(f"{self.where}: <!-- {comment} --> is not a marker")
        if marker["exit"]:
            self.status = int(marker["exit"])
        elif marker["checkout"]:
            self.in_checkout = True
        elif marker["needs"]:
            self.needs.append(marker["needs"])
        else:
            self.texts[marker["key"]] = marker["text"]


def blocks(page: Path) -> Iterator[Block]:
    """Those that are to be run, or written to a file."""
    try:
        tokens = MarkdownIt().parse(page.read_text())
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot read {page}: {error}") from error
    comments: list[str] = []
    for token in tokens:
        if token.type == "html_block":
            comments += re.findall(r"<!--\s*(.*?)\s*-->", token.content, re.DOTALL)
            continue
        if token.type == "fence" and token.map:
            block = Block(f"{os.path.relpath(page)}:{token.map[0] + 1}", token.content)
            for comment in comments:
                block.mark(comment)
            language = token.info.strip()
            if language == "sh" or "file" in block.texts:
                yield block
            elif comments or language in ("bash", "shell"):
                raise InputError(f"{block.where}: only a block in `sh` is run")
        elif stray := next(filter(_MARKER.fullmatch, comments), None):
            raise InputError(f"{page}: <!-- {stray} --> has no block below it")
        comments = []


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


class Reader:
    """Goes through one page, in an empty folder. `cd` and `export` last from block to block."""

    def __init__(self, stack: contextlib.ExitStack, limit: Limit) -> None:
        self._stack, self._limit = stack, limit
        self._scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="manual-")))
        self._folder = self._scratch / "page"
        self._folder.mkdir()
        tools = [str(ROOT / "build/bin"), str(Path(sys.executable).parent)]
        self._env = os.environ | {"PATH": os.pathsep.join([*tools, os.environ["PATH"]])}
        # With CI's --junitxml in there, a page's pytest would replace the report of `make test`.
        self._env.pop("PYTEST_ADDOPTS", None)
        self._background: list[Shell] = []

    def follow(self, block: Block) -> None:
        if name := block.texts.get("file"):
            self._write(block, self._folder / name)
            return
        if _CI_TARGET.search(block.text):
            raise BlockError(f"{block.where}: it would start CI again; mark it with `step: NAME`")
        state = Path(tempfile.mkdtemp(dir=self._scratch))
        cwd = ROOT if block.in_checkout else self._folder
        shell = Shell(block, cwd, self._env, state, self._limit)
        self._stack.callback(shell.close)
        if typed := block.texts.get("type"):
            shell.type([line.strip() for line in typed.split("|")])
        if text := block.texts.get("background"):
            shell.wait_for(text)
            self._background.append(shell)
            return
        if text := block.texts.get("until"):
            shell.wait_for(text)
            shell.interrupt()
        else:
            shell.finish([block.status])
            if not block.in_checkout and (env := shell.environment()):
                self._env, self._folder = env, Path(env["PWD"])
        shell.close()

    def finish(self) -> None:
        for shell in reversed(self._background):
            shell.interrupt()

    def _write(self, block: Block, path: Path) -> None:
        if not path.resolve().is_relative_to(self._scratch.resolve() / "page"):
            raise BlockError(f"{block.where}: {path} is outside the page's folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(block.text)


def run_page(page: Sequence[Block], limit: Limit, console: PlainConsole) -> Iterator[str]:
    """Yield what became of each block. Those after a failure may depend on it, and are not run."""
    with contextlib.ExitStack() as stack:
        reader = Reader(stack, limit)
        try:
            for block in page:
                if step := block.texts.get("step"):
                    console.say(f"left    {block.where} to CI's step `{step}`", "yellow")
                    yield "left to CI"
                    continue
                if unset := [name for name in block.needs if not os.environ.get(name)]:
                    console.say(f"skipped {block.where}: needs {', '.join(unset)}", "yellow")
                    yield "skipped"
                    continue
                started = time.monotonic()
                reader.follow(block)
                if "file" not in block.texts:
                    console.say(f"ok      {block.where} in {time.monotonic() - started:.1f} s")
                    yield "ok"
            reader.finish()
        except BlockError as error:
            console.say(f"FAILED  {error}", "red")
            yield "failed"


def run_pages(
    pages: Sequence[Sequence[Block]], limit: Limit, jobs: int, console: PlainConsole
) -> Counter[str]:
    """Side by side. An interruption ends every block that is running."""
    pool = ThreadPoolExecutor(jobs)
    try:
        ends = pool.map(lambda page: list(run_page(page, limit, console)), pages)
        return Counter(end for page in ends for end in page)
    finally:
        limit.abandoned.set()
        pool.shutdown(cancel_futures=True)


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, metavar="PAGE", help="default: all")
    parser.add_argument("--check", action="store_true", help="only check the markers")
    parser.add_argument("--timeout", type=float, default=1800, metavar="SECONDS", help="a block")
    cores = len(os.sched_getaffinity(0))
    parser.add_argument("--jobs", type=int, default=cores, metavar="N", help="pages at a time")
    options = parser.parse_args(argv)
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    paths = options.pages or [path for glob in _PAGES for path in sorted(ROOT.glob(glob))]
    try:
        pages = [list(blocks(path)) for path in paths]
    except InputError as error:
        PlainConsole(stderr=True).say(str(error), "red")
        return error.exit_status
    if options.check:
        return 0

    console, started = PlainConsole(), time.monotonic()
    counts = run_pages(pages, Limit(options.timeout), options.jobs, console)
    tally = ", ".join(f"{counts[end]} {end}" for end in ("ok", "skipped", "failed", "left to CI"))
    console.say(f"{tally} in {time.monotonic() - started:.0f} s")
    return int(counts["failed"] > 0)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
