# SPDX-License-Identifier: BSD-2-Clause
"""What is timed, how much of it, and the figures that come of the samples."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum

from msgspec import Struct

from capio.build.executable import Abi
from capio.errors import CapioError, InputError
from capio.evaluation.statistics import METRICS, Distribution, Estimate, Metric
from capio.services import Stack


class WrongReplyError(CapioError):
    """A server answered wrongly, or stopped answering, so its times mean nothing."""

    exit_status = 1


class Server(StrEnum):
    """A guest that is measured."""

    KERNEL = "kernel"
    TWIN = "kernel-again"
    """A second boot of the baseline. What it seems to gain or lose is the noise floor."""
    RAW = "raw"
    LWIP = "lwip"
    RAW_PURECAP = "raw-purecap"
    LWIP_PURECAP = "lwip-purecap"
    PLAIN = "plain"
    """The raw echo on the shipped driver, built on unchecked pointers over whole pages."""

    @classmethod
    def of(cls, stack: str, abi: Abi = "hybrid") -> "Server":
        try:
            return cls(stack if abi == "hybrid" else f"{stack}-{abi}")
        except ValueError:
            raise InputError(f"there is no {abi} server on the {stack} stack") from None

    @property
    def stack(self) -> Stack:
        return Stack.RAW if self is Server.PLAIN else Stack(self.partition("-")[0])

    @property
    def abi(self) -> Abi:
        return "purecap" if self.endswith("-purecap") else "hybrid"


class Settings(Struct, frozen=True, kw_only=True):
    """The size of a run. Packets and operations are for each server and setting, in each round."""

    quick: bool
    rounds: int
    payloads: tuple[int, ...]
    packets_by_delay_us: dict[int, int]
    records: int
    operations: int


FULL = Settings(
    quick=False,
    rounds=20,
    payloads=(1, 16, 64, 256, 1024, 1472),
    packets_by_delay_us={0: 120, 200: 30, 1000: 25, 5000: 20, 10_000: 15},
    records=1000,
    operations=120,
)
QUICK = Settings(
    quick=True,
    rounds=8,
    payloads=(1, 64, 256, 1472),
    packets_by_delay_us={0: 50, 1000: 10, 5000: 8, 10_000: 5},
    records=200,
    operations=40,
)


class Block(Struct):
    """One server's round trips in one setting and round."""

    nanoseconds: list[int]
    lost: int


Rounds = Mapping[Server, Sequence[Block]]
"""The blocks of one setting: for each server, one a round."""

Round = list[dict[Server, Block]]
"""The blocks of one round: for each setting, one a server."""


class Latency(Struct, frozen=True):
    """One server in one setting."""

    samples: int
    lost: int
    microseconds: dict[Metric, Estimate]
    percent_lower: dict[Metric, Estimate] | None
    """Against the kernel, which itself has none."""


def summarise(rounds: Rounds) -> dict[Server, Latency]:
    """Each server's figures."""
    found = {
        server: Distribution([block.nanoseconds for block in blocks])
        for server, blocks in rounds.items()
    }
    return {
        server: Latency(
            samples=sum(len(block.nanoseconds) for block in rounds[server]),
            lost=sum(block.lost for block in rounds[server]),
            microseconds={metric: one.microseconds(metric) for metric in METRICS},
            percent_lower=None
            if server is Server.KERNEL
            else {metric: one.improvement(found[Server.KERNEL], metric) for metric in METRICS},
        )
        for server, one in found.items()
    }


def pool(settings: Iterable[Rounds]) -> Rounds:
    """Several settings as one, round by round."""
    chosen = list(settings)
    return {
        server: [
            Block([n for b in blocks for n in b.nanoseconds], sum(b.lost for b in blocks))
            for blocks in zip(*(rounds[server] for rounds in chosen), strict=True)
        ]
        for server in chosen[0]
    }
