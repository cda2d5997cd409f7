# SPDX-License-Identifier: BSD-2-Clause
"""The maps of the devices that a trace may name."""

import functools
import os
from pathlib import Path

from capio.manifest import Device, find_packs, load_pack, read_device

KEPT_MAP = "map.toml"
"""A guest's folder has a copy of its device's map, unless that is shipped."""


def kept_map(folder: Path) -> Device | None:
    """The copy in a guest's folder, if there is one."""
    path = folder / KEPT_MAP
    return read_device(path) if os.access(path, os.R_OK) else None


class Maps:
    """The one kept with a trace, and those of the packs. Each is read when first needed."""

    def __init__(self, trace: Path | None = None) -> None:
        """`trace` is a file, or its guest's folder."""
        self._trace = trace
        self.get = functools.lru_cache(maxsize=64)(self._get)
        """The map of a device that an event names, or None."""

    def all(self) -> list[Device]:
        kept = self._kept()
        names = {*find_packs(), *([kept.name] if kept else [])}
        return list(filter(None, map(self.get, sorted(names))))

    def _kept(self) -> Device | None:
        if self._trace is None:
            return None
        return kept_map(self._trace) or kept_map(self._trace.parent)

    def _get(self, name: str | None) -> Device | None:
        if (kept := self._kept()) and kept.name == name:
            return kept
        folder = find_packs().get(name or "")
        return load_pack(folder) if folder else None
