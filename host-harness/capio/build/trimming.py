# SPDX-License-Identifier: BSD-2-Clause
"""Keeps the builds in the cache within their share of its limit."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from capio import memo, paths
from capio.build.cache import Component

_IRREPLACEABLE = "bundle"
_KEPT_ANSWERS = 2000
_OUR_ANSWERS = "[0-9a-f]" * 20 + "*"


class _Candidate(NamedTuple):
    rank: int
    """Older products go first, then work trees, and last of all the newest products."""
    last_use: int
    """Zero for a work tree. The smallest goes first, as the quickest to make again."""
    path: Path
    discard: Callable[[], bool]


def trim(cache: Path) -> None:
    """Nothing goes that is in use, or that could not be made again."""
    candidates = list(_candidates(cache))
    sizes = _sizes([one.path for one in candidates])
    excess = sum(sizes.values()) - paths.cache_room().builds
    for one in sorted(candidates, key=lambda one: (*one[:2], sizes.get(one.path, 0))):
        if excess > 0 and sizes.get(one.path) and one.discard():
            excess -= sizes[one.path]
    with suppress(OSError):
        answers = (cache / memo.FOLDER).glob(_OUR_ANSWERS)
        for path in sorted(answers, key=lambda path: -path.stat().st_mtime_ns)[_KEPT_ANSWERS:]:
            path.unlink()


def _candidates(cache: Path) -> Iterator[_Candidate]:
    for lock in cache.glob("*/lock"):
        component = Component(cache, lock.parent.name)
        with suppress(FileNotFoundError):  # another process is trimming too
            if (
                component.name == _IRREPLACEABLE
                or lock.stat().st_size
                or not component.log.exists()
            ):
                continue
            yield _Candidate(1, 0, component.work, component.clean)
            for age, path in enumerate(reversed(component.by_last_use())):
                discard = partial(component.evict, path)
                yield _Candidate(0 if age else 2, path.stat().st_mtime_ns, path, discard)


def _sizes(folders: list[Path]) -> dict[Path, int]:
    """du takes a third of Python's time. A folder that goes meanwhile is left out."""
    names = b"".join(os.fsencode(folder) + b"\0" for folder in folders)
    command = ["du", "--summarize", "--null", "--block-size=1", "--files0-from=-"]
    listed = subprocess.run(command, input=names, capture_output=True).stdout
    rows = (row.partition(b"\t") for row in listed.split(b"\0") if row)
    return {Path(os.fsdecode(name)): int(size) for size, _, name in rows}
