# SPDX-License-Identifier: BSD-2-Clause
"""`make lint` keeps the devices' names in their packs."""

import subprocess
import sys

import pytest

from capio import paths


@pytest.mark.parametrize(
    ("file", "text", "named"),
    [
        ("host-harness/capio/a.py", 'if name == "nvme":', "nvme"),
        ("host-harness/capio/a.py", "class OldNvmeAttack:", "nvme"),
        ("host-harness/capio/edu.py", "", "edu"),
        ("guest/net/a.c", "E1000E_TDT", "e1000e"),
        ("guest/tests/fuzz/a.c", "e1000e_send()", "e1000e"),
        ("host-harness/capio/manifest/loader.py", "nvme", "nvme"),
        ("host-harness/capio/manifest/loader.py", 'DEFAULT = "e1000e"', None),
        ("host-harness/capio/a.py", 'reduce(schedule, "e1000e-page")', None),
        ("guest/tests/slicer/a.c", "e1000e_send()", None),
    ],
)
def test_a_device_is_named_only_in_its_pack(tmp_path, file, text, named):
    (tmp_path / "devices").symlink_to(paths.DEVICES)
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(text)
    command = [sys.executable, paths.ROOT / "ci/device_names.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == bool(named)
    assert (f"names {named}" in done.stderr and file in done.stderr) == bool(named)
