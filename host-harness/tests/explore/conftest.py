# SPDX-License-Identifier: BSD-2-Clause

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from capio import machine, paths


@pytest.fixture(autouse=True)
def our_emulator():
    if (qemu := machine.from_environment()) and not machine.probe(qemu).has_access_log:
        pytest.skip("only our emulator can watch a device")


@pytest.fixture
def capio(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "capio", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.fixture
def explore(capio, tmp_path):
    """Returns the finished command, and the evidence of its first role."""

    def run(policy, *options, steps=2000, out="out"):
        done = capio("explore", "--manifest", policy, "--steps", steps, "--out", out, *options)
        assert (tmp_path / out / "results.json").exists(), done.stdout + done.stderr
        entry = json.loads((tmp_path / out / "results.json").read_text())["scenarios"][0]
        assert entry["evidence"], entry["reason"]
        return done, entry["evidence"]

    return run


@pytest.fixture
def card(tmp_path):
    """Writes policy.toml: the default one, with these registers writable too."""

    def write(*registers):
        text = (paths.MANIFESTS / "e1000e.toml").read_text()
        for name in registers:
            text = text.replace(f'[[slice]]\nname = "{name}"\naccess = "kernel"\n', "")
            text += f'\n[[slice]]\nname = "{name}"\naccess = "rw"\n'
        (tmp_path / "policy.toml").write_text(text)
        return "policy.toml"

    return write


@pytest.fixture
def gadget(tmp_path):
    """Writes policy.toml, in which the role `left` has these registers beside its doorbell."""

    def write(*registers, fault=1, handler=False, stub=True):
        ignore = None if stub else shutil.ignore_patterns("stub")
        shutil.copytree(
            Path(__file__).with_name("gadget"), tmp_path, ignore=ignore, dirs_exist_ok=True
        )
        tables = [f'name = "{name}"\nrole = "left"\naccess = "rw"' for name in ("LEFT", *registers)]
        tables += ['name = "RIGHT"\nrole = "right"\naccess = "rw"'] * stub
        tables += ['name = "CAUSE"\nrole = "left"\naccess = "kernel"\nhandler = "ro"'] * handler
        head = f'format = 1\ndevice = "gadget"\nregion.fault.entries = {fault}\n'
        (tmp_path / "policy.toml").write_text("\n[[slice]]\n".join([head, *tables]) + "\n")
        return "policy.toml"

    return write
