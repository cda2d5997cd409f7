# SPDX-License-Identifier: BSD-2-Clause
"""Put this checkout's emulator into a folder: as a copy, since the cache prunes old products."""

import filecmp
import os
import shutil
import sys
from pathlib import Path

from capio import build
from capio.build import prebuilt


def main(folder: Path) -> None:
    with build.display() as progress:
        emulator = prebuilt.executable(build.ensure_emulator(progress=progress))
    installed = folder / emulator.name
    if installed.exists() and filecmp.cmp(emulator, installed):
        return
    draft = folder / f".{emulator.name}.{os.getpid()}"
    shutil.copy2(emulator, draft)
    draft.replace(installed)  # safe even while the old one runs


if __name__ == "__main__":
    main(Path(sys.argv[1]))
