# SPDX-License-Identifier: BSD-2-Clause
"""Compiles users' programs, and runs each in a fresh guest."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from capio import manifest as manifests
from capio.build.executable import SOURCE_SUFFIXES, Abi, checked_abi
from capio.errors import InputError
from capio.machine import Config, Limits
from capio.machine.config import LogLevel
from capio.machine.process import TIMEOUT
from capio.machine.requests import check_arguments
from capio.manifest import Manifest
from capio.manifest.reading import unknown
from capio.manifest.weakening import weaken
from capio.testing import files
from capio.testing import target as targets
from capio.testing.ending import ExpectedEnding
from capio.testing.errors import public
from capio.testing.guest import Guests, read_program
from capio.testing.launch import Launch, check_timeout
from capio.testing.program import Program
from capio.testing.target import Expectation
from capio.testing.witness import witness
from capio.trace import Access, Fault, Span
from capio.trace.query import check_choice

__tracebackhide__ = True

_OF_THE_PROCESS = "root", "role", "user", "follow_forks"
_OF_THE_GUEST = "cpus", "memory_mib", "files", "defences_off", "log_level", "limits"


class Options(TypedDict, total=False):
    """What every way to run a program takes."""

    manifest: Manifest | Path | str
    """A file, or the name of a shipped one. The default is `manifest.DEFAULT`."""
    mapping: Literal["pages"]
    """For a control: that manifest with only page tables to enforce it."""
    abi: Abi
    """What a source file is compiled for. The default is "hybrid". An executable says itself."""
    root: bool
    role: str
    """It runs as the user that the manifest gives this role to."""
    user: int
    follow_forks: bool
    """Whether a fault that kills one of its descendants fails the test. By default it does."""
    cpus: int
    memory_mib: int
    files: Mapping[str, bytes | Path | str]
    """Further files for the guest, by absolute path."""
    defences_off: Sequence[str]
    log_level: LogLevel
    limits: Limits
    timeout: float
    """Seconds for the program to get ready, and again to end."""


class Testbed:
    """The `testbed` fixture. Relative paths start at the folder of the test's file.

    A program is a source file, or a static executable such as `compile` makes. It must call
    `capio_ready()` once it has attached to the device. For one that does not, `ready` gives the
    text that it prints when it is up, and its trace then begins when it starts.
    """

    __test__ = False  # pytest would take the name for a test class

    def __init__(self, guests: Guests, folder: Path) -> None:
        self.guests = guests
        self.folder = folder

    @public
    def compile(
        self,
        source: Path | str,
        *more: Path | str,
        manifest: Manifest | Path | str = manifests.DEFAULT,
        abi: Abi = "hybrid",
    ) -> Path:
        """Link a program, as `capio cc` does. `more` is further sources, and flags.

        The driver of the manifest's device serves <capio/net.h>.
        """
        check_choice("abi", abi, Abi)
        words = [_as_text(word) for word in (source, *more)]
        device = self._manifest({"manifest": manifest}).device
        return self.guests.compile(words, self.folder, device, abi)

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
        target: str | Span | int | None = None,
        access: Access | None = None,
        ready: str | None = None,
        **options: Unpack[Options],
    ) -> Program:
        """Run a program. Fail unless it exits with `status`, or dies of a logged `fault`.

        `target` and `access` say where the fault must be. Without a target, a fault through an
        integer pointer or a null capability must be on an access that the manifest forbids.
        """
        manifest = options["manifest"] = self._manifest(options)
        ExpectedEnding(status, fault, target, access).validate(manifest)
        started = self.start(program, *args, ready=ready, **options)
        timeout = options.get("timeout", TIMEOUT)
        started.wait(status=status, fault=fault, target=target, access=access, timeout=timeout)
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
        if options.get("log_level", "all") != "all":
            raise InputError('an attack is judged by every access, so it needs log_level="all"')
        attacker = self._prepare(program, args, None, manifest, options)
        timeout = options.get("timeout", TIMEOUT)
        seen = witness(attacker.machine, attacker.process, attempt, timeout)
        attacker.judged = True
        targets.hold_to(expect, seen)
        attacker.check_children(timeout)
        return Program(attacker, witnessed=True)

    def _manifest(self, options: Options) -> Manifest:
        for name in options.keys() - Options.__optional_keys__:
            raise InputError(unknown("option", name, sorted(Options.__optional_keys__)))
        manifest = self._load(options.get("manifest", manifests.DEFAULT))
        check_choice("mapping", mapping := options.get("mapping"), Literal["pages"])
        return weaken(manifest, pages=True) if mapping and manifest.mapping != mapping else manifest

    def _load(self, given: Manifest | Path | str) -> Manifest:
        if isinstance(given, Manifest):
            return given
        is_shipped = isinstance(given, str) and given.lower() in manifests.shipped()
        return manifests.load(given if is_shipped else self.folder / given)

    def _prepare(
        self,
        program: Path | str,
        args: Sequence[str],
        ready: str | None,
        manifest: Manifest,
        options: Options,
    ) -> Launch:
        """Boot, and run the program until it is ready. Unless `ready` is given, it is stopped."""
        check_timeout(timeout := options.get("timeout", TIMEOUT))
        check_arguments(args)
        if not isinstance(ready, str | None):
            raise InputError(f"ready is the text that the program prints, not {ready!r}")
        check_choice("abi", abi := options.get("abi"), Abi)
        executable = self.folder / _as_text(program)
        if executable.suffix in SOURCE_SUFFIXES:
            words = [_as_text(program)]
            executable = self.guests.compile(words, self.folder, manifest.device, abi or "hybrid")
        elif abi:
            checked_abi(Path(program), read_program(executable), abi)
        config = Config(manifest=manifest, **_among(options, _OF_THE_GUEST))
        config.user_of(options.get("role"))  # refuses a wrong one before the boot
        guest = self.guests.boot(files.loaded(config, self.folder.joinpath), [executable])
        return guest.prepare(executable, args, ready, timeout, **_among(options, _OF_THE_PROCESS))


def _as_text(word: object) -> str:
    if not isinstance(word, str | os.PathLike):
        raise InputError(f"a program, a source or a flag is a str or a Path, not {word!r}")
    return os.fsdecode(word)


def _among(options: Options, names: Sequence[str]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in names and value is not None}
