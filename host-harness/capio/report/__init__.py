# SPDX-License-Identifier: BSD-2-Clause
"""Results, in files and on the terminal."""

from capio.report.folder import PAGE_FILE, Folder, claim
from capio.report.publishing import checking_input, reporting
from capio.report.recorder import Recorder
from capio.report.terminal import Terminal, tally

__all__ = [
    "PAGE_FILE",
    "Folder",
    "Recorder",
    "Terminal",
    "checking_input",
    "claim",
    "reporting",
    "tally",
]
