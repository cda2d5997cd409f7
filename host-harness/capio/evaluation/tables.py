# SPDX-License-Identifier: BSD-2-Clause
"""A result in words and tables, for the terminal and for the page alike."""

import statistics
from typing import NamedTuple

from capio.evaluation.model import Server
from capio.evaluation.result import Evaluation
from capio.evaluation.safety import RATE_PAYLOAD
from capio.evaluation.statistics import Estimate
from capio.manifest import DEFAULT

LABELS = {
    Server.KERNEL: "kernel",
    Server.TWIN: "kernel again",
    Server.RAW: "CAPIO-raw",
    Server.LWIP: "CAPIO-lwIP",
}
_QUIET_CORES = 0.3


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


def counts(result: Evaluation) -> Table:
    return Table(
        "Exact counts for one UDP request and its reply",
        ["Stack", "Payload", "Instructions", "System calls", "Interrupts", "MMIO accesses"],
        [
            [
                *key.split("/"),
                *(f"{n:,}" for n in (c.instructions, c.system_calls, c.interrupts, c.mmio)),
            ]
            for key, c in result.counts.items()
        ],
    )


def safety(result: Evaluation) -> Table:
    table = Table("What the safety costs", ["", "Plain pointers", "Slices", "Difference"], [])
    if cost := result.safety:
        variants = (cost.pointers, cost.slices)
        for payload in cost.slices.counts:
            table.rows.append(
                [
                    f"instructions a packet, {payload:,} bytes",
                    *(f"{one.counts[payload].instructions:,}" for one in variants),
                    f"{cost.extra_instructions(payload):+.1%}",
                ]
            )
        low, median, high = (ratio - 1 for ratio in cost.rate_ratio())
        table.rows.append(
            [
                f"packets a second, {RATE_PAYLOAD} bytes, emulated",
                *(f"{statistics.median(one.packets_a_second):,.0f}" for one in variants),
                f"{median:+.1%} (quartiles {low:+.1%} to {high:+.1%})",
            ]
        )
        busy = f"{cost.harness_load:.0%} of the time"
        table.rows.append(["the harness was busy, and could limit that rate", "", "", busy])
    return table


def echo(result: Evaluation) -> Table:
    servers = [server for server in LABELS if any(server in case.servers for case in result.echo)]
    return Table(
        "Echo with no delay, in microseconds of emulated time",
        ["Payload", "", *(LABELS[server] for server in servers)],
        [
            [f"{case.payload:,}", metric]
            + [_interval(case.servers[server].microseconds[metric]) for server in servers]
            for case in result.echo
            for metric in ("p50", "p99")
            if case.delay_us == 0
        ],
    )


def _interval(estimate: Estimate) -> str:
    return f"{estimate.value:,.0f} ({estimate.low:,.0f} to {estimate.high:,.0f})"


def notes(result: Evaluation) -> list[str]:
    """What a reader must know before trusting the tables."""
    lines = [f"Skipped {part}: {why}" for part, why in result.skipped.items()]
    if driver := result.driver:
        lines.append(
            f"The driver is {driver.name}, under {result.manifest.name}. The project's targets are "
            "about the shipped driver, and are left out."
        )
    elif result.manifest.name != DEFAULT:
        lines.append(f"The manifest is {result.manifest.name}.")
    if result.busy_cores is not None:
        lines.append(
            "Times are emulated, not those of hardware. Brackets hold 95% confidence intervals. "
            "The noise floor is the kernel against a second boot of itself."
        )
        lines.append(f"Every reply was checked. Datagrams lost: {result.lost:,}.")
        if result.settings.quick:
            lines.append("A quick run has too few samples for a steady p99.")
        if result.busy_cores > _QUIET_CORES:
            lines.append(
                f"Other programs kept {result.busy_cores} of {result.machine.cores} cores busy, "
                "so only the exact counts can be trusted."
            )
    return lines
