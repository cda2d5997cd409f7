# SPDX-License-Identifier: BSD-2-Clause
"""evaluation.json. It holds no path and no name of the machine, so that it can be published."""

from pathlib import Path

from msgspec import Struct

from capio import documents
from capio.errors import InputError
from capio.evaluation import compare
from capio.evaluation.counts import Counts
from capio.evaluation.host import Host
from capio.evaluation.model import Server, Settings
from capio.evaluation.safety import Safety
from capio.evaluation.statistics import Latency
from capio.evaluation.subject import Named, NamedDriver, Subject
from capio.evaluation.targets import Target
from capio.manifest import DEFAULT

FORMAT = 1
FILE = "evaluation.json"
_WHAT = "a result of `capio eval`"


class EchoCase(Struct, frozen=True):
    delay_us: int
    payload: int
    servers: dict[Server, Latency]


class MemcachedCase(Struct, frozen=True):
    transport: str
    workload: str
    servers: dict[Server, Latency]


class Agreement(Struct, frozen=True):
    """How a run's timed figures stand to those of the run that `--compare` named."""

    targets: list[Target]
    """That run's timed targets."""
    figures: int
    """How many improvements over the kernel both have: of a server, in a setting, by a metric."""
    overlapping: int
    """For how many of them the two intervals overlap."""
    boots_each_round: bool
    """As in that run's settings."""


class Evaluation(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    command: str
    date: str
    machine: Host
    busy_cores: float | None
    """The most that other programs used at the start of any timed part."""
    busy_cores_by_round: list[float] = []
    versions: dict[str, str]
    baseline_settings: dict[str, str]
    settings: Settings
    manifest: Named = Named(DEFAULT)
    driver: NamedDriver | None = None
    """None for the shipped one."""
    skipped: dict[str, str]
    """The reason for each part that was wanted and could not run."""
    targets: list[Target]
    counts: dict[str, Counts]
    """By server and request, such as "raw/64" or "lwip-purecap/get-tcp-16"."""
    safety: Safety | None
    echo: list[EchoCase]
    memcached: list[MemcachedCase]
    agreement: Agreement | None = None

    @property
    def lost(self) -> int:
        cases: list[EchoCase | MemcachedCase] = [*self.echo, *self.memcached]
        return sum(latency.lost for case in cases for latency in case.servers.values())


class Baseline(Struct, frozen=True):
    """What `--compare` needs of an earlier result."""

    counts: dict[str, Counts]
    versions: dict[str, str] = {}
    manifest: Named = Named(DEFAULT)
    driver: NamedDriver | None = None
    settings: Settings | None = None
    targets: list[Target] = []
    echo: list[EchoCase] = []
    memcached: list[MemcachedCase] = []

    def other_subject(self, subject: Subject) -> str | None:
        """What it measured, if that is not an earlier or the same version of `subject`."""
        old, new = (
            f"{driver or 'the shipped driver'} under {manifest.name}"
            for driver, manifest in (
                (self.driver, self.manifest),
                (subject.named_driver, subject.named_manifest),
            )
        )
        return f"it is of {old}, and this run is of {new}" if old != new else None

    def edited(self, subject: Subject) -> list[str]:
        """The names of the driver and the manifest, if they have changed since."""
        pairs = (self.driver, subject.named_driver), (self.manifest, subject.named_manifest)
        return [old.name for old, new in pairs if old and old.digest and old != new]


def locate(path: Path) -> Path:
    """The file that a user means by a file or by its folder."""
    return path / FILE if path.is_dir() else path


def read(path: Path) -> Evaluation:
    """The result in an evaluation.json, or InputError."""
    return documents.read(path, Evaluation, FORMAT, _WHAT)


def read_baseline(path: Path) -> Baseline:
    """An earlier run. Raises InputError unless its counts can serve as a baseline."""
    baseline = documents.read(path, Baseline, FORMAT, _WHAT)
    if problems := compare.regressions(baseline.counts, baseline.counts):
        raise InputError(f"cannot compare with {path}: {problems[0]}")
    return baseline
