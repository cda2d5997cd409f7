# SPDX-License-Identifier: BSD-2-Clause
"""`capio doctor`. It builds nothing, installs nothing and uses no network."""

import os
import platform
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypeAlias

import typer

import capio
from capio import build, machine, paths
from capio.build import mirrors, prebuilt, prerequisites, session, toolchain
from capio.cli.options import QemuOption, ToolchainOption
from capio.errors import CapioError, TestbedError
from capio.text import PlainConsole

State: TypeAlias = Literal["ok", "note", "missing"]

_BUILD_BYTES = 3 * 10**9
_RUN_BYTES = 500 * 10**6
_OPTIONAL = {
    "cc": "compiling your own guest programs",
    "handlers": "compiling your own interrupt handlers",
    "gdb": "capio shell --gdb",
    "eval": "memcached's part of capio eval",
}
_STYLES = {"ok": "green", "note": "yellow", "missing": "red"}


class Finding(NamedTuple):
    """Only what is `missing` stands in the way of `capio run`."""

    state: State
    subject: str
    text: str
    remedy: str = ""


def doctor(
    qemu: QemuOption = None,
    packages: Annotated[
        bool, typer.Option("--packages", help="Only print the Debian packages that a build lacks.")
    ] = False,
    with_toolchain: ToolchainOption = False,
) -> None:
    """Say what this machine lacks, and how to get it. Exit with 3 if `capio run` cannot work."""
    terminal = PlainConsole()
    if packages:
        parts = build.parts(qemu) + toolchain.PARTS * with_toolchain
        terminal.say(" ".join(prerequisites.missing(parts)))
        return
    artifacts, findings = None, []
    try:
        artifacts = build.cached(qemu=qemu)
    except TestbedError as error:
        findings.append(Finding("missing", "guest", str(error)))
    findings += [*_examine(artifacts, qemu), _toolchain("missing" if with_toolchain else "note")]
    for state, subject, text, remedy in findings:
        terminal.say(f"{state:8} {subject:10} {text}", _STYLES[state])
        for line in remedy.splitlines():
            terminal.say(f"{'':20}{line}")
    if any(finding.state == "missing" for finding in findings):
        terminal.say("Not ready: see what is missing above.", "red")
        raise typer.Exit(TestbedError.exit_status)
    terminal.say("Ready to run: try `capio demo`." if artifacts else "Ready for `capio build`.")


def _examine(artifacts: build.Artifacts | None, qemu: Path | None) -> Iterator[Finding]:
    python = platform.python_version()
    yield Finding("ok", "capio", f"{capio.__version__} on Python {python}, from {paths.ROOT}")
    yield _attempt("temporary", _temporary_folder)
    if artifacts:
        origin = "a bundle" if "bundle" in artifacts.versions else "a build"
        yield Finding("ok", "guest", f"Linux {artifacts.versions.get('linux')}, from {origin}")
    else:
        yield from _examine_for_build(qemu)
    if emulator := qemu or (artifacts.qemu if artifacts else None):
        yield _emulator(emulator)
    for part, purpose in _OPTIONAL.items():
        if absent := prerequisites.missing([part]):
            yield Finding("note", part, f"lacking, for {purpose}", prerequisites.remedy(absent))
        else:
            yield Finding("ok", part, f"there, for {purpose}")


def _examine_for_build(qemu: Path | None) -> Iterator[Finding]:
    other = ", and the cache's bundles are of other sources" if prebuilt.any_installed() else ""
    ways = "`capio build` compiles it; `capio build --from BUNDLE` needs no tools or mirror"
    yield Finding("note", "guest", f"not built{other}", ways)
    yield _attempt("cache", _cache)
    if absent := prerequisites.missing(build.parts(qemu)):
        remedy = prerequisites.remedy(absent)
        if "apt" in absent:
            remedy = "capio builds on Debian 12 and 13. Make a bundle there, or use a container"
        yield Finding("missing", "tools", ", ".join(absent.values()), remedy)
    else:
        yield Finding("ok", "tools", "all that a build needs")
    if "apt" not in absent:
        yield _attempt("mirror", _mirror)


def _toolchain(if_lacking: State) -> Finding:
    purpose = "for pure-capability C"
    try:
        found = toolchain.cached()
    except CapioError as error:
        return Finding(if_lacking, "toolchain", str(error))
    if absent := prerequisites.missing([toolchain.TO_RUN] if found else toolchain.PARTS):
        return Finding(if_lacking, "toolchain", f"lacking, {purpose}", prerequisites.remedy(absent))
    if not found:
        return Finding("note", "toolchain", f"not built, {purpose}", "capio build --toolchain")
    return Finding("ok", "toolchain", f"{found.compiler}, from {found.origin}")


def _attempt(subject: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding("ok", subject, check())
    except (CapioError, OSError) as error:
        return Finding("missing", subject, str(error))


def _temporary_folder() -> str:
    return _room(Path(tempfile.gettempdir()), _RUN_BYTES, "TMPDIR")


def _cache() -> str:
    cache = paths.cache_dir()
    session.check_path(cache)
    paths.cache_room()
    return _room(cache, _RUN_BYTES if any(cache.glob("linux/products/*")) else _BUILD_BYTES)


def _room(folder: Path, needed: int, setting: str = "CAPIO_CACHE") -> str:
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise TestbedError(f"cannot write in {nearest}: set {setting} to another folder")
    free = shutil.disk_usage(nearest).free
    found = f"{folder} has {free / 1e9:.1f} GB free"
    if free < needed:
        raise TestbedError(f"{found}, and needs {needed / 1e9:g}: make room, or set {setting}")
    return found


def _mirror() -> str:
    return mirrors.without_login(mirrors.choose().main)


def _emulator(path: Path) -> Finding:
    try:
        found = machine.probe(path)
    except CapioError as error:
        if lost := _lost_libraries(path):
            remedy = prerequisites.remedy(prerequisites.missing(["emulator"]))
            return Finding("missing", "emulator", f"{path} needs {', '.join(lost)}", remedy)
        return Finding("missing", "emulator", str(error))
    log = "with" if found.has_access_log else "without"
    return Finding("ok", "emulator", f"QEMU {found.version}, {log} the access log")


def _lost_libraries(program: Path) -> list[str]:
    try:
        listing = subprocess.run(["ldd", program.absolute()], capture_output=True, text=True).stdout
    except OSError:
        return []
    return [line.split()[0] for line in listing.splitlines() if line.endswith("=> not found")]
