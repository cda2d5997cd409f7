# SPDX-License-Identifier: BSD-2-Clause
"""The folder that a run's results go to. It may hold the user's own files too."""

import json
import os
import shlex
import sysconfig
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from capio import machine, outputs
from capio.build.driver import EXECUTABLE_COPY, SOURCE_COPY, Driver
from capio.build.executable import Abi
from capio.errors import TestbedError
from capio.machine import space
from capio.manifest import Manifest, packs

DEFAULT = Path("capio-results")
RESULTS_FILE = "results.json"
PAGE_FILE = "report.html"
JUNIT_FILE = "junit.xml"
UNFINISHED_FILE = "unfinished.txt"
REPLAY_FILE = "replay.sh"
MANIFEST_FILE = "manifest.toml"
CONTROL_FILE = "control.toml"

REPORT_FILES = (PAGE_FILE, JUNIT_FILE)
RUN_FILES = (RESULTS_FILE, *REPORT_FILES, UNFINISHED_FILE)
LOG_FILES = (*machine.FILES, REPLAY_FILE, MANIFEST_FILE, CONTROL_FILE, SOURCE_COPY, EXECUTABLE_COPY)
"""What the folder of one scenario may get."""


class Folder:
    """A results folder that this process has claimed."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def prepare(
        self,
        logs: str,
        replay: Sequence[str],
        manifest: Manifest | None,
        qemu: Path | None = None,
        cpus: int = 1,
        driver: Driver | None = None,
        abi: Abi = "hybrid",
    ) -> Path:
        """Make a scenario's folder, with a script that runs it again under a copy of `manifest`."""
        words = ["capio", *replay]
        words += ["--cpus", str(cpus)] if cpus > 1 else []
        words += ["--abi", abi] if abi != "hybrid" else []
        command = shlex.join(words + (["--qemu", str(qemu.absolute())] if qemu else []))
        if manifest:
            command += f' --manifest "$(dirname -- "$0")/{MANIFEST_FILE}"'
        before = _finding_pack(manifest)
        if driver and driver.copy:
            name, data = driver.copy
            outputs.write(self.path / logs / name, data, 0o444)
            command += f' --driver "$(dirname -- "$0")/{name}"'
        elif driver:
            command += f" --driver {shlex.quote(str(driver.path))}"
            note = f"The driver is as it is now. In the first run its digest was {driver.digest}."
            before += f"echo '{note}' >&2\n"
        script = (
            "#!/bin/sh\n"
            "# Runs this scenario again, into the folder given, or else a new temporary one.\n"
            f'PATH="$PATH":{shlex.quote(sysconfig.get_path("scripts"))}'
            "  # where the run's own capio was, should there be no other\n"
            f'{before}exec {command} --out "${{1:-$(mktemp -d)}}"\n'
        )
        outputs.write(self.path / logs / REPLAY_FILE, os.fsencode(script), 0o777)
        if manifest:
            outputs.write(self.path / logs / MANIFEST_FILE, manifest.text, 0o444)
        return self.path / logs

    def finish(self, results: dict[str, Any]) -> None:
        """Write results.json, which exists for a run that reached its end or has a finding."""
        outputs.write(self.path / RESULTS_FILE, json.dumps(results, indent=2) + "\n")


def _finding_pack(manifest: Manifest | None) -> str:
    """A line of shell. Without it, a shipped pack of that name would stand in for the user's."""
    if manifest is None or packs.is_shipped(manifest.device):
        return ""
    variable, pack = packs.ENVIRONMENT_VARIABLE, manifest.device.folder
    found = f"[ -d {shlex.quote(str(pack))} ] && export {variable}={shlex.quote(str(pack.parent))}"
    return f'{found} || : "${{{variable}:?name the folder that holds {manifest.device.name}}}"\n'


def check(path: Path, logs: Collection[str] = ()) -> None:
    """Raise ForeignFileError if a run here would meet a file that is not capio's.

    `logs` are the folders within it that the run will fill, such as "attack/ctrl-to-ims".
    """
    outputs.check(*(path / name for name in RUN_FILES))
    check_logs(path, logs)


def check_logs(path: Path, logs: Collection[str]) -> None:
    """Like `check`, for the folders of logs alone."""
    outputs.check(*(path / folder / name for folder in logs for name in LOG_FILES))


@contextmanager
def claim(
    path: Path, logs: Collection[str] = (), earlier: Collection[str] = ()
) -> Iterator[Folder]:
    """Lock a folder against other runs, `check` it, and remove just what an earlier run wrote.

    `earlier` are further folders of logs that such a run may have filled.
    """
    with ExitStack() as stack:
        try:
            stack.enter_context(outputs.lock(path))
            check(path, logs)
            for folder in dict.fromkeys([*logs, *earlier]):
                _clear(path, folder)
            outputs.remove(*(path / name for name in RUN_FILES))
        except TestbedError as error:
            space.blame(error, path)
            raise
        yield Folder(path)


def refuse_foreign_reports(path: Path) -> None:
    """Raise ForeignFileError if writing reports in a folder would replace another tool's."""
    outputs.check(*(path / name for name in REPORT_FILES))


def _clear(path: Path, name: str) -> None:
    folder = path / name
    if folder.is_dir():
        outputs.sweep(folder, LOG_FILES)
        if folder.parent != path and not folder.exists():
            with suppress(OSError):  # other scenarios are left
                folder.parent.rmdir()
