# SPDX-License-Identifier: BSD-2-Clause
"""Results, in files and on the terminal."""

from capio.report.folder import Folder, claim
from capio.report.results import document, exit_status
from capio.report.terminal import Terminal, tally

__all__ = ["Folder", "Terminal", "claim", "document", "exit_status", "tally"]
