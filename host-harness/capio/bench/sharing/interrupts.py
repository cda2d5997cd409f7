# SPDX-License-Identifier: BSD-2-Clause
"""To be written."""

from capio.bench.model import Work


def works(quick: bool) -> list[Work]:
    """Its part of `capio bench`."""
    return []
