# SPDX-License-Identifier: BSD-2-Clause

import dataclasses

import pytest

from capio import manifest


@pytest.fixture
def edited():
    """Makes the default manifest with some slices changed, by name, or removed with None."""

    def edit(base="e1000e", **changes):
        original = manifest.load(base)
        slices = [
            dataclasses.replace(piece, **changes.get(piece.name, {}))
            for piece in original.slices
            if changes.get(piece.name, {}) is not None
        ]
        return dataclasses.replace(original, slices=tuple(slices))

    return edit
