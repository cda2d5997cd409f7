# SPDX-License-Identifier: BSD-2-Clause
"""The compiler's own tests, which are in the format of LLVM's lit.

Each `RUN:` line is a shell command that must succeed, and a backslash at its end continues it.
`%s` is the file, `%S` its folder, and `%t` a path for temporary files. `morello-cc` and LLVM's
tools are on the PATH. Folders named Inputs hold no tests.
"""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from capio import paths
from capio.build.morello_cc import STOCK_CLANG

ROOT = paths.TOOLCHAIN / "compiler" / "test"
TESTS = sorted(
    name.as_posix()
    for name in (path.relative_to(ROOT) for path in ROOT.rglob("*") if path.is_file())
    if "Inputs" not in name.parts and not name.name.startswith(".")
)


def commands(test, temporary):
    lines = re.findall(r"\bRUN: *(.*)", test.read_text())
    values = {"s": test, "S": test.parent, "t": temporary, "%": "%"}
    script = "\n".join(lines).replace("\\\n", " ")
    return re.sub(r"%([sSt%])", lambda m: shlex.quote(str(values[m[1]])), script).splitlines()


@pytest.mark.parametrize("name", TESTS)
def test_run_lines(name, toolchain, tmp_path):
    folders = [toolchain.compiler.parent, Path(STOCK_CLANG).parent, os.environ["PATH"]]
    script = commands(ROOT / name, tmp_path / "t")
    assert script, "it has no RUN line"
    for command in script:
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", command],
            cwd=tmp_path,
            env=os.environ | {"PATH": os.pathsep.join(map(str, folders))},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
        )
        if done.returncode:
            pytest.fail(f"{command}\n{done.stdout}{done.stderr}", pytrace=False)
