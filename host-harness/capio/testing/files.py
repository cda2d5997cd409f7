# SPDX-License-Identifier: BSD-2-Clause
"""The files that a test gives a guest."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from capio.build.executable import as_command
from capio.errors import InputError
from capio.machine import Config, overlay

_PATH = {"/bin", "/sbin", "/usr/bin", "/usr/sbin"}


def loaded(config: Config, locate: Callable[[Path | str], Path | str]) -> Config:
    """With the contents of each file. What goes on the guest's PATH must be able to run there."""
    sources = {
        name: Path(locate(source)) if isinstance(source, Path | str) else source
        for name, source in config.files.items()
    }
    files = overlay.read(replace(config, files=sources))
    for name, source in sources.items():
        if str(PurePosixPath(name).parent) in _PATH and isinstance(data := files[name], bytes):
            path = source if isinstance(source, Path) else Path(name)
            if as_command(path, data, files) != data:
                raise InputError(
                    f"{path} is a script with a BOM or CRLF line ends, which the guest cannot "
                    "run, and `files` changes no byte: save it without them"
                )
    return replace(config, files=files)
