# SPDX-License-Identifier: BSD-2-Clause
"""What a command is to run."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from capio.build.driver import Driver
from capio.build.executable import Abi
from capio.manifest import Manifest
from capio.report.shards import Shard
from capio.results import ControlConfig
from capio.scenarios import Scenario, skip_reason


@dataclass(frozen=True)
class Task:
    """One scenario under one manifest."""

    scenario: Scenario
    manifest: Manifest
    control: ControlConfig | None = None
    """Given if the scenario is an attack that must succeed here."""
    replay: Sequence[str] = ()
    """Arguments of `capio` that run it again, in place of the scenario's own."""
    given: Manifest | None = None
    """The --manifest that those arguments need, if any."""

    @property
    def guest(self) -> tuple[object, ...]:
        """Tasks that agree in this can mostly share a checkpoint."""
        off = self.control.defences_off if self.control else ()
        return bool(off), self.manifest.name, self.manifest.text, tuple(off)

    @property
    def cost(self) -> int:
        """One that will be skipped is no work."""
        return 0 if skip_reason(self.scenario, self.manifest) else self.scenario.cost


@dataclass(frozen=True)
class Plan:
    """Tasks, and the options that all their guests share."""

    selected: Sequence[Task]
    """By all the shards together."""
    ours: Sequence[Task]
    qemu: Path | None
    shard: Shard | None
    cpus: int
    driver: Driver | None = None
    """The user's, which the scenarios have too. This is for the record."""
    abi: Abi = "hybrid"
    """That of `driver`, or else of the pack's in every guest."""
    fresh: bool = False
    """Whether each guest boots, where it could be rewound."""

    @classmethod
    def make(
        cls,
        selected: Sequence[Task],
        qemu: Path | None,
        share: str | None = None,
        cpus: int = 1,
        driver: Driver | None = None,
        abi: Abi | None = None,
    ) -> Self:
        """`share` is the value of --shard."""
        abi = driver.abi if driver else abi or "hybrid"
        if share is None:
            return cls(selected, selected, qemu, None, cpus, driver, abi)
        shard = Shard.parse(share)
        names = shard.take({task.scenario.name: task.cost for task in selected})
        ours = [task for task in selected if task.scenario.name in names]
        return cls(selected, ours, qemu, shard, cpus, driver, abi)

    @property
    def guest_abi(self) -> Abi:
        """A user's driver needs no pure-capability programs beside it."""
        return "hybrid" if self.driver else self.abi

    @property
    def logs(self) -> list[str]:
        """The folders of this shard's scenarios."""
        return [task.scenario.logs for task in self.ours]

    @property
    def command(self) -> str:
        """The subcommand of `capio` that it is for."""
        first = self.selected[0]
        return (first.replay or first.scenario.replay)[0]

    @property
    def options(self) -> tuple[str, ...]:
        """Those that shape its scenarios, such as a seed. Every shard must have the same."""
        words = (word for task in self.selected for word in task.scenario.replay)
        return tuple(sorted({word for word in words if word.startswith("--")}))

    @property
    def manifests(self) -> list[Manifest]:
        """That of each task selected."""
        return [task.manifest for task in self.selected]
