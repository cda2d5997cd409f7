# SPDX-License-Identifier: BSD-2-Clause
"""Check the project's source files: each one's licence line, and the format of C and shell."""

import re
import subprocess
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

BSD = "BSD-2-Clause"
LINUX = "GPL-2.0-only"
QEMU = "GPL-2.0-or-later"
SHARED = f"{LINUX} OR {BSD}"

# The first pattern that matches a path gives the licences that it may have.
LICENCES = {
    "qemu-patches/*": {QEMU},
    "guest/linux/*/uapi/*": {f"{LINUX} WITH Linux-syscall-note"},
    "guest/linux/*": {LINUX},
    "guest/tests/kernel/module/*": {LINUX, SHARED},
    "guest/attacks/module/*": {LINUX},
    "guest/slicer/core/*": {SHARED},
    "guest/slicer/*": {LINUX, SHARED},
    "devices/*/stub/*": {LINUX, SHARED},
    "examples/*/stub/*": {LINUX, SHARED},
    "*devices/*/include/*": {SHARED, BSD},
    "guest/include/*": {SHARED, BSD},
    "*": {BSD},
}
SOURCES = (
    "Makefile",
    "pyproject.toml",
    ".ci",
    ".github",
    "ci",
    "devices",
    "examples",
    "guest",
    "host-harness",
    "manifests",
    "qemu-patches",
    "toolchain",
)
# Prose, recordings, formats that have no comments, and what tools leave behind.
NOT_SOURCE = ("*.md", "*/recorded/*", "*.json", "*/py.typed", "*.pyc", "*/.*/*")

_SPDX = re.compile(r"SPDX-License-Identifier: *(.*?)\s*(?:\*/|-->)?\s*$", re.MULTILINE)
_HEAD_LINES = 25  # QEMU's files have the line at the end of their opening comment


def source_files(root: Path) -> Iterator[str]:
    for top in SOURCES:
        for path in [root / top, *sorted((root / top).rglob("*"))]:
            name = path.relative_to(root).as_posix()
            if path.is_file() and not any(fnmatch(name, pattern) for pattern in NOT_SOURCE):
                yield name


def licence_problem(name: str, text: str) -> str | None:
    allowed = next(found for pattern, found in LICENCES.items() if fnmatch(name, pattern))
    line = _SPDX.search("\n".join(text.splitlines()[:_HEAD_LINES]))
    if line and line[1].strip("()") in allowed:
        return None
    if not line and name.endswith(".patch"):  # it has the licence of the files that it changes
        return None
    found = f"is under {line[1]}" if line else "has no SPDX line"
    return f"{name} {found}, but must be under {' or '.join(map(repr, sorted(allowed)))}"


def main(root: Path) -> int:
    texts = {name: (root / name).read_text(errors="replace") for name in source_files(root)}
    problems = [found for name, text in texts.items() if (found := licence_problem(name, text))]
    for problem in problems:
        print(problem, file=sys.stderr)

    c_files = [name for name in texts if name.endswith((".c", ".cpp", ".h", ".c.inc", ".h.inc"))]
    scripts = [name for name, text in texts.items() if re.match(r"#!/bin/(ba)?sh\b", text)]
    clang_format = str(Path(sys.executable).with_name("clang-format"))
    checks = [([clang_format, "--dry-run", "--Werror"], c_files), (["shellcheck"], scripts)]
    statuses = [
        subprocess.run([*command, *files], cwd=root).returncode
        for command, files in checks
        if files
    ]
    return int(bool(problems) or any(statuses))


if __name__ == "__main__":
    sys.exit(main(Path.cwd()))
