# SPDX-License-Identifier: BSD-2-Clause
"""Splits a suite over runners that never talk to each other."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from capio.errors import InputError


@dataclass(frozen=True)
class Shard:
    """Share number `index` of `count`, from 1."""

    index: int
    count: int

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read "2/4"."""
        match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise InputError(f"--shard takes I/N with I from 1 to N, such as 2/4, not {text!r}")
        return cls(int(match[1]), int(match[2]))

    def take(self, costs: Mapping[str, int]) -> set[str]:
        """This shard's share of the names.

        Longest first, each goes to the shard with least work. One that will be skipped costs 0, so
        no shard is left with only those.
        """
        if self.count > (real := sum(map(bool, costs.values()))):
            raise InputError(f"{self.count} shards are too many: scenarios that apply: {real}")
        loads, ours = [0] * self.count, set()
        for name in sorted(costs, key=lambda name: (-costs[name], name)):
            lightest = loads.index(min(loads))
            loads[lightest] += costs[name]
            if lightest == self.index - 1:
                ours.add(name)
        return ours
