# SPDX-License-Identifier: BSD-2-Clause
"""Turns the sequences that had an effect into few, short and confirmed exploits."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from capio.explore.effects import Effect
from capio.explore.minimising import minimise
from capio.explore.steps import Call, Handler, Steps
from capio.explore.surface import Field, Surface
from capio.explore.worker import Trial, Worker

_ATTEMPTS = 3
"""To confirm one exploit, after which its like is passed over."""


@dataclass(frozen=True)
class Exploit:
    steps: Steps
    effect: Effect
    needs: tuple[Field, ...]
    unusual: tuple[Field, ...]
    """Those of its needs that ordinary work does not have."""

    @property
    def key(self) -> frozenset[str]:
        """What sets it apart from others of its kind."""
        uses = {"()" for step in self.steps if isinstance(step, Call | Handler)}
        return frozenset({field.name for field in self.unusual or self.needs} | uses)

    def explains(self, other: "Exploit") -> bool:
        """Whether the other, which may yet be cut down, could be this one again."""
        if self.effect.kind != other.effect.kind:
            return False
        has = other.key | {field.name for field in other.needs}
        return self.key <= has and (bool(self.unusual) or self.effect.shape == other.effect.shape)


class Triage:
    """`confirm` gives what an exploit does in a fresh guest."""

    def __init__(
        self,
        surface: Surface,
        baseline: Steps,
        confirm: Callable[[Exploit], Effect | None],
    ) -> None:
        self.exploits: list[Exploit] = []
        self._surface, self._confirm = surface, confirm
        marked = (field for field in surface.fields if field.register and field.register.driver)
        self._usual = {*map(surface.field_of, baseline), *surface.doorbells, *marked}
        self._failures: Counter[tuple[object, ...]] = Counter()
        self._unconfirmed: dict[tuple[object, ...], Exploit] = {}

    @property
    def unconfirmed(self) -> list[Exploit]:
        return [one for one in self._unconfirmed.values() if not self._is_found(one)]

    @property
    def spent(self) -> dict[Field | None, bool]:
        """Fields that would only give a known exploit again, and whether that is fatal."""
        alone = (one for one in self.exploits if len(one.unusual) == 1)
        return {
            one.unusual[0]: one.effect.is_fatal
            for one in sorted(alone, key=lambda one: one.effect.is_fatal)
        }

    def is_settled(self, trial: Trial) -> bool:
        """Whether it would tell nothing new."""
        return self._is_settled(self._exploit(trial))

    def take(self, worker: Worker, trial: Trial, deadline: float) -> None:
        exploit = self._exploit(minimise(worker, trial, deadline))
        if self._is_settled(exploit):
            return
        if effect := self._confirm(exploit):
            exploit = Exploit(exploit.steps, effect, exploit.needs, exploit.unusual)
            if not self._is_found(exploit):
                self.exploits = [one for one in self.exploits if not exploit.explains(one)]
                self.exploits.append(exploit)
                return
        name = exploit.effect.kind, exploit.key
        self._failures[name] += 1
        self._unconfirmed[name] = exploit

    def _is_found(self, exploit: Exploit) -> bool:
        return any(known.explains(exploit) for known in self.exploits)

    def _is_settled(self, exploit: Exploit) -> bool:
        hopeless = (e for name, e in self._unconfirmed.items() if self._failures[name] >= _ATTEMPTS)
        return self._is_found(exploit) or any(one.explains(exploit) for one in hopeless)

    def _exploit(self, trial: Trial) -> Exploit:
        assert trial.effect
        needs = tuple(dict.fromkeys(filter(None, map(self._surface.field_of, trial.steps))))
        unusual = tuple(f for f in needs if f not in self._usual and (f.is_writable or f.is_mmio))
        return Exploit(trial.steps, trial.effect, needs, unusual)
