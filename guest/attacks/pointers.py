# SPDX-License-Identifier: BSD-2-Clause
"""Going round the slices with a plain pointer."""

from capio.scenarios import Attack, Kind

FAMILY = "Slices"
SCENARIOS = (
    Attack(
        name="attack/integer-pointer",
        summary="write a denied register through a plain C pointer",
        function="store_through_integer",
        target=Kind.DENIED,
        defence="DDC ends below the windows",
        start_writable=False,
        fault="bounds",
    ),
)
