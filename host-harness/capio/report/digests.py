# SPDX-License-Identifier: BSD-2-Clause
"""Digests of what a result rests on. They are the same on every machine that has the same."""

from functools import lru_cache

from capio.build import inputs, prebuilt
from capio.manifest import Manifest


def of_manifest(manifest: Manifest) -> str:
    """Of its text and its device's map, whatever their encoding and line ends. Not of its name."""
    return _of_texts(manifest.text, manifest.device.text)


@lru_cache(maxsize=32)
def _of_texts(*texts: str) -> str:
    return inputs.key([[line.rstrip() for line in text.strip().split("\n")] for text in texts])


def of_build(versions: dict[str, str]) -> str:
    """Of capio's sources and the versions of all others, not of who compiled or carried them."""
    sources = {
        name: version
        for name, version in versions.items()
        if name != "bundle" and not name.endswith("-compiler")
    }
    return inputs.key(prebuilt.digests(prebuilt.sources()), sources)
