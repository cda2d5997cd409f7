# SPDX-License-Identifier: BSD-2-Clause
"""Download Debian's packages through a private apt state, which leaves the system's alone.

apt checks the archive's signature and each file's hash. A package is pinned to a series, because
Debian drops old point releases; the version first downloaded then stays in use in that cache.
"""

import re
import subprocess
from dataclasses import astuple, dataclass
from functools import cmp_to_key, partial
from pathlib import Path

from capio.build import inputs, mirrors
from capio.build.cache import Component, Product, Versions
from capio.build.files import empty_folder
from capio.build.job import CommandError, Job
from capio.build.progress import Status
from capio.build.session import Session
from capio.errors import TestbedError

SUITE = "trixie"
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")

# Read after the machine's own settings, whose proxies and credentials still apply.
_SETTINGS = """\
#clear APT::Architectures;
#clear APT::Default-Release;
#clear APT::Update;
APT::Architecture "arm64";
APT::Architectures { "arm64"; };
APT::Get::AllowUnauthenticated "false";
APT::Update::Error-Mode "any";
Acquire::AllowInsecureRepositories "false";
Acquire::Languages "none";
Acquire::Retries "3";
Dir::Cache "{state}/cache";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::Cache::srcpkgcache "";
Dir::Etc::preferences "/dev/null";
Dir::Etc::preferencesparts "{state}/empty";
Dir::Etc::sourcelist "{state}/sources.list";
Dir::Etc::sourceparts "{state}/empty";
Dir::State::lists "{state}/lists";
Dir::State::status "/dev/null";
"""


@dataclass(frozen=True)
class Package:
    label: str
    """Its name in the versions of a build."""
    name: str
    series: str
    source: bool = False
    """Whether it is a source package. Otherwise it is a .deb for arm64."""

    @property
    def request(self) -> list[str]:
        """What to tell apt-get."""
        return ["source", "--download-only", "--only-source"] if self.source else ["download"]


@dataclass(frozen=True)
class Upstream(Package):
    """A source package of which only the authors' own tarball is wanted."""

    source: bool = True

    @property
    def request(self) -> list[str]:
        return [*super().request, "--tar-only"]


class Archive:
    """Debian's archive. Its index is brought up to date once, and only if something is needed."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._state = Component(session.cache, "apt")
        self._settings = self._state.work / "apt.conf"
        self._updated = False

    def fetch(self, package: Package) -> Product:
        """Return a folder with the files of the newest version that the mirror really has."""
        key = inputs.key(SUITE, astuple(package))
        return self._session.obtain(f"{package.label}-download", key, partial(self._fetch, package))

    def _fetch(self, package: Package, job: Job, out: Path) -> Versions:
        queued = Status(job.component.name, "waiting for another download", "waiting")
        with self._session.lock(self._state, queued) as lock:
            job.locks += (lock,)
            self._update(job)
            return {package.label: self._download_newest(package, job, out)}

    def _update(self, job: Job) -> None:
        if self._updated:
            return
        job.step("reading Debian's index")
        state = self._state.work
        for folder in ("cache", "empty", "lists/partial"):
            (state / folder).mkdir(parents=True, exist_ok=True)
        self._settings.write_text(_SETTINGS.replace("{state}", str(state)))
        (state / "sources.list").write_text(_sources_list(mirrors.choose()))
        self._apt_get(job, state, "update")
        self._updated = True

    def _download_newest(self, package: Package, job: Job, out: Path) -> str:
        versions = self._versions(package, job)
        for version in versions:
            job.step(f"downloading {package.name} {version}")
            try:
                self._apt_get(job, empty_folder(out), *package.request, f"{package.name}={version}")
            except CommandError as error:
                if not any(re.search(r"\s404\s|File not found", line) for line in error.output):
                    raise
            else:
                return version
        problem = (
            f"lists {', '.join(versions)} but has the files of none" if versions else "lists none"
        )
        raise TestbedError(
            f"cannot download {package.name} {package.series} from Debian {SUITE}: the mirror "
            f"{problem}. Set CAPIO_MIRROR to try another. The log is {job.component.log}"
        )

    def _versions(self, package: Package, job: Job) -> list[str]:
        """List the versions of the package's series that the index names, newest first."""
        index = "Sources" if package.source else "Packages"
        row = re.compile(
            rf" *{re.escape(package.name)} \| +"
            rf"((?:\d+:)?{re.escape(package.series)}(?!\d)\S*) \| .* {index}"
        )
        table = job.run(["apt-cache", "-c", self._settings, "madison", package.name])
        versions = {match[1] for line in table if (match := row.fullmatch(line))}
        return sorted(versions, key=cmp_to_key(_newest_first))

    def _apt_get(self, job: Job, cwd: Path, *arguments: str) -> None:
        command = ["apt-get", "-c", str(self._settings), "-q", "-o", "APT::Status-Fd=1"]
        job.run([*command, *arguments], cwd=cwd, counter=_percent)


def only_file(download: Product, pattern: str) -> Path:
    """Return the one file of a download that matches the pattern."""
    found = list(download.path.glob(pattern))
    if len(found) != 1:
        raise TestbedError(f"expected one {pattern} in {download.path}, but found {len(found)}")
    return found[0]


def _sources_list(chosen: mirrors.Mirrors) -> str:
    suites = {SUITE: chosen.main, f"{SUITE}-security": chosen.security}
    return "".join(
        f"{kind} [signed-by={KEYRING} target={target}] {url} {suite} main\n"
        for suite, url in suites.items()
        if url
        for kind, target in (("deb", "Packages"), ("deb-src", "Sources"))
    )


def _newest_first(one: str, other: str) -> int:
    newer = subprocess.run(["dpkg", "--compare-versions", one, "gt", other]).returncode == 0
    return -1 if newer else 1


def _percent(line: str) -> tuple[int, int] | None:
    match = re.match(r"dlstatus:\d+:(\d+)", line)
    return (int(match[1]), 100) if match else None
