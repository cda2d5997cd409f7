# SPDX-License-Identifier: BSD-2-Clause
"""What the build knows of the kernel's build system."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from capio.build.job import Counter

# Without these the image would record who built it, where and when.
ENVIRONMENT = {
    "KBUILD_BUILD_HOST": "capio",
    "KBUILD_BUILD_TIMESTAMP": "Thu Jan  1 00:00:00 UTC 1970",
    "KBUILD_BUILD_USER": "capio",
    "KBUILD_BUILD_VERSION": "1",
}

_OPTION = re.compile(r"^(?:(CONFIG_\w+)=(.*?)|# (CONFIG_\w+) is not set)\s*$", re.MULTILINE)


def step_counter() -> Counter:
    """Count kbuild's steps. It finds its work as it descends, so there is no total."""
    steps = count(1)
    return lambda line: (next(steps), None) if re.match(r"  [A-Z]{2,}\b", line) else None


def dropped_options(fragment: str, config: str) -> list[str]:
    """Describe each option that the fragment asks for and Kconfig did not grant."""
    actual = _options(config)
    return [
        f"{name} is {actual.get(name, 'n')}, not {wanted}"
        for name, wanted in _options(fragment).items()
        if actual.get(name, "n") != wanted
    ]


def _options(config: str) -> dict[str, str]:
    return {on or off: value if on else "n" for on, value, off in _OPTION.findall(config)}


@contextmanager
def resumable(obj: Path) -> Iterator[None]:
    """Surround a run of make in `obj`, and first clean up after one that did not finish.

    make trusts any target that is newer than its sources, even one that SIGKILL cut short. But
    kbuild writes a target's .cmd file only once the target is whole, so that can vouch for it.
    """
    started = obj / ".started"
    if started.exists():
        since = started.stat().st_mtime_ns
        for path in [path for path in obj.rglob("*") if _suspect(path, obj, since)]:
            path.unlink()
    started.touch()
    yield
    started.unlink()


def _suspect(path: Path, obj: Path, since: int) -> bool:
    if path.is_symlink() or not path.is_file() or path.stat().st_mtime_ns < since:
        return False
    if path.name.startswith("."):
        return path.suffix == ".cmd" and not _whole(path)
    record = path.with_name(f".{path.name}.cmd")
    if record.exists():
        return record.stat().st_mtime_ns < path.stat().st_mtime_ns or not _whole(record)
    # Generated headers with no record are renamed into place. Deleting them would rebuild all.
    return "include" not in path.relative_to(obj).parts


def _whole(record: Path) -> bool:
    """Whether a .cmd file was written to its end: one line, or a list of dependencies too."""
    data = record.read_bytes()
    return data.endswith(b"):\n" if b"\nsource_" in data else b"\n")
