# SPDX-License-Identifier: BSD-2-Clause
"""The paper's Figures 3 to 5, from our data. Import this late: matplotlib is slow to load."""

import io
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from capio.evaluation.model import Server
from capio.evaluation.result import EchoCase, MemcachedCase
from capio.evaluation.statistics import Metric
from capio.evaluation.tables import LABELS
from capio.services import Stack

# Okabe and Ito's colours, and a scale from orange to purple: both suit colour-blind readers.
_COLOURS = {
    Server.KERNEL: "#E69F00",
    Server.TWIN: "#F6DBA0",
    Server.LWIP: "#0072B2",
    Server.LWIP_PURECAP: "#009E73",
}
_SCALE = "PuOr"
_DARK_FROM = 65
_LOWEST_SHOWN = -999  # more digits would not fit a cell
_DPI = 110


def heat_maps(cases: Sequence[EchoCase], stack: Stack) -> bytes:
    """How much lower a stack's latency is than the kernel's: a row an ABI, and the noise floor."""
    servers = [server for server in cases[0].servers if server.stack == stack]
    height = 2.2 + 0.55 * len({case.payload for case in cases})
    figure = Figure(figsize=(14, height * (0.15 + 0.85 * len(servers))), layout="constrained")
    axes = figure.subplots(len(servers), 3, sharey=True, squeeze=False)
    noise_metrics: list[Metric] = ["p99", "p50"]
    for row, server, noise in zip(axes, servers, noise_metrics, strict=False):
        panels: list[tuple[Server, Metric]] = [
            (server, "p50"),
            (server, "p99"),
            (Server.TWIN, noise),
        ]
        for axis, (shown, metric) in zip(row, panels, strict=True):
            image = _heat_map(axis, cases, shown, metric)
            name = "Noise floor: the kernel again" if shown is Server.TWIN else LABELS[shown]
            axis.set(title=f"{name}, {metric}", xlabel="Delay between packets (ms)")
        row[0].set_ylabel("Payload (bytes)")
    figure.colorbar(image, ax=axes, pad=0.01, extend="min", label="% lower than the kernel")
    name = LABELS[Server.of(stack)]
    figure.suptitle(f"UDP echo: {name} against kernel sockets, in emulated time")
    return _png(figure, "Small figures: the 95% confidence interval. Grey: it includes zero.")


def _heat_map(axis: Axes, cases: Sequence[EchoCase], server: Server, metric: Metric) -> AxesImage:
    delays = sorted({case.delay_us for case in cases})
    payloads = sorted({case.payload for case in cases})
    grid = [[float("nan")] * len(delays) for _ in payloads]
    for case in cases:
        lower = (case.servers[server].percent_lower or {})[metric]
        x, y = delays.index(case.delay_us), payloads.index(case.payload)
        if not lower.low <= 0 <= lower.high:
            grid[y][x] = lower.value
        ink = "white" if abs(grid[y][x]) > _DARK_FROM else "black"
        low = round(lower.low) if lower.low >= _LOWEST_SHOWN else f"<{_LOWEST_SHOWN}"
        interval = f"{low} to {round(lower.high)}"
        axis.text(x, y + 0.12, f"{round(lower.value)}%", c=ink, ha="center", va="center", size=11)
        axis.text(x, y - 0.22, interval, c=ink, ha="center", va="center", size=7.5)
    axis.set_facecolor("0.85")
    axis.set_xticks(range(len(delays)), [f"{delay / 1000:g}" for delay in delays])
    axis.set_yticks(range(len(payloads)), [f"{payload:,}" for payload in payloads])
    return axis.imshow(grid, cmap=_SCALE, vmin=-100, vmax=100, origin="lower", aspect="auto")


def memcached(cases: Sequence[MemcachedCase]) -> bytes:
    """Each workload's latency on each stack."""
    figure = Figure(figsize=(11, 7), layout="constrained")
    transports = list(dict.fromkeys(case.transport for case in cases))
    metrics: tuple[Metric, ...] = ("mean", "p99")
    axes = figure.subplots(len(metrics), len(transports), sharey="row", squeeze=False)
    for row, metric in zip(axes, metrics, strict=True):
        for axis, transport in zip(row, transports, strict=True):
            _bars(axis, [case for case in cases if case.transport == transport], metric)
            axis.set_title(f"{transport.upper()}, {metric}")
        row[0].set_ylabel("Latency (µs, emulated)")
    handles, labels = axes[0][0].get_legend_handles_labels()
    title = "memcached under YCSB, in emulated time"
    figure.legend(
        handles, labels, loc="outside upper center", ncols=len(labels), frameon=False, title=title
    ).get_title().set_fontsize("large")
    return _png(figure, "Whiskers: 95% confidence intervals. Labels: change against the kernel.")


def _bars(axis: Axes, cases: Sequence[MemcachedCase], metric: Metric) -> None:
    servers = list(cases[0].servers)
    width = 0.84 / len(servers)
    for place, server in enumerate(servers):
        found = [case.servers[server] for case in cases]
        times = [one.microseconds[metric] for one in found]
        bars = axis.bar(
            [at + width * (place - (len(servers) - 1) / 2) for at in range(len(cases))],
            [one.value for one in times],
            width - 0.02,
            yerr=[[one.value - one.low for one in times], [one.high - one.value for one in times]],
            color=_COLOURS[server],
            capsize=3,
            label=LABELS[server] + " (noise floor)" * (server is Server.TWIN),
        )
        changes = [one.percent_lower and -round(one.percent_lower[metric].value) for one in found]
        axis.bar_label(bars, ["" if n is None else f"{n:+}%" for n in changes], size=8, padding=2)
    axis.set_xticks(range(len(cases)), [f"Workload {case.workload}" for case in cases])
    axis.margins(y=0.1)
    axis.spines[["top", "right"]].set_visible(False)


def _png(figure: Figure, footnote: str) -> bytes:
    figure.supxlabel(footnote, size=9, color="0.3")
    data = io.BytesIO()
    figure.savefig(data, format="png", dpi=_DPI, metadata={"Software": None})
    return data.getvalue()
