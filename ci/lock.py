# SPDX-License-Identifier: BSD-2-Clause
"""Write ci/constraints.txt and the hashed lists that ci/setup installs, from pyproject.toml.

Usage: ci/lock.py [--upgrade]     (without it, what ci/constraints.txt pins stays as it is)
"""

import json
import re
import subprocess
import sys
import tempfile
import tomllib
from collections import defaultdict
from pathlib import Path

CI = Path(__file__).resolve().parent
CONSTRAINTS = CI / "constraints.txt"
# Those of Debian 12 and 13, and the one between. The first has the fewest releases to choose from.
PYTHONS = ("3.11", "3.12", "3.13")
# A wheel may ask for any glibc up to Debian 12's.
PLATFORMS = ("manylinux2014", *(f"manylinux_2_{minor}" for minor in range(36, 4, -1)))
_HEADER = "# SPDX-License-" + "Identifier: BSD-2-Clause\n# {}. Written by `make lock`.\n"


def resolve(requirements: list[str], python: str, constraints: Path | None) -> dict[str, str]:
    """Map each pin that pip would install for that Python to the hash of its wheel."""
    with tempfile.TemporaryDirectory() as unused:
        command = [
            *(sys.executable, "-m", "pip", "install", "--dry-run", "--ignore-installed", "--quiet"),
            *("--report=-", "--only-binary=:all:", f"--target={unused}"),
            f"--python-version={python}",
            *(f"--platform={platform}_x86_64" for platform in PLATFORMS),
            *([f"--constraint={constraints}"] if constraints else []),
        ]
        report = json.loads(subprocess.check_output([*command, *requirements]))
    wheels = {}
    for entry in report["install"]:
        name = re.sub(r"[-_.]+", "-", entry["metadata"]["name"]).lower()
        digest = entry["download_info"]["archive_info"]["hash"].replace("=", ":")
        wheels[f"{name}=={entry['metadata']['version']}"] = digest
    return wheels


def main(upgrade: bool) -> None:
    settings = tomllib.loads((CI.parent / "pyproject.toml").read_text())
    # pip would fetch the build backend unchecked, so that is locked too.
    base = [
        *settings["project"]["dependencies"],
        *settings["build-system"]["requires"],
        "editables",
    ]
    everything = [*base, *settings["project"]["optional-dependencies"]["dev"]]

    first = resolve(everything, PYTHONS[0], None if upgrade else CONSTRAINTS)
    pins = "".join(f"{pin}\n" for pin in sorted(first))
    CONSTRAINTS.write_text(_HEADER.format("The tested versions, for `pip install -c`") + pins)
    hashes: dict[str, set[str]] = defaultdict(set)
    for wheels in (first, *(resolve(everything, other, CONSTRAINTS) for other in PYTHONS[1:])):
        for pin, digest in wheels.items():
            hashes[pin].add(digest)

    def listing(chosen: set[str]) -> str:
        entries = ([pin, *(f"--hash={h}" for h in sorted(hashes[pin]))] for pin in sorted(chosen))
        return "".join(" \\\n    ".join(entry) + "\n" for entry in entries)

    needed = set(resolve(base, PYTHONS[0], CONSTRAINTS))
    (CI / "requirements.txt").write_text(
        _HEADER.format("What installing and running capio takes, on x86-64") + listing(needed)
    )
    (CI / "requirements-dev.txt").write_text(
        _HEADER.format("What the tests and linters add")
        + "--requirement requirements.txt\n"
        + listing(hashes.keys() - needed)
    )


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["--upgrade"]):
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    main(upgrade=bool(sys.argv[1:]))
