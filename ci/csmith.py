# SPDX-License-Identifier: BSD-2-Clause
"""Compares the pure-capability compiler with the stock one, on Csmith's random programs.

A program prints a checksum of its variables. The stock clang compiles it for the host, at -O0 and
with AArch64's unsigned char, and ours for the guest. One that does not end promptly is left out.
"""

import argparse
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from capio import build, machine
from capio.build import toolchain
from capio.build.job import CPUS
from capio.build.morello_cc import STOCK_CLANG
from capio.testing.batch import Batch, compile_all
from capio.text import PlainConsole

FLAGS = ("-w", "-I/usr/include/csmith")
LEVELS = ("O0", "O2")

_SEEDS_A_GUEST = 100
_ENDLESS = "// endless\n"
# By its CPU time, so that a busy host leaves out the same programs.
_WATCHDOG = """
#include <sys/time.h>
__attribute__((constructor)) static void limit_cpu_time(void)
{
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 20000 }, 0);
}
"""


def generate(corpus: Path, seed: int) -> Path | None:
    """A program whose first line is a comment with its output, or None if it does not end."""
    if not (path := corpus / f"{seed}.c").exists():
        with tempfile.TemporaryDirectory(dir=corpus) as scratch:  # csmith writes platform.info
            draft = Path(scratch, "draft")
            draft.write_text(_with_reference(seed, Path(scratch)))
            draft.replace(path)
    return None if _first_line(path) == _ENDLESS else path


def _with_reference(seed: int, folder: Path) -> str:
    run = partial(subprocess.run, cwd=folder, stdout=subprocess.PIPE, text=True)
    source: str = run(["csmith", "--seed", str(seed)], check=True).stdout
    stock = [STOCK_CLANG, "-O0", "-funsigned-char", "-fuse-ld=lld", *FLAGS, "-xc", "-"]
    run(stock, input=source + _WATCHDOG, check=True)
    done = run(["./a.out"])
    if done.returncode == -signal.SIGVTALRM:
        return _ENDLESS
    if done.returncode or not re.fullmatch(r"checksum = [0-9A-F]+\n", done.stdout):
        sys.exit(f"seed {seed} fails with the stock compiler: status {done.returncode}")
    return f"// {done.stdout}{source}"


def _first_line(path: Path) -> str:
    with path.open() as file:
        return file.readline()


def programs(corpus: Path, seeds: Sequence[int]) -> list[Path]:
    """Those of these seeds that end. `corpus` keeps them for the next time."""
    corpus.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(CPUS) as pool:
        return list(filter(None, pool.map(partial(generate, corpus.absolute()), seeds)))


def differences(
    artifacts: build.Artifacts, compiler: Path, sources: Sequence[Path], levels: Sequence[str]
) -> Iterator[str]:
    """A message for each program and level that does not give the reference's checksum."""
    folder = Path(tempfile.mkdtemp(prefix="capio-csmith-"))
    cases = {folder / f"{one.stem}-{level}": (one, level) for one in sources for level in levels}
    try:
        errors = compile_all(
            {path: [compiler, f"-{level}", *FLAGS, one] for path, (one, level) in cases.items()}
        )
        with Batch(artifacts, folder, [path for path in cases if path not in errors]) as batch:
            for path, (source, level) in cases.items():
                if not (problem := errors.get(path)):
                    finished, wanted = batch.run(path), _first_line(source).removeprefix("// ")
                    if (finished.result.status, finished.result.stdout) == (0, wanted):
                        continue
                    problem = f"expected {wanted.strip()}, but {finished}"
                yield f"{source} at -{level}: {problem}"
    finally:
        shutil.rmtree(folder)


def main(write: Callable[[Path, Sequence[int]], list[Path]], description: str | None) -> int:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("last", type=int, help="the last seed")
    parser.add_argument("--level", action="append", choices=("O0", "O1", "O2", "Os"))
    parser.add_argument(
        "--corpus", type=Path, default=Path("build/csmith"), help="keeps the programs"
    )
    options, terminal = parser.parse_args(), PlainConsole()
    with build.display() as progress:
        artifacts = build.ensure(qemu=machine.from_environment(), progress=progress)
        compiler = toolchain.ensure(progress).compiler
    seeds, compared, wrong = range(options.first, options.last + 1), 0, 0
    for start in range(0, len(seeds), _SEEDS_A_GUEST):
        sources = write(options.corpus, some := seeds[start : start + _SEEDS_A_GUEST])
        for message in differences(artifacts, compiler, sources, options.level or LEVELS):
            terminal.say(message, "red")
            wrong += 1
        compared += len(sources)
        terminal.say(f"Seeds {seeds[0]} to {some[-1]}: {compared} programs, {wrong} differences")
    if not compared:
        parser.error("these seeds give no program that ends")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(programs, __doc__))
