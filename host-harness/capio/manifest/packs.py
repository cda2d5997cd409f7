# SPDX-License-Identifier: BSD-2-Clause
"""Finds device packs. This reads a pack's map, and never runs its code."""

import functools
import os
from pathlib import Path

from capio import paths
from capio.manifest import maps
from capio.manifest.device import Device
from capio.manifest.reading import ManifestError, Problem, read_text, unknown

MAP_FILE = "device.toml"
FOLDER = "devices"
ENVIRONMENT_VARIABLE = "CAPIO_DEVICES"


def find_packs(beside: Path | None = None) -> dict[str, Path]:
    """The folder of each pack, by its name. Of two with one name, the first found hides the other.

    They are sought in devices/ of the folder `beside`, in those of CAPIO_DEVICES, and then in ours.
    """
    nearest = [] if beside is None else [beside / FOLDER]
    found: dict[str, Path] = {}
    for folder in (*nearest, *_chosen_folders(), paths.DEVICES):
        found = packs_in(folder) | found
    return found


def packs_in(folder: Path) -> dict[str, Path]:
    """The packs in one folder, by name."""
    maps_found = sorted(folder.glob(f"[!.]*/{MAP_FILE}"))
    return {path.parent.name.lower(): path.parent.absolute() for path in maps_found}


def device_names(beside: Path | None = None) -> list[str]:
    return sorted(find_packs(beside))


def load_device(name: str, beside: Path | None = None) -> Device:
    """Load the map of the pack that `find_packs` gives this name."""
    packs = find_packs(beside)
    if name not in packs:
        raise ManifestError(Path(FOLDER), unknown("device", name, sorted(packs)))
    return load_pack(packs[name])


def load_pack(folder: Path) -> Device:
    """Load the map in a pack's folder."""
    path = folder / MAP_FILE
    device = _parsed(read_text(path), path)
    if device.name != folder.name.lower():
        cause = f"name: the folder is that of {folder.name}, not {device.name}; rename one of them"
        raise ManifestError(path, Problem(cause, ("name",)), text=device.text)
    return device


_parsed = functools.lru_cache(maxsize=32)(maps.from_text)


def is_shipped(device: Device) -> bool:
    """Whether every copy of this capio has the device's pack."""
    return device.folder.parent == paths.DEVICES


def _chosen_folders() -> list[Path]:
    """A slip here would otherwise have a shipped pack tested in place of the user's."""
    names = os.environ.get(ENVIRONMENT_VARIABLE, "").split(os.pathsep)
    folders = [Path(name).expanduser() for name in names if name]
    for folder in folders:
        if (folder / MAP_FILE).exists():
            cause = "it is one pack; give the folder that holds it"
        elif not folder.is_dir():
            cause = "there is no such folder"
        else:
            continue
        raise ManifestError(folder, f"in {ENVIRONMENT_VARIABLE}: {cause}")
    return folders
