# SPDX-License-Identifier: BSD-2-Clause

import dataclasses

import pytest

from capio import manifest


@pytest.fixture
def edited():
    """Makes the default manifest with some slices changed, by name, or removed with None.

    It accepts every hazard: the scenarios are to show what comes of them.
    """

    def edit(base="e1000e", **changes):
        original = manifest.load(base)
        slices = [
            dataclasses.replace(piece, **changes.get(piece.name, {}))
            for piece in original.slices
            if changes.get(piece.name, {}) is not None
        ]
        changed = dataclasses.replace(original, slices=tuple(slices))
        return changed.accepting(*manifest.Hazard, reason="to be attacked")

    return edit
