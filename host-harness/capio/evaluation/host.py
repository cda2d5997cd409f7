# SPDX-License-Identifier: BSD-2-Clause
"""The machine that a run was made on, with nothing in it that names the machine."""

import os
import platform
import re
import time
from pathlib import Path

from msgspec import Struct

_WATCH_SECONDS = 0.5
_IDLE_COLUMNS = (3, 4)  # idle and iowait
_COLUMNS = 8  # the rest count guests, which the first two hold already


class Host(Struct, frozen=True):
    cpu: str
    cores: int
    system: str


def describe() -> Host:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    try:
        system = platform.freedesktop_os_release()["PRETTY_NAME"]
    except OSError:
        system = platform.system()
    return Host(model[1] if model else platform.machine(), len(os.sched_getaffinity(0)), system)


def busy_cores() -> float:
    """How many of our cores other programs keep busy at this moment."""
    before = _busy_ticks()
    time.sleep(_WATCH_SECONDS)
    return round((_busy_ticks() - before) / os.sysconf("SC_CLK_TCK") / _WATCH_SECONDS, 1)


def _busy_ticks() -> int:
    ours = {f"cpu{number}" for number in os.sched_getaffinity(0)}
    rows = (line.split() for line in Path("/proc/stat").read_text().splitlines())
    return sum(
        int(ticks)
        for name, *columns in rows
        if name in ours
        for column, ticks in enumerate(columns[:_COLUMNS])
        if column not in _IDLE_COLUMNS
    )
