# SPDX-License-Identifier: BSD-2-Clause
"""Writing and deleting in the user's folders, where only what capio wrote may be changed.

A command takes its folder with `lock`, and gives `check` every path that it may write, before it
changes anything. `write`, `remove` and `filling` check again, so a forgotten path is only refused
later.
"""

from capio.outputs.atomic import create, drafting
from capio.outputs.folder import (
    check,
    check_bundle,
    filling,
    is_ours,
    listed,
    lock,
    remove,
    sweep,
    write,
)
from capio.outputs.ledger import LEDGER_FILE, ForeignFileError
from capio.outputs.names import component

__all__ = [
    "LEDGER_FILE",
    "ForeignFileError",
    "check",
    "check_bundle",
    "component",
    "create",
    "drafting",
    "filling",
    "is_ours",
    "listed",
    "lock",
    "remove",
    "sweep",
    "write",
]
