# SPDX-License-Identifier: BSD-2-Clause
"""report.html: one file, with no script, that asks the network for nothing."""

import json
import os
import pickle
import shlex
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from urllib.parse import quote

import jinja2
from jinja2.bccache import Bucket
from markupsafe import Markup

from capio import machine, memo, paths
from capio.build import inputs
from capio.report import evidence, latency, registers, words
from capio.report.cases import Case
from capio.report.conclusion import Conclusion
from capio.report.figures import figures
from capio.report.folder import MANIFEST_FILE, REPLAY_FILE
from capio.report.matrix import matrix
from capio.report.properties import properties
from capio.report.summary import Summary, tally
from capio.text import counted, plain

_EVIDENCE_LINES = 70
_CONSOLE_LINES = 15
_CONSOLE_BYTES = 4096


def render(summary: Summary, conclusion: Conclusion) -> str:
    """The page. It reads each capture once, and no trace that the conclusion has not read."""
    cases = [case for kind in summary.kinds.values() for case in kind]
    return _template().render(
        summary=summary,
        conclusion=conclusion,
        cases=cases,
        several=len(set(map(summary.under, cases))) > 1,
        matrix=matrix(summary),
        maps=registers.maps(summary),
        figures=figures(cases),
        audited=[(case, role) for case in cases if (role := evidence.audited(case))],
        explored=[(case, found) for case in cases if (found := evidence.explored(case))],
        properties=properties(summary),
        words=words,
        exploit=partial(_exploit_links, summary),
        plot=latency.plot(summary.cases),
        links=partial(_links, summary),
        commands=partial(_commands, summary),
    )


def _links(summary: Summary, case: Case) -> dict[str, str]:
    return _addresses(summary, map(case.file, (*machine.FILES, MANIFEST_FILE, REPLAY_FILE)))


def _exploit_links(summary: Summary, case: Case, folder: str) -> dict[str, str]:
    names = f"{folder}.c", f"test_{folder.replace('-', '_')}.py", machine.TRACE_FILE
    return _addresses(summary, (case.file(f"{folder}/{name}") for name in names))


def _addresses(summary: Summary, files: Iterable[Path | None]) -> dict[str, str]:
    return {p.name: "./" + quote(os.fsencode(summary.place(p))) for p in files if p}


def _commands(summary: Summary, case: Case) -> dict[str, str]:
    """By what each does. They are for the report's folder, where a download has lost its modes."""

    def logs(name: str) -> list[str]:
        return [f"./{summary.place(path)}"] if (path := case.file(name)) else []

    found = {}
    if script := logs(REPLAY_FILE):
        found["Run it again"] = ["sh", *script]
    elif case.entry.replay:
        policy = [word for copy in logs(MANIFEST_FILE) for word in ("--manifest", copy)]
        found["Run it again"] = ["capio", *case.entry.replay, *policy]
    if (trace := logs(machine.TRACE_FILE)) and not case.seen.problem:
        found["Sum up its trace"] = ["capio", "trace", *trace, "--summary"]
    return {purpose: shlex.join(command) for purpose, command in found.items()}


class _Compiled(jinja2.FileSystemBytecodeCache):
    """Compiling the templates takes several times as long as using them."""

    def __init__(self) -> None:
        # Jinja notices a change to a template, but not to the settings below.
        settings = inputs.key(inputs.read_file(__file__), jinja2.__version__)
        super().__init__(str(paths.cache_dir() / memo.FOLDER), f"{settings}-%s.template")

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # a read-only cache only costs time
            super().dump_bytecode(bucket)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("capio.report"),
        bytecode_cache=_Compiled(),
        autoescape=True,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "counted": counted,
        "grants": words.grants,
        "duration": latency.duration,
        "hex": hex,
        "tally": tally,
        "evidence": _evidence,
        "console": _console,
    }
    environment.globals["PLAIN_STORE"] = words.PLAIN_STORE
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
