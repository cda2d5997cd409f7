# SPDX-License-Identifier: BSD-2-Clause
"""A user's own driver, as `--driver` gives it: what it is, and the programs that come of it."""

import hashlib
import re
import shutil
import subprocess
import tempfile
import warnings
import weakref
from codecs import BOM_UTF8
from collections.abc import Callable
from pathlib import Path

from capio.build import compiler, net
from capio.build.executable import SOURCE_SUFFIXES, Abi, check_program, checked_abi
from capio.build.inputs import CROSS_COMPILE
from capio.build.sdk import Sdk
from capio.errors import InputError

SOURCE_COPY, EXECUTABLE_COPY = "driver.c", "driver.elf"

_DIGEST_LENGTH = 20
_EMBEDDED = re.compile(r'\.(?:incbin|include)\s+"([^"]+)"')
# As guest/pack.mk links them.
_SERVERS = {
    "echo-raw": ("-Wl,--whole-archive", "-lecho-raw", "-Wl,--no-whole-archive", "-lapps"),
    "echo-lwip": ("-Wl,--whole-archive", "-lecho-lwip", "-Wl,--no-whole-archive", "-lapps"),
    "memcached-lwip": ("-l:memcached.a", "-l:libevent.a", "-lcapio-sockets"),
}


class Driver:
    """A program that calls capio_ready(), or a driver of <capio/net.h>, or both."""

    def __init__(self, path: Path, sdk: Callable[..., Sdk], abi: Abi | None = None) -> None:
        """Compile it, or raise InputError. `sdk(abi=)` may build, so only a source calls it.

        Without `abi`, a source is hybrid, and an executable is what its header says.
        """
        self.abi: Abi = abi or "hybrid"
        self.path = path.absolute()
        self.program: Path | None = None
        """Its executable, if it has a main()."""
        self.functions: set[str] = set()
        """The names that its source exports."""
        self._data = _read(path)
        self._included: list[bytes] = []
        self._folder = Path(tempfile.mkdtemp(prefix="capio-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        (own := self._folder / "own").mkdir()
        if path.suffix in SOURCE_SUFFIXES:
            if self.abi == "hybrid":
                compiler.find()
            self._sdk = sdk(abi=self.abi)
            self._compile(own / path.stem)
        else:
            check_program(path, self._data)
            self.abi = checked_abi(path, self._data, abi)
            self.program = own / path.name
            self.program.write_bytes(self._data)

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def digest(self) -> str:
        """Of the file and of the user's headers and handlers that it includes."""
        texts = [self._data, *self._included]
        if self.path.suffix in SOURCE_SUFFIXES:  # however an editor or git saved them
            texts = [text.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n") for text in texts]
        return hashlib.sha256(b"\0".join(texts)).hexdigest()[:_DIGEST_LENGTH]

    @property
    def copy(self) -> tuple[str, bytes] | None:
        """A file's name and contents that serve as well as the original, if one file can."""
        if self.path.suffix not in SOURCE_SUFFIXES:
            return EXECUTABLE_COPY, self._data
        if self.path.suffix == ".c" and not self._included:
            return SOURCE_COPY, self._data
        if self.program and self.lack_of_servers:
            return EXECUTABLE_COPY, self.program.read_bytes()
        return None

    @property
    def lack_of_servers(self) -> str | None:
        """Why the servers cannot be linked with it, if they cannot."""
        missing = [f"{name}()" for name in net.REQUIRED if name not in self.functions]
        if not missing:
            return None
        if self.path.suffix not in SOURCE_SUFFIXES:
            why = "is an executable: give its source"
        elif len(missing) == len(net.REQUIRED):
            why = "does not"
        else:
            why = f"does not define {', '.join(missing)}"
        return f"needs a driver that fills in <capio/net.h>, and {self.name} {why}"

    def server(self, name: str) -> Path:
        """One of a pack's servers, such as "echo-lwip", linked with this driver instead."""
        if lack := self.lack_of_servers:
            raise InputError(f"{name} {lack}")
        if not (path := self._folder / name).exists():
            words = ["interface.o", *_SERVERS[name]]
            compiler.compile_program(self._sdk, words, self._folder, path, own_driver=True)
        return path

    def _compile(self, program: Path) -> None:
        folder = self._folder
        rule = folder / "headers.d"
        # A name that starts with - or @ would be an option to gcc.
        words = ["-c", f"./{self.name}", "-MMD", "-MF", str(rule), "-MT", "driver"]
        (compiled := folder / "objects" / self.name).parent.mkdir()
        if said := compiler.compile_program(self._sdk, words, self.path.parent, compiled):
            warnings.warn(said, compiler.CompilerWarning, stacklevel=1)
        compiled.rename(folder / "driver.o")
        used = (self.path.parent / name for name in _prerequisites(rule) + self._embedded())
        others = dict.fromkeys(path for path in used if path != self.path and path.is_file())
        self._included = list(map(_read, others))
        self.functions = set(self._binutil("nm", "-gj", "--defined-only", "driver.o").split())

        if "main" in self.functions:
            compiler.compile_program(self._sdk, ["driver.o"], folder, program)
            self.program = program
        elif self.lack_of_servers:
            raise InputError(f"with no main(), --driver {self.lack_of_servers}")
        if not self.lack_of_servers:
            # Its main() and its other names must not meet those of the servers.
            self._binutil("objcopy", "-wG", "capio_nic_*", "driver.o", "interface.o")
            self.server("echo-raw")
            self.server("echo-lwip")

    def _embedded(self) -> list[str]:
        """The files that its assembly takes in, such as an interrupt handler."""
        listing = self._folder / "driver.s"
        stage = ["-S"] if self.path.suffix == ".c" else ["-E", "-xassembler-with-cpp"]
        compiler.compile_program(self._sdk, [*stage, f"./{self.name}"], self.path.parent, listing)
        return _EMBEDDED.findall(listing.read_text(errors="surrogateescape"))

    def _binutil(self, tool: str, *arguments: str) -> str:
        command = [f"{CROSS_COMPILE}{tool}", *arguments]
        return subprocess.check_output(command, cwd=self._folder, text=True, errors="replace")


def _prerequisites(rule: Path) -> list[str]:
    """The files in a rule that gcc wrote for make. It writes none for plain assembly."""
    text = rule.read_text(errors="surrogateescape") if rule.exists() else ""
    words = re.findall(r"(?:\\.|\S)+", text.replace("\\\n", " "))[1:]
    return [re.sub(r"\\([ \t#])", r"\1", word).replace("$$", "$") for word in words]


def _read(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file: --driver takes a C file or an executable")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
