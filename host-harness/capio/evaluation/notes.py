# SPDX-License-Identifier: BSD-2-Clause
"""What a reader must know before trusting a result's tables."""

import statistics
from collections.abc import Iterator

from capio.evaluation.agreement import paired_targets
from capio.evaluation.result import Evaluation
from capio.manifest import DEFAULT

_QUIET_CORES = 0.3
_ONE_BOOT = "intervals are over rounds of one boot, and so too narrow"


def notes(result: Evaluation) -> Iterator[str]:
    yield from (f"Skipped {part}: {why}" for part, why in result.skipped.items())
    if result.driver:
        yield (
            f"The driver is {result.driver}, under {result.manifest.name}. The project's targets "
            "are about the shipped driver, and are left out."
        )
    elif result.manifest.name != DEFAULT:
        yield f"The manifest is {result.manifest.name}."
    if result.busy_cores is not None or result.safety:
        rounds = result.settings.rounds
        yield "Times are emulated, not those of hardware. " + (
            f"Brackets hold 95% confidence intervals over {rounds} independent boots."
            if result.settings.boots_each_round
            else f"The 95% confidence {_ONE_BOOT}."
        )
    if result.safety:
        yield (
            f"The harness was busy for {result.safety.harness_load:.0%} of the time in which "
            "packets a second were measured, and could limit them."
        )
    if result.busy_cores is not None:
        yield from _on_latencies(result, result.busy_cores_by_round or [result.busy_cores])
    yield from _on_agreement(result)


def _on_latencies(result: Evaluation, busy_cores: list[float]) -> Iterator[str]:
    yield "The noise floor is the kernel against a second boot of itself."
    yield f"Every reply was checked. Datagrams lost: {result.lost:,}."
    if result.settings.quick:
        yield "A quick run has too few samples for a steady p99."
    if (usual := statistics.median_high(busy_cores)) > _QUIET_CORES:
        yield (
            f"Other programs kept {usual} of {result.machine.cores} cores busy, "
            "so only the exact counts can be trusted."
        )
    elif disturbed := sum(cores > _QUIET_CORES for cores in busy_cores):
        yield f"Other programs were busy at the start of {disturbed} of {len(busy_cores)} rounds."


def _on_agreement(result: Evaluation) -> Iterator[str]:
    if not (found := result.agreement):
        return
    tallies = [f"{found.overlapping:,} of {found.figures:,} single ratios to the kernel"]
    if agreeing := [agree for _, _, agree in paired_targets(result)]:
        tallies.insert(0, f"{sum(agreeing)} of {len(agreeing)} timed targets")
    yield f"The intervals overlap the earlier run's for {', and '.join(tallies)}."
    if not found.boots_each_round:
        yield f"The earlier run's {_ONE_BOOT}."
