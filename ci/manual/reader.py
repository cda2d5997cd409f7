# SPDX-License-Identifier: BSD-2-Clause
"""Goes through pages, block by block."""

import contextlib
import os
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from capio.text import PlainConsole

from .blocks import Block
from .shell import BlockError, Limit, Shell

ROOT = Path(__file__).resolve().parents[2]

_CI_TARGET = re.compile(r"^[^#\n]*(\bmake\b[^#\n]*\s(test|manual)\b|\.ci/run\b)", re.MULTILINE)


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
