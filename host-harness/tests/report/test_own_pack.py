# SPDX-License-Identifier: BSD-2-Clause
"""The results of a user's pack do not depend on where its manifest lay."""

import json
import shutil
import subprocess

from capio import manifest


def test_the_script_and_the_page_use_the_users_map(artifacts, capio, tmp_path):
    shipped, project, out = manifest.load("edu"), tmp_path / "my project", tmp_path / "out"
    pack, apps = project / "devices/edu", shutil.ignore_patterns("apps")
    shutil.copytree(shipped.device.folder, pack, ignore=apps)
    (pack / "device.toml").write_text(shipped.device.text.replace("IRQ_STATUS", "CAUSES"))
    (project / "mine.toml").write_text(shipped.text + '[[slice]]\nname = "CAUSES"\naccess = "ro"\n')
    status, said = capio("run", "inspect/slices", "--manifest", project / "mine.toml", "--out", out)
    assert status == 0, said

    subprocess.run(["sh", out / "inspect/slices/replay.sh", tmp_path / "again"], check=True)
    first, again = (json.loads((f / "results.json").read_text()) for f in (out, tmp_path / "again"))
    assert again["manifest"]["digest"] == first["manifest"]["digest"]

    shutil.rmtree(project)
    assert capio("report", out)[0] == 0
    assert "interrupt causes" in (out / "report.html").read_text()
