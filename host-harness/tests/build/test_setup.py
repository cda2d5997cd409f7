# SPDX-License-Identifier: BSD-2-Clause
"""Prerequisites, the setup scripts and the licence check, run on a copy of ci/."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from capio import paths
from capio.build import prerequisites
from capio.errors import TestbedError

TABLE = """\
# a comment about guest
sh-package       guest           sh
first-package    emulator,guest  no-such-command
second-package   guest           /no/such*/file.h
other-package    emulator        no-such-emulator-command
"""
# Makes an environment whose pip lists its calls, and can be held at a gate.
PYTHON = """\
[ "$1" = --version ] && exec echo Python
rm -rf build/venv && mkdir -p build/venv/bin && echo venv >>"$HOME/compiled"
printf '#!/bin/sh\\n[ "$4" = --no-index ] || echo pip >>"$HOME/compiled"\\n' >build/venv/bin/pip
echo 'gate pip' >>build/venv/bin/pip
chmod +x build/venv/bin/pip
"""


def test_everything_missing_is_named_before_anything_is_downloaded(sandbox, monkeypatch):
    sandbox.write("table", TABLE)
    monkeypatch.setattr(prerequisites, "TABLE", sandbox.checkout / "table")
    with pytest.raises(TestbedError) as failure:
        sandbox.ensure(qemu=Path("their-qemu"))

    assert str(failure.value).splitlines()[1:] == [
        "    no-such-command (from first-package)",
        "    /no/such*/file.h (from second-package)",
        "A bundle of these sources needs none of them: see `capio build --from`.",
        "Install them with: sudo apt-get install first-package second-package",
    ]
    assert sandbox.requests == []


def test_missing_compilers_are_named_like_any_other_tool(sandbox, monkeypatch):
    monkeypatch.setenv("PATH", str(sandbox.root / "bin"))
    with pytest.raises(TestbedError, match=r"install .*gcc .*flex gcc-aarch64-linux-gnu"):
        sandbox.ensure()


@pytest.fixture
def scripts(sandbox, monkeypatch):
    """Copy ci/ into the sandbox, where apt-get and sudo are mocks, and return its place."""
    sandbox.write("pyproject.toml", "")
    sandbox.write("host-harness/capio/build/prerequisites.txt", "")
    sandbox.wrap("apt-get", 'echo "$*" >>"$HOME/apt-calls"')
    sandbox.wrap("sudo", 'exec "$@"')
    sandbox.wrap("mock-python", PYTHON)
    monkeypatch.setenv("PYTHON", "mock-python")
    return shutil.copytree(paths.ROOT / "ci", sandbox.checkout / "ci")


def test_setup_installs_just_the_packages_that_are_missing(sandbox, scripts):
    sandbox.write("host-harness/capio/build/prerequisites.txt", TABLE)
    subprocess.run([scripts / "install-packages", "guest"], check=True)
    update, install = (sandbox.root / "apt-calls").read_text().splitlines()
    assert update.endswith(" update")
    assert install.endswith(" --no-install-recommends first-package second-package")


def test_setup_that_cannot_install_says_what_to_run(sandbox, scripts):
    sandbox.write("host-harness/capio/build/prerequisites.txt", TABLE)
    sandbox.wrap("apt-get", "exit 100")
    result = subprocess.run([scripts / "setup"], capture_output=True, text=True)
    assert result.returncode == 3
    assert "apt-get install first-package second-package other-package\n" in result.stderr


def test_setup_does_its_work_once_until_something_changes(sandbox, scripts):
    def setup(*arguments, script=scripts / "setup"):
        subprocess.run([script, *arguments], check=True)
        return sandbox.compiled()

    assert setup() == ["pip", "venv"]
    assert setup() == []
    assert setup("--dev") == ["pip"]
    sandbox.write("pyproject.toml", "# changed")
    assert setup("--dev") == ["pip"]
    assert setup() == []
    assert setup(script=sandbox.checkout.rename(sandbox.root / "moved") / "ci/setup") == [
        "pip",
        "venv",
    ]
    assert not (sandbox.root / "apt-calls").exists()


def test_a_second_setup_waits_and_starts_afresh_if_the_first_is_killed(sandbox, scripts):
    subprocess.run([scripts / "setup"], check=True)
    sandbox.close_gate("pip")
    with subprocess.Popen([scripts / "setup", "--dev"], process_group=0) as first:
        sandbox.wait_at_gate("pip")
        sandbox.compiled()
        with subprocess.Popen([scripts / "setup"], stdout=subprocess.PIPE, text=True) as second:
            waiting = second.stdout.readline()
            os.killpg(first.pid, signal.SIGKILL)
            sandbox.open_gate("pip")
            second.communicate(timeout=60)

    assert waiting.startswith("Waiting for another setup")
    assert (second.returncode, sandbox.compiled()) == (0, ["pip", "venv"])


def test_a_wrong_or_missing_licence_line_and_unformatted_c_are_found(tmp_path):
    line = "/* SPDX-License-" + "Identifier: {} */\n"
    files = {
        "qemu-patches/good.c": line.format("GPL-2.0-or-later"),
        "guest/linux/wrong.c": line.format("BSD-2-Clause"),
        "guest/apps/bare.c": "",
        "guest/apps/untidy.c": line.format("BSD-2-Clause") + "int   x;\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    command = [sys.executable, paths.ROOT / "ci/sources.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert result.returncode == 1
    assert {name for name in files if name in result.stderr} == set(files) - {"qemu-patches/good.c"}
