# SPDX-License-Identifier: BSD-2-Clause
"""Digests of what a result rests on. They are the same on every machine that has the same."""

from functools import lru_cache

from capio.build import inputs, pack, prebuilt
from capio.manifest import Manifest, packs


def of_manifest(manifest: Manifest) -> str:
    """Of its text and its device's map, whatever their encoding and line ends. Not of its name.

    The code of a user's pack counts too. That of ours is in the build's digest.
    """
    device = manifest.device
    texts = _of_texts(manifest.text, device.text)
    is_users = device.path.name == packs.MAP_FILE and not packs.is_shipped(device)
    code = pack.read_code(device.folder) if is_users else {}
    return inputs.key(texts, code) if code else texts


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
