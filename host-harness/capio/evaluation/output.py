# SPDX-License-Identifier: BSD-2-Clause
"""The files of a finished run. Their folder may hold the user's own files too."""

import gzip
import html
from collections.abc import Iterator
from pathlib import Path

import msgspec

from capio import outputs
from capio.evaluation import result, tables
from capio.evaluation.journal import Journal
from capio.evaluation.notes import notes
from capio.evaluation.result import Evaluation
from capio.evaluation.run import Measurements
from capio.services import Stack

PAGE = "evaluation.md"
SAMPLES = "evaluation-samples.csv.gz"
PLOTS = {
    "echo-raw.png": "Raw UDP echo (the paper's Figure 3)",
    "echo-lwip.png": "UDP echo on lwIP (Figure 4)",
    "memcached.png": "memcached (Figure 5)",
}
_UNFINISHED = ".unfinished-"


def check(folder: Path) -> None:
    """Raise ForeignFileError if a file that a result may have is someone else's."""
    outputs.check(*(folder / name for name in (result.FILE, PAGE, SAMPLES, *PLOTS)))


def journal(folder: Path, key: str) -> Journal:
    """Where the run with this key keeps its steps."""
    return Journal(folder / f"{_UNFINISHED}{key}")


def other_journals(ours: Journal) -> list[Path]:
    """What interrupted runs of other builds or settings have left."""
    found = ours.folder.parent.glob(f"{_UNFINISHED}*")
    return sorted(path for path in found if path != ours.folder)


def write(outcome: Measurements, steps: Journal) -> None:
    """Replace an earlier run's files, and only then forget the steps."""
    found, folder = outcome.result, steps.folder.parent
    made = _plots(found)
    made[PAGE] = page(found, list(made)).encode()
    if found.echo or found.memcached:
        made[SAMPLES] = gzip.compress("".join(_samples(outcome)).encode(), mtime=0)
    made[result.FILE] = msgspec.json.format(msgspec.json.encode(found), indent=1) + b"\n"
    check(folder)
    outputs.remove(*(folder / name for name in {SAMPLES, *PLOTS} - set(made)))
    for name, data in made.items():
        outputs.write(folder / name, data)
    steps.discard()


def _plots(found: Evaluation) -> dict[str, bytes]:
    if not found.echo and not found.memcached:
        return {}
    from capio.evaluation import plots

    raw, lwip, memcached = PLOTS
    made = {}
    for name, stack in (raw, Stack.RAW), (lwip, Stack.LWIP):
        if any(server.stack == stack for case in found.echo for server in case.servers):
            made[name] = plots.heat_maps(found.echo, stack)
    if found.memcached:
        made[memcached] = plots.memcached(found.memcached)
    return made


def _samples(outcome: Measurements) -> Iterator[str]:
    yield "part,delay_us,payload,transport,workload,server,round,microseconds\n"
    cases = {f"echo,{delay},{size},udp,": r for (delay, size), r in outcome.echo.items()}
    cases |= {f"memcached,,,{how},{mix}": r for (how, mix), r in outcome.memcached.items()}
    for case, rounds in cases.items():
        for server, blocks in rounds.items():
            for number, block in enumerate(blocks):
                yield from (f"{case},{server},{number},{n / 1000:.1f}\n" for n in block.nanoseconds)


def page(found: Evaluation, plots: list[str]) -> str:
    """The result as Markdown."""
    host = found.machine
    machine = f"{host.cpu}, {host.cores} cores, {host.system}"
    blocks = [
        "# Evaluation",
        f"Written by `{found.command}` on {found.date}, on {_text(machine)}. "
        f"[{result.FILE}]({result.FILE}) has every figure, "
        "and docs/guide/evaluation.md the method.",
        *map(_text, notes(found)),
    ]
    for make in tables.ON_THE_PAGE:
        blocks += _table(make(found))
    for name in plots:
        blocks += [f"## {PLOTS[name]}", f"![{PLOTS[name]}]({name})"]
    for title, pairs in (
        ("The baseline's settings", found.baseline_settings),
        ("Versions", found.versions),
    ):
        blocks += [f"## {title}", "\n".join(_text(f"- {k}: {v}") for k, v in pairs.items())]
    return "\n\n".join(blocks) + "\n"


def _table(table: tables.Table) -> list[str]:
    rows = [table.heads, ["---"] * len(table.heads), *table.rows]
    lines = "\n".join(f"| {' | '.join(map(_text, row))} |" for row in rows)
    return [f"## {table.title}", lines] if table.rows else []


def _text(text: str) -> str:
    """An emulator that the user gave chooses its own version string."""
    escapes = {ord(mark): f"\\{mark}" for mark in "\\`*[]|"}
    return html.escape(text, quote=False).translate(escapes)
