# SPDX-License-Identifier: BSD-2-Clause
"""A short soak passes, and one with a leak does not."""

import json
import subprocess
import sys

from capio.scenarios import Outcome
from capio.services import Stack
from capio.stress.soak import Soak


def test_a_short_soak_of_both_stacks(artifacts, tmp_path, abi):
    command = [sys.executable, "-m", "capio", "soak", "--packets", "6000", "--out", tmp_path]
    done = subprocess.run([*command, "--abi", abi], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    runs = json.loads((tmp_path / "results.json").read_text())["scenarios"]
    assert [(run["name"], run["evidence"]["packets"]) for run in runs] == [
        ("soak/raw", 6000),
        ("soak/lwip", 6000),
    ]
    assert 'href="./lwip/console.log"' in (tmp_path / "report.html").read_text()
    assert 'tests="2" failures="0" errors="0"' in (tmp_path / "junit.xml").read_text()


def test_memory_that_grows_meanwhile_fails_it(boot):
    guest = boot(log_level="none", capture=False)

    def leak(done):
        guest.run("sh", "-c", "for n in $(seq 500); do : > /tmp/$n; done").check()

    guest.report_progress = leak
    verdict = Soak(Stack.RAW, 10).run(guest, guest.config.manifest)
    assert verdict.outcome is Outcome.FAILED
    assert "slab shmem_inode_cache grew" in verdict.reason
