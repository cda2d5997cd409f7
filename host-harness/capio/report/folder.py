# SPDX-License-Identifier: BSD-2-Clause
"""The folder that a run's results go to. It may hold the user's own files too."""

import fcntl
import json
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from capio import machine
from capio.errors import InputError, TestbedError
from capio.machine import space
from capio.manifest import Manifest
from capio.scenarios import SCENARIOS

DEFAULT = Path("capio-results")
RESULTS_FILE = "results.json"
PAGE_FILE = "report.html"
JUNIT_FILE = "junit.xml"
UNFINISHED_FILE = "unfinished.txt"
REPLAY_FILE = "replay.sh"
MANIFEST_FILE = "manifest.toml"

# Other tools use these names too. Near its start, each of ours has this.
_SIGNATURES = {PAGE_FILE: " · capio</title>", JUNIT_FILE: '<testsuites name="capio"'}
_HEAD_BYTES = 1024


class Folder:
    """A results folder that this process has claimed."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def prepare(
        self, scenario: str, manifest: Manifest | None, qemu: Path | None = None, cpus: int = 1
    ) -> Path:
        """Make a scenario's folder, with the manifest and a script that runs it again.

        Without a manifest, it is the attack's control that runs.
        """
        words = [sys.executable, "-P", "-m", "capio", "run" if manifest else "controls", scenario]
        words += ["--cpus", str(cpus)] if cpus > 1 else []
        command = shlex.join(words + (["--qemu", str(qemu.absolute())] if qemu else []))
        if manifest:
            command += f' --manifest "$(dirname -- "$0")/{MANIFEST_FILE}"'
        script = (
            "#!/bin/sh\n"
            "# Runs this scenario again, into the folder given, or else a new temporary one.\n"
            f'exec {command} --out "${{1:-$(mktemp -d)}}"\n'
        )
        write(self.path / scenario / REPLAY_FILE, os.fsencode(script), 0o777)
        return self.keep(scenario, manifest) if manifest else self.path / scenario

    def keep(self, name: str, manifest: Manifest) -> Path:
        """Make a folder for a guest's logs, with a copy of its manifest."""
        write(self.path / name / MANIFEST_FILE, manifest.text, 0o444)
        return self.path / name

    def finish(self, results: dict[str, Any]) -> None:
        """Write results.json, which exists only for a run that reached its end."""
        write(self.path / RESULTS_FILE, json.dumps(results, indent=2) + "\n")


@contextmanager
def lock(path: Path) -> Iterator[None]:
    """Make a folder for results, and keep other runs out of it."""
    with ExitStack() as stack:
        try:
            path.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.access(path, os.W_OK):
                raise InputError(f"cannot put results in {path}: it is not writable")
        except BlockingIOError:
            raise InputError(f"another run is writing its results to {path}") from None
        except OSError as error:
            space.blame(error, path)
            raise InputError(f"cannot put results in {path}: {error}") from error
        yield


@contextmanager
def claim(path: Path) -> Iterator[Folder]:
    """Lock a folder against other runs, and remove from it just what an earlier run wrote."""
    with lock(path):
        refuse_foreign_reports(path)
        try:
            _clear(path)
        except OSError as error:
            space.blame(error, path)
            raise InputError(f"cannot put results in {path}: {error}") from error
        yield Folder(path)


def refuse_foreign_reports(path: Path) -> None:
    """Raises InputError if writing reports in a folder would replace those of another tool."""
    for name, signature in _SIGNATURES.items():
        try:
            if not (path / name).is_file():
                continue
            with (path / name).open("rb") as file:
                head = file.read(_HEAD_BYTES)
        except OSError as error:
            raise InputError(f"cannot read {path / name}: {error.strerror}") from error
        if head and signature.encode() not in head:
            raise InputError(f"{path / name} is not capio's: move it, or use another folder")


def _clear(path: Path) -> None:
    for name in (RESULTS_FILE, PAGE_FILE, JUNIT_FILE, UNFINISHED_FILE):
        (path / name).unlink(missing_ok=True)
    for scenario in SCENARIOS:
        folder = path / scenario.name
        # Every folder of ours has the script. Without it, the files are someone else's.
        if not (folder / REPLAY_FILE).exists():
            continue
        for name in (*machine.FILES, MANIFEST_FILE, REPLAY_FILE):
            (folder / name).unlink(missing_ok=True)
        with suppress(OSError):  # not empty
            folder.rmdir()
            folder.parent.rmdir()


def write(path: Path, content: str | bytes, mode: int = 0o666) -> None:
    """Write a file, which appears whole or not at all."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise TestbedError(f"cannot write {path}: {error.strerror}") from error
