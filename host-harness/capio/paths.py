# SPDX-License-Identifier: BSD-2-Clause
"""Where the project's files are, in a checkout or an installed wheel, and where builds go."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from capio.errors import InputError

_CACHE_LIMIT = "2"
_PACKAGE = Path(__file__).resolve().parent
_PACKAGED = _PACKAGE / "data"

ROOT = _PACKAGED if _PACKAGED.is_dir() else _PACKAGE.parents[1]
DEVICES = ROOT / "devices"
GUEST = ROOT / "guest"
MANIFESTS = ROOT / "manifests"
QEMU_PATCHES = ROOT / "qemu-patches"
TOOLCHAIN = ROOT / "toolchain"


def cache_dir() -> Path:
    """Return the build cache: $CAPIO_CACHE, or else capio/ in the XDG cache folder."""
    if chosen := os.environ.get("CAPIO_CACHE"):
        return Path(chosen).expanduser().resolve()
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    if not base.is_absolute():  # the XDG specification has relative values ignored
        base = Path.home() / ".cache"
    return (base / "capio").resolve()


class Room(NamedTuple):
    """Bytes of the cache."""

    builds: int
    snapshots: int


def cache_room() -> Room:
    """Share out $CAPIO_CACHE_LIMIT, which is in GB."""
    text = os.environ.get("CAPIO_CACHE_LIMIT") or _CACHE_LIMIT
    with suppress(ValueError, OverflowError):
        if (quarter := int(float(text) * 1e9 / 4)) > 0:
            return Room(3 * quarter, quarter)
    raise InputError(f"CAPIO_CACHE_LIMIT is a number of GB above 0, such as 2.5, not {text!r}")
