# SPDX-License-Identifier: BSD-2-Clause

import pytest

from capio import manifest


@pytest.fixture
def load(tmp_path):
    """Loads a manifest from text or bytes."""

    def load(content):
        path = tmp_path / "mine.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return manifest.load(path)

    return load
