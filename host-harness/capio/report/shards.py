# SPDX-License-Identifier: BSD-2-Clause
"""Splits a suite over runners that never talk to each other."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Self

from capio.errors import InputError
from capio.scenarios import Scenario

# Roughly, in plain attacks. Measured times would differ between runners, and so would the split.
_COSTS = {"attack/sweep": 20, "echo/raw": 6, "echo/*": 4, "nvme/*": 3, "iommu/*": 2, "owners/*": 2}


def cost(scenario: Scenario) -> int:
    """How long it takes, as a multiple of the shortest."""
    return next((n for pattern, n in _COSTS.items() if fnmatchcase(scenario.name, pattern)), 1)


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

    def take(
        self, chosen: Sequence[Scenario], applies: Callable[[Scenario], bool] = lambda _: True
    ) -> list[Scenario]:
        """This shard's scenarios, in the order given.

        Longest first, each goes to the shard with least work. One that does not apply, and so
        will be skipped, is no work: thus no shard is left with only those.
        """
        costs = {scenario.name: cost(scenario) * applies(scenario) for scenario in chosen}
        if self.count > (real := sum(map(bool, costs.values()))):
            raise InputError(f"{self.count} shards are too many: scenarios that apply: {real}")
        loads, ours = [0] * self.count, set()
        for name in sorted(costs, key=lambda name: (-costs[name], name)):
            lightest = loads.index(min(loads))
            loads[lightest] += costs[name]
            if lightest == self.index - 1:
                ours.add(name)
        return [scenario for scenario in chosen if scenario.name in ours]
