# SPDX-License-Identifier: BSD-2-Clause
"""File names for names that come from a manifest or a results file."""

import hashlib
import re

from capio.outputs.ledger import LEDGER_FILE

_PLAIN = re.compile(r"\w[\w.-]{0,63}", re.ASCII)


def component(name: str) -> str:
    """One harmless part of a path, which no other name gets. A plain name stays as it is."""
    if _PLAIN.fullmatch(name) and name != LEDGER_FILE:
        return name
    readable = re.sub(r"\W", "_", name[:32], flags=re.ASCII)
    return f"{readable}+{hashlib.sha256(name.encode(errors='surrogatepass')).hexdigest()[:16]}"
