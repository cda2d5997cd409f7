# SPDX-License-Identifier: BSD-2-Clause
"""The project's targets, each held against a run's figures and shown beside the papers'."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, TypeAlias, get_args

from msgspec import Struct, structs

from capio.build.executable import Abi
from capio.evaluation import requests
from capio.evaluation.counts import Counts
from capio.evaluation.memcached import TRANSPORTS
from capio.evaluation.model import Rounds, Server
from capio.evaluation.safety import Safety
from capio.evaluation.statistics import Metric, pool, summarise
from capio.rounds import Estimate
from capio.services import Service, Stack

Verdict = Literal["holds", "missed", "unclear", "not measured"]

SMALL_PAYLOAD = 300
"""Where the paper's small packets end."""

_MOST_PERCENT_FOR_SLICES = 5
_LEAST_TIMES_FEWER = 20
_MOST_TIMES_HYBRID = 1.2

_Echo: TypeAlias = Mapping[tuple[int, int], Rounds]
_Memcached: TypeAlias = Mapping[tuple[str, str], Rounds]


class Target(Struct, frozen=True):
    name: str
    paper: str
    goal: str
    verdict: Verdict = "not measured"
    value: float | None = None
    """In the unit of the goal."""
    ours: str = ""
    noise_floor: str = ""
    interval: Estimate | None = None
    """Of a timed target's value."""


def judge(ours: Estimate, noise: Estimate, goal: float) -> Verdict:
    """A timed target holds if its whole interval is past both the goal and the noise floor."""
    if ours.high < goal:
        return "missed"
    return "holds" if ours.low >= goal and ours.low > abs(noise.value) else "unclear"


def assess(
    echo: _Echo, memcached: _Memcached, counts: Mapping[str, Counts], safety: Safety | None
) -> list[Target]:
    """Every target for each ABI, also those that were not measured."""
    hybrid, purecap = (
        [*_timed_targets(echo, memcached, abi), _safety(safety, abi), *_counted(counts, abi)]
        for abi in get_args(Abi)
    )
    purecap += [_against_hybrid(counts, service) for service in Service]
    return hybrid + [structs.replace(one, name=f"purecap: {one.name}") for one in purecap]


def _timed_targets(echo: _Echo, memcached: _Memcached, abi: Abi) -> Iterator[Target]:
    raw, lwip = Server.of(Stack.RAW, abi), Server.of(Stack.LWIP, abi)
    at_once = {payload: rounds for (delay, payload), rounds in echo.items() if delay == 0}
    small = [rounds for payload, rounds in at_once.items() if payload <= SMALL_PAYLOAD]
    every = list(at_once.values())
    yield _timed("raw UDP p99, no delay", "up to 46% lower", 50, every, raw, "p99")
    yield _timed("lwIP UDP p99, small packets", "15-25% lower", 30, small, lwip, "p99")
    for transport in TRANSPORTS:
        chosen = [rounds for (used, _), rounds in memcached.items() if used == transport]
        name = f"memcached mean latency, {transport.upper()}"
        yield _timed(name, "19-30% lower", 30, chosen, lwip, "mean")


def _timed(
    name: str, paper: str, goal: int, settings: list[Rounds], server: Server, metric: Metric
) -> Target:
    wording = f"at least {goal}% lower"
    if not settings or server not in settings[0]:
        return Target(name, paper, wording)
    found = summarise(pool(settings))
    ours, noise = ((found[one].percent_lower or {})[metric] for one in (server, Server.TWIN))
    verdict, figure = judge(ours, noise, goal), _lower(ours)
    # A lost echo has no time at all, and memcached's has that of our timeout.
    if lost := found[server].lost + found[Server.KERNEL].lost:
        verdict, figure = "unclear", f"{figure}, {lost:,} lost"
    return Target(name, paper, wording, verdict, ours.value, figure, _lower(noise), ours)


def _lower(percent: Estimate) -> str:
    value, low, high = (round(end) for end in (percent.value, percent.low, percent.high))
    if value < 0:
        return f"{-value}% higher ({-high} to {-low})"
    return f"{value}% lower ({low} to {high})"


def _exact(target: Target, value: float, holds: bool, ours: str) -> Target:
    verdict: Verdict = "holds" if holds else "missed"
    return Target(target.name, target.paper, target.goal, verdict, round(value, 2), ours, "exact")


def _safety(safety: Safety | None, abi: Abi) -> Target:
    goal = f"at most {_MOST_PERCENT_FOR_SLICES}% more instructions"
    target = Target("slices against plain pointers", "under 6% (CE-IO)", goal)
    if not safety or not (variant := safety.slices if abi == "hybrid" else safety.purecap):
        return target
    share, payload = max((safety.extra_instructions(variant, n), n) for n in variant.counts)
    extra = round(100 * share, 9)  # 105 / 100 - 1 is a little over 0.05
    wording = f"{abs(extra):.1f}% {'fewer' if extra < 0 else 'more'}, {_at(str(payload))}"
    return _exact(target, extra, extra <= _MOST_PERCENT_FOR_SLICES, wording)


def _counted(counts: Mapping[str, Counts], abi: Abi) -> Iterator[Target]:
    raw, lwip = (_of_server(counts, Server.of(stack, abi)) for stack in (Stack.RAW, Stack.LWIP))
    goal = f"at least {_LEAST_TIMES_FEWER} times fewer"
    fewer = Target("instructions a packet, raw against kernel", "", goal)
    if found := _ratios(_of_server(counts, Server.KERNEL), raw, raw):
        times, worst = min(found)
        wording = f"{times:.1f} times fewer, {_at(worst)}"
        fewer = _exact(fewer, times, times >= _LEAST_TIMES_FEWER, wording)
    yield fewer
    yield _system_calls("system calls a packet, raw", raw)
    yield _system_calls("system calls a request, lwIP and memcached", lwip)


def _system_calls(name: str, costs: Mapping[str, Counts]) -> Target:
    target = Target(name, "", "0")
    if not costs:
        return target
    most, worst = max((cost.system_calls, request) for request, cost in costs.items())
    return _exact(target, most, most == 0, f"{most}, {_at(worst)}" if most else "0")


def _against_hybrid(counts: Mapping[str, Counts], service: Service) -> Target:
    name = "lwIP" if service == Service.ECHO else "memcached"
    goal = f"at most {_MOST_TIMES_HYBRID} times"
    target = Target(f"instructions a request, {name} against hybrid", "", goal)
    purecap, hybrid = _of_server(counts, Server.LWIP_PURECAP), _of_server(counts, Server.LWIP)
    if not (found := _ratios(purecap, hybrid, (one.name for one in requests.counted(service)))):
        return target
    times, worst = max(found)
    return _exact(target, times, times <= _MOST_TIMES_HYBRID, f"{times:.3f} times, {_at(worst)}")


def _of_server(counts: Mapping[str, Counts], server: str) -> dict[str, Counts]:
    """One server's counts, by request."""
    split = ((key.partition("/"), cost) for key, cost in counts.items())
    return {request: cost for (name, _, request), cost in split if name == server}


def _ratios(
    above: Mapping[str, Counts], below: Mapping[str, Counts], names: Iterable[str]
) -> list[tuple[float, str]]:
    both = (name for name in names if name in above and name in below)
    return [(above[name].instructions / below[name].instructions, name) for name in both]


def _at(request: str) -> str:
    """Such as "at 1,472 bytes" or "TCP get at 16 bytes"."""
    *kind, size = request.split("-")
    words = [word.upper() if word in TRANSPORTS else word for word in reversed(kind)]
    return " ".join([*words, f"at {int(size):,} byte{'s' * (size != '1')}"])
