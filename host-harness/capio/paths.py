# SPDX-License-Identifier: BSD-2-Clause
"""Where the project's files are, in a checkout or an installed wheel, and where builds go."""

import os
from pathlib import Path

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
