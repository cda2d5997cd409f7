# SPDX-License-Identifier: BSD-2-Clause
"""What is measured, how much of it, and the samples."""

from collections.abc import Mapping, Sequence
from enum import StrEnum

from msgspec import Struct

from capio.build.executable import Abi
from capio.errors import CapioError, InputError
from capio.evaluation.requests import PAYLOADS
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


BASELINES = (Server.KERNEL, Server.TWIN)


class Settings(Struct, frozen=True, kw_only=True):
    """The size of a run. Packets and operations are for each server and setting, in each round."""

    quick: bool
    rounds: int
    boots_each_round: bool = False
    """False only in a result of the first release, whose rounds shared their guests."""
    turns: int = 1
    """Into how many a round's packets and operations are divided."""
    payloads: tuple[int, ...]
    packets_by_delay_us: dict[int, int]
    records: int
    operations: int


FULL = Settings(
    quick=False,
    rounds=16,
    boots_each_round=True,
    turns=3,
    payloads=PAYLOADS,
    packets_by_delay_us={0: 240, 200: 30, 1000: 24, 5000: 18, 10_000: 18},
    records=1000,
    operations=240,
)
QUICK = Settings(
    quick=True,
    rounds=4,
    boots_each_round=True,
    payloads=(1, 64, 256, 1472),
    packets_by_delay_us={0: 60, 1000: 10, 5000: 6, 10_000: 4},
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
