# SPDX-License-Identifier: BSD-2-Clause
"""Compiles a student's file, which may be made to exhaust the compiler or to read other files."""

import os
import re
import secrets
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from capio.build import compiler
from capio.build.executable import Abi, loaded_part
from capio.build.sdk import Sdk
from capio.errors import TestbedError
from capio.machine.limits import GIB, MIB, in_units
from capio.teaching.lab import confinement
from capio.tether import ending

_SECONDS = 10
_LARGEST_PROGRAM = 2 * MIB
_MEMORY, _OUTPUT = GIB, 16 * MIB
_LIMITS = f"--cpu={_SECONDS}:{_SECONDS + 1}", f"--data={_MEMORY}", f"--fsize={_OUTPUT}", "--core=0"
# The compiler's shared libraries and clang's own headers. All of /usr/lib might include capio.
_SYSTEM = "/usr/lib/x86_64-linux-gnu", "/usr/lib/llvm-19", "/etc/ld.so.cache", "/dev/urandom"
# The optimiser may drop an access that is out of bounds, or move the variable that it would hit.
_FLAGS = {"hybrid": ["-O0", "-fno-stack-protector"], "purecap": ["-O0", "-Wl,--threads=1"]}
_ERROR = re.compile(r"^\S.*\berror: .*", re.MULTILINE)
_MESSAGE_CHARACTERS = 1 << 14


@dataclass(frozen=True)
class Program:
    """What the compiler made of a source."""

    source: bytes
    file: Path
    """The copy that was compiled, as the debug information names it."""
    executable: Path
    messages: str
    problem: str | None
    """Why there is nothing to run, in one line."""

    def line(self, number: int) -> str:
        """The text of one, from 1. A #line directive can claim any number."""
        lines = self.source.splitlines()[number - 1 : number]
        return b"".join(lines).decode(errors="replace").strip()


class Compiler:
    """Each program gets a folder in `scratch`, with a name that nobody can guess."""

    def __init__(self, sdks: Mapping[Abi, Sdk], scratch: Path, *, confined: bool) -> None:
        """`confined` applies to the pure-capability compiler, which alone is used for marks."""
        self._sdks, self._scratch, self._confined = sdks, scratch, confined
        if not (prlimit := shutil.which("prlimit")):
            raise TestbedError("this needs prlimit: sudo apt-get install util-linux")
        self._prlimit = Path(prlimit)

    def compile(self, name: str, source: bytes, abi: Abi = "purecap") -> Program:
        """`name` is without ".c". Any thread may call this."""
        folder = self._scratch.resolve() / secrets.token_hex(8)
        folder.mkdir()
        file, executable, log = folder / f"{name}.c", folder / name, folder / "messages.txt"
        file.write_bytes(source)
        line = compiler.command(self._sdks[abi], [*_FLAGS[abi], file.name, "-o", name])
        with log.open("w+", encoding="utf-8", errors="replace") as stream:
            status = self._run(line, self._sdks[abi], folder, stream.fileno())
            stream.seek(0)
            messages = stream.read(_MESSAGE_CHARACTERS).replace(f"{folder}/", "")
        log.unlink()
        return Program(source, file, executable, messages, _problem(status, messages, executable))

    def _run(self, line: list[str], sdk: Sdk, folder: Path, output: int) -> int:
        def run() -> int:
            return subprocess.call(
                [self._prlimit, *_LIMITS, *line],
                cwd=folder,
                env={"PATH": os.environ.get("PATH", os.defpath), "TMPDIR": str(folder)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

        if not (self._confined and sdk.purecap_compiler):
            return run()
        ours = [sdk.purecap_compiler.parents[1], *sdk.includes, *sdk.libraries]
        readable = [*ours, self._prlimit, *map(Path, _SYSTEM)]
        return confinement.confined(run, readable, [folder, Path(os.devnull)])


def _problem(status: int, messages: str, executable: Path) -> str | None:
    if status < 0:
        limits = f"{_SECONDS} s, {in_units(_MEMORY)} of memory and {in_units(_OUTPUT)} of output"
        return f"it does not compile within {limits}: the compiler {ending(status)}"
    if status:
        error = _ERROR.search(messages)
        return f"it does not compile: {error[0] if error else f'the compiler {ending(status)}'}"
    if len(loaded_part(executable.read_bytes())) > _LARGEST_PROGRAM:
        return f"it compiles to more than {in_units(_LARGEST_PROGRAM)}"
    return None
