# SPDX-License-Identifier: BSD-2-Clause
"""results.json, as it is written and read. docs/guide/running.md describes each key.

A key that was added to format 1 has a default, so that older files open.
"""

from typing import Annotated, Any

from msgspec import Meta, Struct

from capio.report.shards import Shard
from capio.results import Cause, ControlConfig, Outcome

FORMAT = 1


class Accepted(Struct, frozen=True):
    """One hazard of an [[accept]] table, and the registers in which the manifest grants it."""

    hazard: str
    registers: tuple[str, ...]
    reason: str


class Named(Struct, frozen=True):
    """A manifest, or a user's driver."""

    name: str
    path: str = ""
    device: str = ""
    digest: str = ""


class Policy(Named, frozen=True):
    """A manifest, with what it accepts."""

    accepted: tuple[Accepted, ...] = ()
    caveats: tuple[str, ...] = ()
    """Sentences on what its device's pack leaves untested."""


class Entry(Struct, frozen=True, kw_only=True):
    """One of `scenarios`."""

    name: str
    folder: str | None = None
    manifest: Named | None = None
    outcome: Outcome
    passed: bool = False
    """For other programs. Here the outcome decides."""
    reason: str = ""
    causes: tuple[Cause, ...] = ()
    protects: str = ""
    plain_store: bool = False
    failure: str = ""
    """How the testbed failed after the outcome was reached."""
    traced: bool | None = None
    """Whether its guest was to leave a trace. None if the results do not say."""
    events: int | None = None
    """How many the trace had when it was judged."""
    replay: tuple[str, ...] = ()
    """Arguments of `capio` that run it again, but for the manifest."""
    seconds: Annotated[float, Meta(ge=0)] = 0
    boot_seconds: float | None = None
    origin: str | None = None
    control: ControlConfig | None = None
    evidence: Any = None


class Emulator(Struct, frozen=True):
    path: str = ""
    log: str = ""
    unavailable: tuple[str, ...] = ()


class Document(Struct, frozen=True, kw_only=True):
    """All of the file but its `verdict`, which is worked out afresh whenever it is read."""

    format: int = FORMAT
    finished: str | None = None
    audit: bool = False
    """Whether these are an audit's results, which audit.json has in full."""
    versions: dict[str, str] = {}
    build: str = ""
    emulator: Emulator = Emulator()
    cpus: int = 1
    manifest: Named | None = None
    manifests: tuple[Policy, ...] = ()
    """Of all that was selected, in every shard."""
    driver: Named | None = None
    """That of --driver."""
    abi: str = "hybrid"
    """That of --abi."""
    shard: Shard | None = None
    selected: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    """Of a stress or a soak, which all its shards share."""
    scenarios: list[Entry]
