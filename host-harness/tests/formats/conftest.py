# SPDX-License-Identifier: BSD-2-Clause

import gzip
import subprocess
import sys
from pathlib import Path

import pytest

RECORDED = Path(__file__).with_name("recorded")


@pytest.fixture
def stored(tmp_path):
    """The recorded files, as a CI artifact has them: with new times, and no modes."""
    for path in sorted(RECORDED.rglob("*")):
        if path.is_file():
            copy = tmp_path / "stored" / str(path.relative_to(RECORDED)).removesuffix(".gz")
            copy.parent.mkdir(parents=True, exist_ok=True)
            data = path.read_bytes()
            copy.write_bytes(gzip.decompress(data) if path.suffix == ".gz" else data)
    return tmp_path / "stored"


@pytest.fixture(scope="session")
def capio():
    def run(*arguments):
        command = [sys.executable, "-m", "capio", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300)

    return run
