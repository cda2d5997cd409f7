# SPDX-License-Identifier: BSD-2-Clause
"""Compile users' programs for the guest."""

import json
import re
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from capio.build import net
from capio.build.executable import Abi
from capio.build.files import write
from capio.build.inputs import CROSS_COMPILE, HANDLER_COMPILER, File
from capio.build.sdk import Sdk
from capio.errors import InputError, TestbedError
from capio.quick_cc import PURECAP_FLAG, SOCKETS_FLAG, Command, memo
from capio.tether import ending

COMPILER = f"{CROSS_COMPILE}gcc"
_C_LIBRARY = "libc.a"
_TWO_DRIVERS = re.compile(r"(multiple definition of .|duplicate symbol: )capio_nic_")


class CompilerWarning(UserWarning):
    """The C compiler had something to say."""


def abi_for(arguments: Sequence[str], otherwise: Abi = "hybrid") -> Abi:
    """-mabi=purecap among a compiler's arguments chooses too."""
    return "purecap" if PURECAP_FLAG in arguments else otherwise


def compile_flags(sdk: Sdk) -> list[str]:
    """What every file is compiled with. `sdk` is from `Artifacts.sdk`."""
    target = ["-march=armv8.2-a"] if sdk.abi == "hybrid" else ["-march=morello", PURECAP_FLAG]
    return ["-O2", "-g", *target, "-pthread", "-Wall", "-Wextra", "-D_GNU_SOURCE=", *_includes(sdk)]


def link_flags(sdk: Sdk, own_driver: bool = False) -> list[str]:
    """What follows a program's own objects. The guest has no dynamic linker.

    Only one pack can serve <capio/net.h>, and with `own_driver` none does.
    """
    drivers = [
        str(_private(path) if own_driver or pack != sdk.driver else path)
        for pack in sdk.packs
        for path in sorted(pack.glob("*.a"))
    ]
    # Each may use those after it. The weak defaults come first, so that what a program's own
    # driver leaves out never pulls in a pack's, and again last, for a driver that calls one.
    libraries = ["-llwip", "-lcapio-net", *drivers, "-lcapio-net", "-lcapio"]
    folders = [f"-L{folder}" for folder in sdk.libraries]
    return ["-static", "-pthread", "-Wl,--gc-sections", *folders, *libraries]


def _private(library: Path) -> Path:
    private = library.parent / "private" / library.name
    return private if private.exists() else library


def _includes(sdk: Sdk) -> list[str]:
    return [word for folder in sdk.includes for word in ("-isystem", str(folder))]


def _socket_layer(sdk: Sdk) -> list[str]:
    """As ON_LWIP_SOCKETS in guest/pack.mk. The C library's own calls are wrapped too."""
    wraps = sdk.base / "capio-sockets.wraps"
    return [f"-Wl,@{wraps}", "-Wl,--whole-archive", SOCKETS_FLAG, "-Wl,--no-whole-archive"]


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


def command(sdk: Sdk, arguments: Sequence[str], own_driver: bool = False) -> list[str]:
    """The compiler's command line. `arguments` come after our flags, and so override them."""
    return _command(sdk, own_driver).line(arguments)


def _command(sdk: Sdk, own_driver: bool = False) -> Command:
    start = [str(sdk.purecap_compiler or find()), *compile_flags(sdk)]
    return Command(start, _socket_layer(sdk), link_flags(sdk, own_driver))


def remember(sdk: Sdk, stamp: str) -> None:
    """For `quick_cc`, whose `stamp` must be from before any source was read."""
    found = _command(sdk)
    text = json.dumps([stamp, found.start, found.socket_layer, found.libraries])
    with suppress(OSError):  # a read-only cache is only slower
        write(memo(), File(text.encode()))


def find_for_handlers() -> str:
    """The compiler of interrupt handlers."""
    if compiler := shutil.which(HANDLER_COMPILER):
        return compiler
    raise TestbedError(
        f"compiling an interrupt handler needs {HANDLER_COMPILER}. Install it with: "
        "sudo apt-get install clang"
    )


def handler_command(sdk: Sdk, arguments: Sequence[str]) -> list[str]:
    """The command line that compiles an interrupt handler to eBPF, as guest/rules.mk does."""
    return [
        find_for_handlers(),
        *("-target", "bpfel", "-mcpu=v3", "-O2", "-ffreestanding", "-nostdlibinc"),
        *("-fno-jump-tables", "-fno-stack-protector", "-Wall", "-Wextra"),
        *(*_includes(sdk), "-c", *arguments),
    ]


def compile_program(
    sdk: Sdk,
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
            cause = f"\n{sdk.lack}" if sdk.lack and "undefined symbol" in str(error) else ""
            raise InputError(net.explained(str(error)) + cause) from None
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
