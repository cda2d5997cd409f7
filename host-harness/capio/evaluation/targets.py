# SPDX-License-Identifier: BSD-2-Clause
"""The project's targets, each held against a run's figures and shown beside the papers'."""

from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct

from capio.evaluation.counts import Counts
from capio.evaluation.memcached import TRANSPORTS
from capio.evaluation.model import Rounds, Server, pool, summarise
from capio.evaluation.safety import Safety
from capio.evaluation.statistics import Estimate, Metric
from capio.services import Stack

Verdict = Literal["holds", "missed", "unclear", "not measured"]

SMALL_PAYLOAD = 300
"""Where the paper's small packets end."""


class Target(Struct, frozen=True):
    name: str
    paper: str
    goal: str
    verdict: Verdict = "not measured"
    value: float | None = None
    """In the unit of the goal."""
    ours: str = ""
    noise_floor: str = ""


def judge(ours: Estimate, noise: Estimate, goal: float) -> Verdict:
    """A timed target holds if its whole interval is past both the goal and the noise floor."""
    if ours.high < goal:
        return "missed"
    return "holds" if ours.low >= goal and ours.low > abs(noise.value) else "unclear"


def assess(
    echo: Mapping[tuple[int, int], Rounds],
    memcached: Mapping[tuple[str, str], Rounds],
    counts: Mapping[str, Counts],
    safety: Safety | None,
) -> list[Target]:
    """Every target, also those whose part did not run."""
    return [*_timed_targets(echo, memcached), _safety(safety), *_counted_targets(counts)]


def _timed_targets(
    echo: Mapping[tuple[int, int], Rounds], memcached: Mapping[tuple[str, str], Rounds]
) -> Iterator[Target]:
    at_once = {payload: rounds for (delay, payload), rounds in echo.items() if delay == 0}
    small = [rounds for payload, rounds in at_once.items() if payload <= SMALL_PAYLOAD]
    every = list(at_once.values())
    yield _timed("raw UDP p99, no delay", "up to 46% lower", 50, every, Server.RAW, "p99")
    yield _timed("lwIP UDP p99, small packets", "15-25% lower", 30, small, Server.LWIP, "p99")
    for transport in TRANSPORTS:
        chosen = [rounds for (used, _), rounds in memcached.items() if used == transport]
        name = f"memcached mean latency, {transport.upper()}"
        yield _timed(name, "19-30% lower", 30, chosen, Server.LWIP, "mean")


def _timed(
    name: str, paper: str, goal: int, settings: list[Rounds], server: Server, metric: Metric
) -> Target:
    wording = f"at least {goal}% lower"
    if not settings:
        return Target(name, paper, wording)
    found = summarise(pool(settings))
    ours, noise = ((found[one].percent_lower or {})[metric] for one in (server, Server.TWIN))
    verdict, figure = judge(ours, noise, goal), _lower(ours)
    # A lost echo has no time at all, and memcached's has that of our timeout.
    if lost := found[server].lost + found[Server.KERNEL].lost:
        verdict, figure = "unclear", f"{figure}, {lost:,} lost"
    return Target(name, paper, wording, verdict, ours.value, figure, _lower(noise))


def _lower(percent: Estimate) -> str:
    value, low, high = (round(end) for end in (percent.value, percent.low, percent.high))
    if value < 0:
        return f"{-value}% higher ({-high} to {-low})"
    return f"{value}% lower ({low} to {high})"


def _exact(target: Target, value: float, holds: bool, ours: str) -> Target:
    verdict: Verdict = "holds" if holds else "missed"
    return Target(target.name, target.paper, target.goal, verdict, round(value, 2), ours, "exact")


def _safety(safety: Safety | None) -> Target:
    target = Target(
        "slices against plain pointers", "under 6% (CE-IO)", "at most 5% more instructions"
    )
    if safety is None:
        return target
    payload = max(safety.slices.counts, key=safety.extra_instructions)
    extra = 100 * safety.extra_instructions(payload)
    wording = f"{abs(extra):.1f}% {'fewer' if extra < 0 else 'more'}, at {payload:,} bytes"
    return _exact(target, extra, extra <= 5, wording)


def _counted_targets(counts: Mapping[str, Counts]) -> list[Target]:
    fewer = Target("instructions a packet, raw against kernel", "", "at least 10 times fewer")
    calls = Target("system calls a packet, raw", "", "0")
    prefix = f"{Stack.RAW}/"
    raw = {int(key.removeprefix(prefix)): c for key, c in counts.items() if key.startswith(prefix)}
    if not raw:
        return [fewer, calls]
    times, payload = min(
        (counts[f"{Stack.KERNEL}/{size}"].instructions / one.instructions, size)
        for size, one in raw.items()
    )
    most = max(one.system_calls for one in raw.values())
    return [
        _exact(fewer, times, times >= 10, f"{times:.1f} times fewer, at {payload:,} bytes"),
        _exact(calls, most, most == 0, str(most)),
    ]
