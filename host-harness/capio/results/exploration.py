# SPDX-License-Identifier: BSD-2-Clause
"""What an exploration found and covered: the `evidence` of its scenario."""

from enum import StrEnum

from msgspec import Struct


class Kind(StrEnum):
    """What a hostile driver made happen."""

    DMA = "dma"
    DISK = "disk"
    CANARY = "canary"
    RESET = "reset"
    INTERRUPT = "interrupt"
    REGISTER = "register"
    QUEUE = "queue"
    STORM = "storm"
    PANIC = "panic"
    ABORT = "abort"
    HANG = "hang"


class Grant(Struct, frozen=True):
    """A register or field that an exploit uses."""

    slice: str
    register: str
    line: int
    """In the manifest."""
    to_blame: bool
    """Whether it is one that the advice is about."""


class Finding(Struct, frozen=True, kw_only=True):
    """An exploit that has worked in a freshly booted guest."""

    kind: Kind
    effect: str
    grants: tuple[Grant, ...]
    steps: tuple[str, ...]
    """In words."""
    advice: tuple[str, ...]
    folder: str
    """Within its scenario's. It has the C file, the test, and the logs of that guest."""
    after_sequences: int
    after_seconds: float


class Exploration(Struct, frozen=True, kw_only=True):
    """That of one role."""

    role: str
    seed: int
    sequences: int
    seconds: float
    """Of the search, without setting up and confirming."""
    jobs: int
    accesses: int
    """Loads and stores that reached the device's registers."""
    blocks: int
    """Basic blocks of the device's model that ran."""
    corpus: int
    last_news: int
    """The number of the last sequence that covered something new."""
    writable: int
    """Registers and fields."""
    watched: int
    """Registers."""
    findings: tuple[Finding, ...] = ()
    unconfirmed: tuple[str, ...] = ()
    """Effects that a freshly booted guest did not repeat."""
    gaps: tuple[str, ...] = ()
    """What could not be tried or seen."""
