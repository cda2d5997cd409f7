# SPDX-License-Identifier: BSD-2-Clause
"""report.html: one file, with no script, that asks the network for nothing."""

import json
import os
from functools import cache
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from capio import machine
from capio.report import latency, registers
from capio.report.activity import activity
from capio.report.faults import Fault
from capio.report.folder import MANIFEST_FILE, REPLAY_FILE
from capio.report.matrix import matrix
from capio.report.summary import Case, Summary, counted, tally
from capio.text import plain

_EVIDENCE_LINES = 70
_CONSOLE_LINES = 15
_CONSOLE_BYTES = 4096


def render(summary: Summary) -> str:
    """The page. It reads each scenario's trace and capture once."""
    seen = {case: activity(case) for case in summary.cases}
    faults = [
        Fault(case, event, registers.manifest_of(case))
        for case in dict.fromkeys([*summary.wrong, *summary.cases])
        for event in seen[case].examples.values()
    ]

    def links(case: Case) -> dict[str, str]:
        paths = filter(None, map(case.file, (*machine.FILES, MANIFEST_FILE, REPLAY_FILE)))
        return {path.name: "./" + quote(os.fsencode(summary.place(path))) for path in paths}

    return _template().render(
        summary=summary,
        seen=seen,
        matrix=matrix(summary),
        maps=list(registers.maps(seen)),
        faults=faults,
        blocked=sum(found.blocked.total() for found in seen.values()),
        plot=latency.plot(summary.cases),
        links=links,
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("capio.report"),
        autoescape=True,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "counted": counted,
        "duration": latency.duration,
        "hex": hex,
        "tally": tally,
        "evidence": _evidence,
        "console": _console,
    }
    return environment.get_template("page.html")


def _visible(value: object) -> object:
    """Escaping leaves control and direction characters, which could disguise a result."""
    if isinstance(value, Markup) or not isinstance(value, str) or value.isprintable():
        return value
    return plain(value).plain


def _evidence(case: Case) -> str:
    lines = json.dumps(case.entry.evidence, indent=1).splitlines()
    rest = ["… results.json has the rest"] * (len(lines) > _EVIDENCE_LINES)
    return "\n".join(lines[:_EVIDENCE_LINES] + rest)


def _console(case: Case) -> str:
    if (path := case.file("console.log")) is None:
        return ""
    try:
        with path.open("rb") as stream:
            stream.seek(max(0, path.stat().st_size - _CONSOLE_BYTES))
            return "\n".join(stream.read().decode(errors="replace").splitlines()[-_CONSOLE_LINES:])
    except OSError:
        return ""
