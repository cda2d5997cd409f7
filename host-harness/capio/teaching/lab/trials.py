# SPDX-License-Identifier: BSD-2-Clause
"""Builds programs for either ABI and runs them, to show a student what happens."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from capio import manifest
from capio.build.executable import Abi
from capio.errors import InputError
from capio.manifest import Mapping
from capio.manifest.loader import from_text
from capio.teaching import guests
from capio.teaching.lab.compiling import Program
from capio.teaching.lab.exercises import DEVICE
from capio.teaching.lab.running import Arguments, Run, Runner
from capio.teaching.lab.workshop import Workshop

_SYMBOL = re.compile(r"@([A-Za-z_]\w*)")
_ACCEPT = """
[[accept]]
hazard = ["interrupts", "dma-address", "dma-length", "dma-format", "unknown"]
reason = "the lesson is about what pages allow"
"""
_SHOWN_ACCESSES = 8


@dataclass(frozen=True)
class Trial:
    """A program to run. An argument @NAME stands for the address of its function or variable."""

    name: str
    source: bytes
    abi: Abi
    arguments: Arguments
    mapping: Mapping = Mapping.SLICES


class Trials(ExitStack):
    """Compiles them all at once, so that those with the same mapping share a guest."""

    def __init__(self, workshop: Workshop, trials: Sequence[Trial]) -> None:
        super().__init__()
        self.programs = {one: workshop.compile(one.name, one.source, one.abi) for one in trials}
        self._arguments = {
            trial: tuple(_resolved(word, program) for word in trial.arguments)
            for trial, program in self.programs.items()
        }
        self._runners: dict[Mapping, Runner] = {}
        for mapping in {trial.mapping for trial in trials}:
            policy, programs = _manifest(mapping), self.programs.values()
            runner = workshop.runner(policy, programs, self._arguments.values())
            self._runners[mapping] = self.enter_context(runner)

    def command(self, trial: Trial) -> str:
        """With the addresses filled in."""
        return shlex.join([trial.name, *self._arguments[trial]])

    def run(self, trial: Trial) -> Run:
        """It must have compiled. Raises RunawayError."""
        return self._runners[trial.mapping].run(self.programs[trial], self._arguments[trial])


def log_of(run: Run) -> Iterator[str]:
    """Its accesses to the device, and its first fault with the lines that led there."""
    shown = list(dict.fromkeys(map(guests.describe, run.accesses)))
    yield from shown[:_SHOWN_ACCESSES]
    if more := len(shown[_SHOWN_ACCESSES:]):
        yield f"and {more:,} more"
    if run.faults:
        yield from guests.describe(run.faults[0]).splitlines()
    library = None
    for function, line in run.stack():
        if line is None:
            library = function.lstrip("_")
            continue
        if library:
            yield f"  in the library's {library}"
        yield f"  in {function}, {run.program.file.name}:{line}"
        yield f"      {run.program.line(line)}"
        library = None


def _manifest(mapping: Mapping) -> manifest.Manifest:
    policy = manifest.load(DEVICE)
    if mapping is Mapping.SLICES:
        return policy
    return from_text(f'mapping = "pages"\n{policy.text}{_ACCEPT}', policy.path)


def _resolved(word: str, program: Program) -> str:
    if program.problem or not (name := _SYMBOL.fullmatch(word)):
        return word
    with program.executable.open("rb") as file:
        table = ELFFile(file).get_section_by_name(".symtab")
        symbols = table.iter_symbols() if isinstance(table, SymbolTableSection) else ()
        source = None  # the library's static functions may have any name
        for symbol in symbols:
            if symbol["st_info"]["type"] == "STT_FILE":
                source = symbol.name
            elif symbol.name == name[1] and (
                source == program.file.name or symbol["st_info"]["bind"] != "STB_LOCAL"
            ):
                return hex(symbol["st_value"])
    raise InputError(f"{program.file.name} has no {name[1]}, whose address {word} asks for")
