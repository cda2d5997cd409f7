# SPDX-License-Identifier: BSD-2-Clause
"""Compile users' programs for the guest."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from capio.build import net
from capio.build.inputs import CROSS_COMPILE, HANDLER_COMPILER
from capio.errors import InputError, TestbedError
from capio.quick_cc import Command
from capio.tether import ending

COMPILER = f"{CROSS_COMPILE}gcc"
_C_LIBRARY = "libc.a"
_SOCKETS = "-lcapio-sockets"
_TWO_DRIVERS = re.compile(r"multiple definition of .capio_nic_")


class CompilerWarning(UserWarning):
    """The C compiler had something to say."""


def compile_flags(sdk: Sequence[Path], march: str = "armv8.2-a") -> list[str]:
    """What every file is compiled with. `sdk` is from `Artifacts.sdk`."""
    return [
        *("-O2", "-g", f"-march={march}", "-pthread", "-Wall", "-Wextra", "-D_GNU_SOURCE="),
        *_includes(sdk),
    ]


def link_flags(sdk: Sequence[Path], own_driver: bool = False) -> list[str]:
    """What follows a program's own objects. The guest has no dynamic linker.

    Only the first pack can serve <capio/net.h>, and with `own_driver` none does.
    """
    drivers = [
        str(_private(path) if number or own_driver else path)
        for number, pack in enumerate(sdk[:-1])
        for path in sorted(pack.glob("lib/*.a"))
    ]
    # Each may use those after it. The weak defaults come first, so that what a program's own
    # driver leaves out never pulls in a pack's, and again last, for a driver that calls one.
    libraries = ["-llwip", "-lcapio-net", *drivers, "-lcapio-net", "-lcapio"]
    folders = [f"-L{folder / 'lib'}" for folder in sdk]
    return ["-static", "-pthread", "-Wl,--gc-sections", *folders, *libraries]


def _private(library: Path) -> Path:
    private = library.parent / "private" / library.name
    return private if private.exists() else library


def _includes(sdk: Sequence[Path]) -> list[str]:
    return [word for folder in sdk for word in ("-isystem", str(folder / "include"))]


def _socket_layer(sdk: Sequence[Path]) -> list[str]:
    """As ON_LWIP_SOCKETS in guest/pack.mk. The C library's own calls are wrapped too."""
    wraps = sdk[-1] / "lib" / "capio-sockets.wraps"
    return [f"-Wl,@{wraps}", "-Wl,--whole-archive", _SOCKETS, "-Wl,--no-whole-archive"]


def find() -> str:
    """The cross compiler. A machine that was set up from a bundle may have none."""
    if compiler := shutil.which(COMPILER):
        answer = subprocess.run([compiler, f"-print-file-name={_C_LIBRARY}"], capture_output=True)
        if answer.stdout.startswith(b"/"):
            return compiler
    raise TestbedError(
        f"compiling for the guest needs {COMPILER} and its C library. Install them with: "
        "sudo apt-get install gcc-aarch64-linux-gnu libc6-dev-arm64-cross"
    )


def command(sdk: Sequence[Path], arguments: Sequence[str], own_driver: bool = False) -> list[str]:
    """The compiler's command line. `arguments` come after our flags, and so override them."""
    own = [word for word in arguments if word != _SOCKETS]
    layer = _socket_layer(sdk) if _SOCKETS in arguments else []
    return Command([find(), *compile_flags(sdk)], [*layer, *link_flags(sdk, own_driver)]).line(own)


def find_for_handlers() -> str:
    """The compiler of interrupt handlers."""
    if compiler := shutil.which(HANDLER_COMPILER):
        return compiler
    raise TestbedError(
        f"compiling an interrupt handler needs {HANDLER_COMPILER}. Install it with: "
        "sudo apt-get install clang"
    )


def handler_command(sdk: Sequence[Path], arguments: Sequence[str]) -> list[str]:
    """The command line that compiles an interrupt handler to eBPF, as guest/rules.mk does."""
    return [
        find_for_handlers(),
        *("-target", "bpfel", "-mcpu=v3", "-O2", "-ffreestanding", "-nostdlibinc"),
        *("-fno-jump-tables", "-fno-stack-protector", "-Wall", "-Wextra"),
        *(*_includes(sdk), "-c", *arguments),
    ]


def compile_program(
    sdk: Sequence[Path],
    arguments: Sequence[str],
    folder: Path,
    output: Path,
    own_driver: bool = False,
) -> str:
    """Compile and link, in `folder`. Returns the warnings. Errors raise InputError."""
    try:
        return run(command(sdk, [*arguments, "-o", str(output)], own_driver), folder, output)
    except InputError as error:
        if own_driver or not _TWO_DRIVERS.search(str(error)):
            raise InputError(net.explained(str(error))) from None
    return compile_program(sdk, arguments, folder, output, own_driver=True)


def run(line: Sequence[str | Path], folder: Path, output: Path) -> str:
    """Run a compiler that makes `output`. Returns the warnings. Errors raise InputError."""
    done = subprocess.run(
        line, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        said = done.stderr.rstrip() or f"{Path(line[0]).name} {ending(done.returncode)}"
        raise InputError(f"cannot compile {output.name}:\n{said}")
    return done.stderr
