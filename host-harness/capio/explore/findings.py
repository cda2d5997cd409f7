# SPDX-License-Identifier: BSD-2-Clause
"""Confirms each exploit in a freshly booted guest, and gives it a folder."""

import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

from capio import machine, outputs
from capio.errors import TestbedError
from capio.explore import advice, regression
from capio.explore.effects import Effect
from capio.explore.replay import replay
from capio.explore.rig import Rig, Site
from capio.explore.triage import Exploit
from capio.explore.watch import Rules
from capio.machine import ProgramError
from capio.manifest.positions import line_of
from capio.results.exploration import Finding, Grant

_LONGEST_NAME = 48


class Findings:
    """`clock` gives the sequences and the seconds so far."""

    def __init__(
        self, site: Site, rules: Rules, folder: Path, clock: Callable[[], tuple[int, float]]
    ) -> None:
        self._site, self._rules, self._folder, self._clock = site, rules, folder, clock
        self._logs: dict[object, tuple[dict[str, bytes], tuple[int, float]]] = {}

    def confirm(self, exploit: Exploit) -> Effect | None:
        """What it does there."""
        effect, found_at = None, self._clock()
        with tempfile.TemporaryDirectory(prefix="capio-") as folder:
            try:
                with self._site.make(Path(folder), fresh=True) as guest:
                    rig = Rig(guest, self._site.surface)
                    with suppress(ProgramError):
                        effect = replay(rig, self._rules, rig.replayer(exploit.steps))
            except TestbedError:
                if not effect:  # a finding stands, whatever fails after it
                    raise
            kept = (Path(folder, name) for name in machine.FILES if not name.endswith(".img"))
            logs = {path.name: path.read_bytes() for path in kept if path.exists()}
        self._logs[exploit.steps] = logs, found_at
        return effect

    def write(self, exploit: Exploit) -> Finding:
        """Write the files of one that was confirmed."""
        surface, (logs, (sequences, seconds)) = self._site.surface, self._logs[exploit.steps]
        blamed = advice.culprits(surface, exploit)
        words = "-".join([exploit.effect.kind, *(field.name for field in blamed)]).lower()
        stem = re.sub(r"[^a-z0-9]+", "-", words)[:_LONGEST_NAME].strip("-")
        names = (stem + f"-{n}" * (n > 1) for n in count(1))
        name = next(name for name in names if not (self._folder / name).exists())
        files = logs | {
            f"{name}.c": regression.c_file(surface, exploit).encode(),
            f"test_{name.replace('-', '_')}.py": regression.test_file(surface, name).encode(),
        }
        for file, content in files.items():
            outputs.write(self._folder / name / file, content)
        text = surface.manifest.text
        return Finding(
            kind=exploit.effect.kind,
            effect=exploit.effect.text,
            grants=tuple(
                Grant(
                    f.piece.piece_of or f.piece.name,
                    f.name,
                    line_of(text, f.piece.where),
                    f in blamed,
                )
                for f in exploit.needs
            ),
            steps=tuple(map(surface.describe, exploit.steps)),
            advice=tuple(advice.advise(surface, exploit)),
            folder=name,
            after_sequences=sequences,
            after_seconds=round(seconds, 1),
        )


def clear(folder: Path) -> None:
    """Remove the last run's findings, but for the files that the user has changed."""
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            outputs.sweep(path)
