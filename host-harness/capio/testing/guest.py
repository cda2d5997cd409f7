# SPDX-License-Identifier: BSD-2-Clause
"""The guests of a test or a scenario, and the user's programs in them."""

import itertools
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from capio import outputs
from capio.build import Artifacts, compiler
from capio.build.executable import SOURCE_SUFFIXES, Abi, check_program
from capio.errors import InputError
from capio.machine import Config, Machine, ProgramError, Snapshots
from capio.machine.process import TIMEOUT
from capio.manifest import Device
from capio.testing.errors import public
from capio.testing.launch import Launch
from capio.testing.program import Program

__tracebackhide__ = True

_PROGRAMS_FOLDER = "/test"


class Guest(Machine):
    """A machine that holds programs of the user's. The `boot` fixture and scenarios get one."""

    def __init__(
        self,
        *args: Any,
        executables: dict[Path, Path],
        maker: "Guests | None" = None,
        **options: Any,
    ) -> None:
        """`executables` has what each program was compiled to. The rest is for `Machine`."""
        super().__init__(*args, **options)
        self.maker = maker or Guests(self._artifacts, self.directory, None)
        """For a scenario that needs further guests."""
        self.launches: list[Launch] = []
        self.report_progress: Callable[[int], None] = lambda done: None
        """Takes how many of a scenario's `steps` are done."""
        self._executables = executables

    def has_program(self, name: str) -> bool:
        """Whether the pack of its device has put a program on its PATH, such as "echo-raw"."""
        manifest, abi = self.config.manifest, self.config.abi
        return manifest is not None and self._artifacts.has_program(name, manifest.device, abi)

    def executable(self, name: str) -> Path:
        """The guest's /bin/NAME on the host, with its symbols and debug information."""
        assert self.config.manifest is not None
        return self._artifacts.program(name, self.config.manifest.device, self.config.abi)

    def path_of(self, program: Path) -> str:
        """Where one of the programs that the guest was booted with is, in the guest."""
        if program not in self._executables:
            raise InputError(f"{program} is not in this guest: add it to the scenario's `programs`")
        return _in_guest(self._executables[program])

    @public
    def launch(
        self,
        program: Path,
        *args: str,
        ready: str | None = None,
        timeout: float = TIMEOUT,
        **who: Any,
    ) -> Program:
        """Start one of those programs, and return once it has called capio_ready().

        With `ready`, wait instead until it prints that. `who` is its `root`, `role` or `user`, and
        `follow_forks`, as for `Testbed.start`.
        """
        launch = self.prepare(program, args, ready, timeout, **who)
        if ready is None:
            launch.process.resume()
        return Program(launch)

    def prepare(
        self, program: Path, args: Sequence[str], ready: str | None, timeout: float, **who: Any
    ) -> Launch:
        """Like `launch`, but it stays stopped in capio_ready()."""
        argv = [self.path_of(program), *args]
        self.launches.append(launch := Launch(self, self._executables[program], argv, **who))
        launch.await_ready(ready, timeout)
        return launch

    @public
    def check_programs(self) -> None:
        """Fail if a program that was launched has crashed unnoticed."""
        for launch in self.launches:
            process = launch.process
            has_children = launch.watches_children and not process.alone
            if self.has_failed:
                return  # a call has raised that
            if has_children or not launch.judged:
                self.run("true")  # lets the news arrive
            if not (launch.judged or process.running) and launch.await_end(0).status != 0:
                raise ProgramError(f"unnoticed by the test, {launch.outcome()}")
            launch.check_children()


class Guests(ExitStack):
    """Compiles programs into `logs`, and boots guests that last until it is closed."""

    def __init__(
        self,
        artifacts: Artifacts,
        logs: Path,
        snapshots: Snapshots | None,
        interrupt: threading.Event | None = None,
    ) -> None:
        super().__init__()
        self.machines: list[Guest] = []
        self.prepare_purecap: Callable[[], object] = lambda: None
        """Is called before any pure-capability code is needed, to show the progress of a build."""
        self.artifacts = artifacts
        self._logs = logs
        self._snapshots = snapshots
        self._interrupt = interrupt
        self._numbers = itertools.count(1)
        self._builds = itertools.count(1)

    def compile(
        self, words: Sequence[str], folder: Path, device: Device | None = None, abi: Abi = "hybrid"
    ) -> Path:
        """Link a program from sources and flags, in `folder`. The first source names it."""
        output = self._logs / f"build-{next(self._builds)}" / Path(words[0]).stem
        if (abi := compiler.abi_for(words, abi)) == "purecap":
            self.prepare_purecap()
        with outputs.filling(output.parent, [output.name]):
            sdk = self.artifacts.sdk(device, folder, abi)
            said = compiler.compile_program(sdk, words, folder, output)
        if said:
            warnings.warn(said, compiler.CompilerWarning, stacklevel=4)
        return output

    def make(
        self,
        config: Config,
        programs: Iterable[Path] = (),
        directory: Path | None = None,
        *,
        fresh: bool = False,
    ) -> Guest:
        """A guest that has yet to boot, with these executables, or C files for its ABI, in it."""
        executables, files, abi = {}, dict(config.files), config.abi
        if abi == "purecap":
            self.prepare_purecap()
        device = config.manifest.device if config.manifest else None
        for program in programs:
            is_source = program.suffix in SOURCE_SUFFIXES
            executable = self.compile([str(program)], Path(), device, abi) if is_source else program
            if (path := _in_guest(executable)) in files:
                raise InputError(f"`files` cannot have {path}: the program itself goes there")
            executables[program], files[path] = executable, read_program(executable)
        return Guest(
            self.artifacts,
            directory or self._logs / f"machine-{next(self._numbers)}",
            replace(config, files=files),
            None if fresh else self._snapshots,
            self._interrupt,
            executables=executables,
            maker=self,
        )

    def boot(self, config: Config, programs: Iterable[Path] = ()) -> Guest:
        """Its logs go to a folder of its own."""
        self.machines.append(guest := self.enter_context(self.make(config, programs)))
        return guest

    @public
    def check(self) -> None:
        """Fail if a program has crashed, or a machine has failed, behind the test's back."""
        for guest in self.machines:
            guest.check_programs()
        for guest in self.machines:
            guest.check()

    def forgo_long_traces(self) -> None:
        """After a failure: a guest that ran away keeps its raw log, which is slow to decode."""
        for guest in self.machines:
            if guest.flooded:
                guest.keeps_trace = False


def _in_guest(executable: Path) -> str:
    return f"{_PROGRAMS_FOLDER}/{executable.name}"


def read_program(path: Path) -> bytes:
    """The contents of an executable for the guest, or InputError."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    check_program(path, data)
    return data
