# SPDX-License-Identifier: BSD-2-Clause
"""Results, in files and on the terminal."""

from capio.report.folder import PAGE_FILE, Folder, claim
from capio.report.publishing import reporting
from capio.report.results import document, exit_status
from capio.report.terminal import Terminal, tally

__all__ = [
    "PAGE_FILE",
    "Folder",
    "Terminal",
    "claim",
    "document",
    "exit_status",
    "reporting",
    "tally",
]
