# SPDX-License-Identifier: BSD-2-Clause
"""Write ci/constraints.txt and the hashed lists that ci/setup installs, from pyproject.toml.

Usage: ci/lock.py [--upgrade]     (without it, what ci/constraints.txt pins stays as it is)
"""

import json
import subprocess
import sys
import tempfile
import tomllib
from collections import defaultdict
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CI = Path(__file__).resolve().parent
CONSTRAINTS = CI / "constraints.txt"
# Those of Debian 12 and 13, and the one between. The first has the fewest releases to choose from.
PYTHONS = ("3.11", "3.12", "3.13")
# A wheel may ask for any glibc up to Debian 12's.
PLATFORMS = ("manylinux2014", *(f"manylinux_2_{minor}" for minor in range(36, 4, -1)))
# What the tests of `make lowest` import besides.
LOWEST_TEST_TOOLS = ("hypothesis", "jsonschema", "pytest-xdist")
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
        name = canonicalize_name(entry["metadata"]["name"])
        digest = entry["download_info"]["archive_info"]["hash"].replace("=", ":")
        wheels[f"{name}=={entry['metadata']['version']}"] = digest
    return wheels


def hashed(pin: str, hashes: set[str]) -> str:
    return " \\\n    ".join([pin, *(f"--hash={digest}" for digest in sorted(hashes))]) + "\n"


def floors(requirements: list[str], python: str) -> list[str]:
    """Pin each requirement that has a lower bound, and applies to that Python, to the bound."""
    pins = []
    for wanted in map(Requirement, requirements):
        if not wanted.marker or wanted.marker.evaluate({"python_version": python}):
            bounds = [one.version for one in wanted.specifier if one.operator == ">="]
            pins.append(f"{wanted.name}=={bounds[0]}" if bounds else wanted.name)
    return pins


def lowest(requirements: list[str]) -> str:
    """The oldest of what capio asks for, with the tested versions of what those ask for."""
    # pydantic names the one version of its core that it works with.
    free = {"pydantic-core", *(canonicalize_name(Requirement(r).name) for r in requirements)}
    pins = CONSTRAINTS.read_text().splitlines()
    hashes: dict[str, set[str]] = defaultdict(set)
    pythons: dict[str, list[str]] = defaultdict(list)
    with tempfile.NamedTemporaryFile("w") as kept:
        print(*(pin for pin in pins if pin.partition("==")[0] not in free), sep="\n", file=kept)
        kept.flush()
        for python in PYTHONS:
            wanted = [*floors(requirements, python), "editables", *LOWEST_TEST_TOOLS]
            for pin, digest in resolve(wanted, python, Path(kept.name)).items():
                hashes[pin].add(digest)
                pythons[pin].append(python)

    def marked(pin: str) -> str:
        some = " or ".join(f'python_version == "{python}"' for python in pythons[pin])
        return pin if len(pythons[pin]) == len(PYTHONS) else f"{pin} ; {some}"

    return "".join(hashed(marked(pin), hashes[pin]) for pin in sorted(hashes))


def main(upgrade: bool) -> None:
    settings = tomllib.loads((CI.parent / "pyproject.toml").read_text())
    # pip would fetch the build backend unchecked, so that is locked too.
    bounded = [*settings["project"]["dependencies"], *settings["build-system"]["requires"]]
    base = [*bounded, "editables"]
    everything = [*base, *settings["project"]["optional-dependencies"]["dev"]]

    first = resolve(everything, PYTHONS[0], None if upgrade else CONSTRAINTS)
    pins = "".join(f"{pin}\n" for pin in sorted(first))
    CONSTRAINTS.write_text(_HEADER.format("The tested versions, for `pip install -c`") + pins)
    hashes: dict[str, set[str]] = defaultdict(set)
    for wheels in (first, *(resolve(everything, other, CONSTRAINTS) for other in PYTHONS[1:])):
        for pin, digest in wheels.items():
            hashes[pin].add(digest)

    def listing(chosen: set[str]) -> str:
        return "".join(hashed(pin, hashes[pin]) for pin in sorted(chosen))

    needed = set(resolve(base, PYTHONS[0], CONSTRAINTS))
    (CI / "requirements.txt").write_text(
        _HEADER.format("What installing and running capio takes, on x86-64") + listing(needed)
    )
    (CI / "requirements-dev.txt").write_text(
        _HEADER.format("What the tests and linters add")
        + "--requirement requirements.txt\n"
        + listing(hashes.keys() - needed)
    )
    (CI / "requirements-lowest.txt").write_text(
        _HEADER.format("The oldest versions that pyproject.toml allows") + lowest(bounded)
    )


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["--upgrade"]):
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    main(upgrade=bool(sys.argv[1:]))
