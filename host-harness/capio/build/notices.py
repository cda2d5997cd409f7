# SPDX-License-Identifier: BSD-2-Clause
"""The licence notices of all that is in a bundle, taken from the very packages that were built."""

import subprocess
import tarfile
from collections.abc import Iterable
from fnmatch import fnmatch
from importlib.metadata import distribution
from pathlib import Path

from capio.build import guest, linux, musl, network, qemu
from capio.build.apt import SUITE, Archive, only_file
from capio.build.cache import Versions
from capio.build.inputs import File, Files, read_file
from capio.build.job import environment
from capio.errors import TestbedError

IN_THE_TOOLCHAIN = (
    Path("/usr/lib/llvm-19/lib/libclangAST.a"),
    Path("/usr/lib/llvm-19/lib/liblldELF.a"),
    Path("/usr/aarch64-linux-gnu/include/linux/types.h"),
    Path("/usr/aarch64-linux-gnu/include/sys/queue.h"),
)
"""A file of each of the build machine's packages that the toolchain has a part of."""

_DEBIAN = ("*.deb", ["./usr/share/doc/*/copyright"])
_TARBALL = "*.orig.tar.?z"
# Which file of each download has the notices, and their names in it.
_NOTICES = {
    qemu.PACKAGE: ("*.debian.tar.xz", ["debian/copyright"]),
    linux.PACKAGE: _DEBIAN,
    guest.BUSYBOX: _DEBIAN,
    network.LWIP: (_TARBALL, ["*/COPYING"]),
    network.LIBEVENT: (_TARBALL, ["*/LICENSE"]),
    network.MEMCACHED: (_TARBALL, ["*/COPYING", "*/LICENSE.bipbuffer"]),
}
# Debian's notices point to these texts.
_COMMON = ("GPL-2", "GPL-3", "LGPL-2", "LGPL-2.1", "Apache-2.0")

_README = """\
This is a capio bundle: QEMU with Arm Morello, and a Linux guest for it.
Install it with `capio build --from FILE`. Unpacked, `sha256sum -c SHA256SUMS` checks it.

Built from these packages of Debian {suite}, with capio's changes and programs in source/:

{built}

With libraries from these packages of the Debian machine that built it:

{libraries}

The notices of each are in licences/. QEMU, Linux and BusyBox are under the GPL, and glibc and GLib
under the LGPL: whoever passes this bundle on must also offer their source, at these versions.
"""
_MUSL = """
The C library of the pure-capability programs is musl {version} of Debian {suite}, with our changes.
"""
_TOOLCHAIN = """
toolchain/ has that library, and parts of these packages of the building machine:

{libraries}
"""


def collect(archive: Archive, versions: Versions, libraries: Versions) -> Files:
    """Give NOTICE and licences/."""
    found: Files = {}
    for package, (pattern, names) in _NOTICES.items():
        for name, file in _extract(only_file(archive.fetch(package), pattern), names).items():
            found[f"{package.label}/{name}"] = file
    found |= _copyrights(libraries)
    for name in _COMMON:
        found[f"common/{name}"] = read_file(Path("/usr/share/common-licenses", name))
    if (ours := distribution("capio").read_text("licenses/LICENSE")) is None:
        raise TestbedError("this installation of capio has lost its LICENSE: install it again")
    found["capio/LICENSE"] = File(ours.encode())

    built = {package.name: versions[package.label] for package in _NOTICES}
    readme = _README.format(suite=SUITE, built=_table(built), libraries=_table(libraries))
    return _laid_out(readme.encode(), found)


def of_musl(others: Files, prefix: Path, version: str) -> Files:
    """The NOTICE of `others` with a toolchain's C library added, and its file for licences/."""
    found = {f"{musl.PACKAGE.label}/COPYRIGHT": read_file(prefix / musl.LICENCE)}
    more = _MUSL.format(version=version, suite=SUITE)
    return _laid_out(others["NOTICE"].data + more.encode(), found)


def of_toolchain(others: Files, libraries: Versions) -> Files:
    """Likewise for the rest of the toolchain."""
    more = _TOOLCHAIN.format(libraries=_table(libraries))
    return _laid_out(others["NOTICE"].data + more.encode(), _copyrights(libraries))


def _copyrights(packages: Versions) -> Files:
    docs = Path("/usr/share/doc")
    return {f"{name}/copyright": read_file(docs / name / "copyright") for name in packages}


def _laid_out(notice: bytes, licences: Files) -> Files:
    return {"NOTICE": File(notice)} | {f"licences/{n}": file for n, file in licences.items()}


def owners(files: Iterable[Path]) -> Versions:
    """The installed Debian packages that these files come from."""
    # dpkg may know a file of /usr/lib by its older name, in /lib.
    patterns = [f"*{str(path.resolve()).removeprefix('/usr')}" for path in files]
    packages = {line.partition(": ")[0] for line in _dpkg("--search", *patterns)}
    rows = _dpkg("--show", r"--showformat=${Package} ${Version}\n", *sorted(packages))
    return {row.split()[0]: row.split()[1] for row in rows}


def _dpkg(*arguments: str) -> list[str]:
    command = ["dpkg-query", *arguments]
    answer = subprocess.run(command, capture_output=True, text=True, env=environment())
    if answer.returncode != 0:
        raise TestbedError(f"cannot tell the licence of a library: {answer.stderr.strip()}")
    return answer.stdout.splitlines()


def _table(versions: Versions) -> str:
    return "\n".join(f"    {name:28} {version}" for name, version in sorted(versions.items()))


def _extract(download: Path, patterns: list[str]) -> Files:
    if download.suffix != ".deb":
        with tarfile.open(download, "r|*") as tar:
            return _pick(tar, patterns, download)
    with (
        subprocess.Popen(
            ["dpkg-deb", "--fsys-tarfile", download],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # it would complain that we stop reading
        ) as unpacker,
        tarfile.open(fileobj=unpacker.stdout, mode="r|") as tar,
    ):
        return _pick(tar, patterns, download)


def _pick(tar: tarfile.TarFile, patterns: list[str], download: Path) -> Files:
    found: Files = {}
    for member in tar:
        depth = member.name.count("/")
        wanted = any(fnmatch(member.name, each) and each.count("/") == depth for each in patterns)
        if wanted and member.isreg() and (content := tar.extractfile(member)):
            found[member.name.rpartition("/")[2]] = File(content.read())
            if len(found) == len(patterns):
                return found
    raise TestbedError(f"{download} lacks a licence notice: {', '.join(patterns)}")
