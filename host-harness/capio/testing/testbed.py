# SPDX-License-Identifier: BSD-2-Clause
"""Compiles users' programs, and runs each in a fresh guest."""

import itertools
import os
import struct
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict, Unpack

from capio import manifest as manifests
from capio.build import compiler
from capio.errors import InputError
from capio.machine import Config
from capio.machine.process import TIMEOUT
from capio.manifest import Manifest
from capio.manifest.reading import unknown
from capio.scenarios.witness import witness
from capio.testing import target as targets
from capio.testing.errors import public
from capio.testing.launch import Guests, Launch
from capio.testing.program import Program, check_ending
from capio.testing.target import Expectation
from capio.trace import Access, Fault, Span

__tracebackhide__ = True

_GUEST_FOLDER = "/test"
_SOURCES = {".c", ".S", ".s"}
_ELF = struct.Struct("<4s14xH")
_AARCH64 = 183


class Options(TypedDict, total=False):
    """What every way to run a program takes."""

    manifest: Manifest | Path | str
    """A file, or the name of a shipped one. The default is "e1000e"."""
    root: bool
    cpus: int
    files: Mapping[str, bytes | Path]
    """Further files for the guest, by absolute path."""
    defences_off: Sequence[str]
    timeout: float
    """Seconds for the program to get ready, and again to end."""


class CompilerWarning(UserWarning):
    """The C compiler had something to say."""


class Testbed:
    """The `testbed` fixture. Relative paths start at the folder of the test's file.

    A program is a source file, or a static executable such as `compile` makes. It must call
    `capio_ready()` once it has attached to the device. For one that does not, `ready` gives the
    text that it prints when it is up, and its trace then begins when it starts.
    """

    __test__ = False  # pytest would take the name for a test class

    def __init__(self, guests: Guests, folder: Path) -> None:
        self._guests = guests
        self._folder = folder
        self._builds = itertools.count(1)

    @public
    def compile(self, source: Path | str, *more: Path | str) -> Path:
        """Link a program, as `capio cc` does. `more` is further sources, and flags."""
        output = self._guests.logs / f"build-{next(self._builds)}" / Path(source).stem
        output.parent.mkdir(parents=True, exist_ok=True)
        words = [os.fspath(word) for word in (source, *more)]
        if said := compiler.compile_program(
            self._guests.artifacts.sdk, words, self._folder, output
        ):
            warnings.warn(said, CompilerWarning, stacklevel=3)
        return output

    @public
    def start(
        self, program: Path | str, *args: str, ready: str | None = None, **options: Unpack[Options]
    ) -> Program:
        """Start a driver, and return once it is ready. The test fails if it later crashes."""
        launch = self._prepare(program, args, ready, self._manifest(options), options)
        if ready is None:
            launch.process.resume()
        return Program(launch)

    @public
    def run(
        self,
        program: Path | str,
        *args: str,
        status: int = 0,
        fault: Fault | None = None,
        ready: str | None = None,
        **options: Unpack[Options],
    ) -> Program:
        """Run a program. Fail unless it exits with `status`, or dies of a logged `fault`."""
        check_ending(status, fault)
        started = self.start(program, *args, ready=ready, **options)
        started.wait(status=status, fault=fault, timeout=options.get("timeout", TIMEOUT))
        return started

    @public
    def attack(
        self,
        program: Path | str,
        *args: str,
        target: str | Span,
        expect: Expectation,
        access: Access = "write",
        **options: Unpack[Options],
    ) -> Program:
        """Run one attempt on `target`. Fail unless the judge of `capio run` finds `expect`."""
        manifest = self._manifest(options)
        attempt = targets.attempt(manifest, target, access, expect)
        attacker = self._prepare(program, args, None, manifest, options)
        timeout = options.get("timeout", TIMEOUT)
        seen = witness(attacker.machine, attacker.process, attempt, timeout)
        attacker.judged = True
        targets.hold_to(expect, seen)
        return Program(attacker)

    def _manifest(self, options: Options) -> Manifest:
        for name in options.keys() - Options.__optional_keys__:
            raise InputError(unknown("option", name, sorted(Options.__optional_keys__)))
        given = options.get("manifest", manifests.DEFAULT)
        if isinstance(given, Manifest):
            return given
        is_shipped = isinstance(given, str) and given.lower() in manifests.shipped()
        return manifests.load(given if is_shipped else self._folder / given)

    def _prepare(
        self,
        program: Path | str,
        args: Sequence[str],
        ready: str | None,
        manifest: Manifest,
        options: Options,
    ) -> Launch:
        """Boot, and run the program until it is ready. Unless `ready` is given, it is stopped."""
        is_source = Path(program).suffix in _SOURCES
        executable = self.compile(program) if is_source else self._folder / program
        in_guest = f"{_GUEST_FOLDER}/{executable.name}"
        files = {
            name: data if isinstance(data, bytes) else _read(self._folder / data)
            for name, data in options.get("files", {}).items()
        }
        config = Config(
            manifest=manifest,
            cpus=options.get("cpus", 1),
            defences_off=options.get("defences_off", ()),
            files=files | {in_guest: _read_executable(executable)},
        )
        machine = self._guests.boot(config)
        launch = Launch(machine, executable, [in_guest, *args], options.get("root", False))
        self._guests.launches.append(launch)
        launch.await_ready(ready, options.get("timeout", TIMEOUT))
        return launch


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _read_executable(path: Path) -> bytes:
    data = _read(path)
    if len(data) < _ELF.size or _ELF.unpack_from(data) != (b"\x7fELF", _AARCH64):
        raise InputError(f"{path} is neither a C file nor an AArch64 executable: see `capio cc`")
    return data
