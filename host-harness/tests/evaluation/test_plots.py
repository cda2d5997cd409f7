# SPDX-License-Identifier: BSD-2-Clause
"""The plots, drawn from the published results, with no guest."""

import io

import pytest
from matplotlib.image import imread

from capio import paths
from capio.evaluation import plots, result
from capio.services import Stack


@pytest.mark.parametrize("name", ["echo-raw.png", "memcached.png"])
def test_a_plot_is_drawn_at_the_published_size(name):
    folder = paths.ROOT / "results"
    found = result.read(folder / result.FILE)
    is_echo = name.startswith("echo")
    data = plots.heat_maps(found.echo, Stack.RAW) if is_echo else plots.memcached(found.memcached)
    drawn = imread(io.BytesIO(data))
    assert drawn.shape == imread(folder / name).shape
    coloured = drawn[..., :3].max(axis=2) - drawn[..., :3].min(axis=2) > 0.1
    assert coloured.mean() > 0.05
