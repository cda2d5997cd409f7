# SPDX-License-Identifier: BSD-2-Clause
"""evaluation.json. It holds no path and no name of the machine, so that it can be published."""

from pathlib import Path

import msgspec
from msgspec import Struct

from capio.errors import InputError
from capio.evaluation import compare
from capio.evaluation.counts import Counts
from capio.evaluation.host import Host
from capio.evaluation.model import Latency, Server, Settings
from capio.evaluation.safety import Safety
from capio.evaluation.targets import Target

FORMAT = 1
FILE = "evaluation.json"


class EchoCase(Struct, frozen=True):
    delay_us: int
    payload: int
    servers: dict[Server, Latency]


class MemcachedCase(Struct, frozen=True):
    transport: str
    workload: str
    servers: dict[Server, Latency]


class Result(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    command: str
    date: str
    machine: Host
    busy_cores: float | None
    """The most that other programs used at the start of any timed part."""
    versions: dict[str, str]
    baseline_settings: dict[str, str]
    settings: Settings
    skipped: dict[str, str]
    """The reason for each part that was wanted and could not run."""
    targets: list[Target]
    counts: dict[str, Counts]
    """By stack and payload, such as "raw/64"."""
    safety: Safety | None
    echo: list[EchoCase]
    memcached: list[MemcachedCase]

    @property
    def lost(self) -> int:
        cases: list[EchoCase | MemcachedCase] = [*self.echo, *self.memcached]
        return sum(latency.lost for case in cases for latency in case.servers.values())


class _Versioned(Struct):
    format: int


class _Counted(Struct):
    counts: dict[str, Counts]


def locate(path: Path) -> Path:
    """The file that a user means by a file or by its folder."""
    return path / FILE if path.is_dir() else path


def read_counts(path: Path) -> dict[str, Counts]:
    """The counts of an earlier run. Raises InputError unless they can serve as a baseline."""
    try:
        data = path.read_bytes()
        if (found := msgspec.json.decode(data, type=_Versioned).format) != FORMAT:
            raise InputError(f"{path} has format {found}, and this capio reads format {FORMAT}")
        counts = msgspec.json.decode(data, type=_Counted).counts
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path} is not a result of `capio eval`: {error}") from error
    if problems := compare.regressions(counts, counts):
        raise InputError(f"cannot compare with {path}: {problems[0]}")
    return counts
