# SPDX-License-Identifier: BSD-2-Clause
"""Process groups that cannot outlive this process, however it ends.

A guard leads a new process group and waits for the end of a pipe that only we hold. When we close
it, or die, the guard signals its group. PR_SET_PDEATHSIG would not do: it fires when the spawning
*thread* ends, and misses a program behind a wrapper script.
"""

import subprocess
from typing import Literal


def start_guard(signal: Literal["TERM", "KILL"]) -> subprocess.Popen[bytes]:
    """Its pid names the group. Closing its stdin, or leaving its `with`, sends the signal."""
    return subprocess.Popen(
        ["/bin/sh", "-c", f"read -r _; kill -s {signal} 0"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        process_group=0,
    )
