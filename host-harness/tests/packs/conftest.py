# SPDX-License-Identifier: BSD-2-Clause

import shutil
import subprocess
import sys

import pytest

from capio import paths


@pytest.fixture
def project(tmp_path):
    """A user's folder, with policy.toml and their own copy of the NVMe pack."""
    folder = tmp_path / "my project"
    shutil.copytree(paths.DEVICES / "nvme", folder / "devices/nvme")
    shutil.copy(paths.MANIFESTS / "nvme.toml", folder / "policy.toml")
    return folder


@pytest.fixture
def capio(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "capio", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run
