# SPDX-License-Identifier: BSD-2-Clause
"""Choose Debian mirrors: those of the settings, or else those that this machine's apt uses."""

import os
import re
import subprocess
from typing import NamedTuple

from capio.build.job import environment
from capio.errors import InputError

_RELEASES = "bookworm|trixie|forky|sid|(old)*stable|testing|unstable"


class Mirrors(NamedTuple):
    main: str
    security: str | None


def choose() -> Mirrors:
    security = _setting("CAPIO_SECURITY_MIRROR")
    if main := _setting("CAPIO_MIRROR"):
        return Mirrors(main, security)
    sources = _machine_sources()
    if not (main := _first(sources, _RELEASES)):
        raise InputError(
            "this machine's apt settings name no Debian mirror: set CAPIO_MIRROR to the URL of one"
        )
    return Mirrors(main, security or _first(sources, f"({_RELEASES})-security"))


def without_login(url: str) -> str:
    return re.sub(r"//[^/]*@", "//", url)


def _setting(name: str) -> str | None:
    value = os.environ.get(name)
    if value and not re.fullmatch(r"[a-z][a-z0-9+]*:[^\s#]+", value):
        raise InputError(f"{name} must be the URL of a Debian mirror, not {value!r}")
    return value or None


def _machine_sources() -> list[tuple[str, str]]:
    """List (URL, suite) pairs, the likeliest to be Debian's own first.

    Other vendors name their suites as Debian does. Only the Release file tells them apart, and a
    machine that has never run `apt-get update` has none.
    """
    confirmed = _index_targets("Origin: Debian")
    unconfirmed = _index_targets("--no-release-info")
    return confirmed + sorted(unconfirmed, key=lambda source: "debian" not in source[0])


def _index_targets(selector: str) -> list[tuple[str, str]]:
    command = ["apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE)"]
    answer = subprocess.run(
        [*command, selector, "Component: main"], capture_output=True, text=True, env=environment()
    )
    if answer.returncode != 0:
        raise InputError(f"apt cannot read this machine's settings: {answer.stderr.strip()}")
    pairs = (line.rpartition(" ") for line in answer.stdout.splitlines())
    return [(url, suite) for url, _, suite in pairs if not url.startswith("cdrom:")]


def _first(sources: list[tuple[str, str]], suites: str) -> str | None:
    return next((url for url, suite in sources if re.fullmatch(suites, suite)), None)
