# SPDX-License-Identifier: BSD-2-Clause
"""Check for all that a build needs before it starts, so that it cannot break half-way."""

import shutil
from collections.abc import Collection
from pathlib import Path

from capio.errors import TestbedError

TABLE = Path(__file__).with_name("prerequisites.txt")


def missing(parts: Collection[str]) -> dict[str, str]:
    """Map each Debian package that these parts need and lack to the command or file not found."""
    lines = TABLE.read_text().splitlines()
    rows = (line.split() for line in lines if line.strip() and not line.startswith("#"))
    return {
        package: evidence
        for package, needed_for, evidence in rows
        if not set(needed_for.split(",")).isdisjoint(parts) and not _present(evidence)
    }


def check(parts: Collection[str]) -> None:
    if absent := missing(parts):
        raise TestbedError(
            "\n".join(
                [
                    "the build needs these, and cannot find them:",
                    *(f"    {evidence} (from {package})" for package, evidence in absent.items()),
                    "A bundle of these sources needs none of them: see `capio build --from`.",
                    f"Install them with: {remedy(absent)}",
                ]
            )
        )


def remedy(packages: Collection[str]) -> str:
    return f"sudo apt-get install {' '.join(packages)}" if packages else ""


def _present(evidence: str) -> bool:
    if evidence.startswith("/"):
        return any(Path("/").glob(evidence[1:]))
    return shutil.which(evidence) is not None
