# SPDX-License-Identifier: BSD-2-Clause
"""A result in tables, for the terminal and for the page alike."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from capio.evaluation.agreement import paired_targets
from capio.evaluation.model import Server
from capio.evaluation.result import Evaluation
from capio.evaluation.safety import RATE_PAYLOAD, Variant
from capio.evaluation.statistics import Latency, Metric
from capio.rounds import Estimate

LABELS = {
    Server.KERNEL: "kernel",
    Server.TWIN: "kernel again",
    Server.RAW: "CAPIO-raw",
    Server.RAW_PURECAP: "CAPIO-raw, purecap",
    Server.LWIP: "CAPIO-lwIP",
    Server.LWIP_PURECAP: "CAPIO-lwIP, purecap",
}
_COUNT_HEADS = ("Instructions", "System calls", "Interrupts", "MMIO accesses")
_AGREE = {True: "agree", False: "differ"}


class Table(NamedTuple):
    title: str
    heads: list[str]
    rows: list[list[str]]


def targets(result: Evaluation) -> Table:
    return Table(
        "Targets",
        ["Figure", "Papers", "Target", "Ours", "Noise floor", "Verdict"],
        [[t.name, t.paper, t.goal, t.ours, t.noise_floor, t.verdict] for t in result.targets],
    )


def agreement(result: Evaluation) -> Table:
    return Table(
        "Timed targets, against the earlier run",
        ["Figure", "Before", "Now", "Intervals"],
        [
            [new.name, *(f"{one.ours}: {one.verdict}" for one in (old, new)), _AGREE[agree]]
            for old, new, agree in paired_targets(result)
        ],
    )


def udp_counts(result: Evaluation) -> Table:
    rows = [row for row in _count_rows(result) if row[1].isdigit()]
    title = "Exact counts for one UDP request and its reply"
    return Table(title, ["Stack", "Payload", *_COUNT_HEADS], rows)


def other_counts(result: Evaluation) -> Table:
    rows = [row for row in _count_rows(result) if not row[1].isdigit()]
    title = "Exact counts for one TCP echo, or one request to memcached"
    return Table(title, ["Stack", "Request", *_COUNT_HEADS], rows)


def _count_rows(result: Evaluation) -> list[list[str]]:
    return [
        [*key.partition("/")[::2], *(f"{n:,}" for n in structs.astuple(cost))]
        for key, cost in result.counts.items()
    ]


def instructions(result: Evaluation) -> Table:
    """Every count of instructions at a glance."""
    found: dict[str, dict[str, str]] = {}
    for server, request, count, *_ in _count_rows(result):
        found.setdefault(request, {})[server] = count
    servers = [server for server in Server if any(server in row for row in found.values())]
    return Table(
        "Instructions a request: UDP echoes by payload, TCP echoes, and memcached",
        ["Request", *servers],
        [[name, *(row.get(server, "") for server in servers)] for name, row in found.items()],
    )


def safety(result: Evaluation) -> Table:
    table = Table("What the safety costs", ["", "Plain pointers"], [])
    if not (cost := result.safety):
        return table
    payloads = cost.pointers.counts
    rows = [
        *(
            [f"instructions a packet, payload {n:,}", f"{c.instructions:,}"]
            for n, c in payloads.items()
        ),
        [f"packets a second, payload {RATE_PAYLOAD}, emulated", _rate(cost.pointers)],
    ]
    for name, variant in ("Slices", cost.slices), ("Slices, purecap", cost.purecap):
        if variant:
            table.heads.extend([name, "Difference"])
            for row, payload in zip(rows, payloads, strict=False):
                extra = cost.extra_instructions(variant, payload)
                row += [f"{variant.counts[payload].instructions:,}", f"{extra:+.1%}"]
            rate = cost.extra_rate(variant)
            rows[-1] += [_rate(variant), f"{rate.value:+}% ({rate.low:+} to {rate.high:+})"]
    return table._replace(rows=rows)


def _rate(variant: Variant) -> str:
    return f"{statistics.geometric_mean(variant.packets_a_second):,.0f}"


def echo(result: Evaluation) -> Table:
    cases = {f"{case.payload:,}": case.servers for case in result.echo if case.delay_us == 0}
    return _latencies("Echo with no delay", "Payload", cases, ("p50", "p99"))


def memcached(result: Evaluation) -> Table:
    cases = {f"{c.workload}, {c.transport.upper()}": c.servers for c in result.memcached}
    return _latencies("memcached under YCSB", "Workload", cases, ("mean", "p99"))


def _latencies(
    title: str, head: str, cases: dict[str, dict[Server, Latency]], metrics: Sequence[Metric]
) -> Table:
    servers = [server for server in LABELS if any(server in one for one in cases.values())]
    return Table(
        f"{title}, in microseconds of emulated time",
        [head, "", *(LABELS[server] for server in servers)],
        [
            [name, metric, *(_interval(one[server].microseconds[metric]) for server in servers)]
            for name, one in cases.items()
            for metric in metrics
        ],
    )


ON_THE_TERMINAL = (instructions, safety, targets, agreement)
ON_THE_PAGE = (targets, agreement, instructions, safety, echo, memcached, udp_counts, other_counts)


def _interval(estimate: Estimate) -> str:
    return f"{estimate.value:,.0f} ({estimate.low:,.0f} to {estimate.high:,.0f})"
