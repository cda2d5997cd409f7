# SPDX-License-Identifier: BSD-2-Clause
"""Runs the commands that the manual shows."""

import argparse
import os
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from capio.errors import InputError
from capio.text import PlainConsole

from .blocks import blocks
from .reader import ROOT, run_pages
from .shell import Limit

_PAGES = (
    *("README.md", "docs/*/*.md", "devices/*/*.md", "examples/*/*.md", "cheribuild-config/*.md"),
    "host-harness/capio/teaching/lab/*.md",
)


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("python -m ci.manual", description=__doc__)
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
